// The parameter lists of the routines that manage handles, modes and loggers.
#pragma once

#include "api/vocabulary.hpp"

namespace shim::shapes {

constexpr Shape setter(const Param& value) {
  return {Family::set_state, {handle, value.with(&Param::role, Role::value)}};
}
constexpr Shape getter(const Shape& set) {
  return set.as(Family::get_state).with({out(set.param(Role::value))});
}
constexpr Shape other(std::initializer_list<Param> params) { return {Family::other, params}; }

inline constexpr Shape create{Family::create, {out(handle)}};
inline constexpr Shape destroy{Family::destroy, {handle}};

inline constexpr Shape set_stream = setter(address("streamId"));
inline constexpr Shape get_stream = getter(set_stream);
inline constexpr Shape set_pointer_mode = setter(choice("mode", Enumeration::pointer_mode));
inline constexpr Shape get_pointer_mode = getter(set_pointer_mode);
inline constexpr Shape set_atomics_mode = setter(choice("mode", Enumeration::atomics_mode));
inline constexpr Shape get_atomics_mode = getter(set_atomics_mode);
inline constexpr Shape set_math_mode = setter(choice("mode", Enumeration::math_mode));
inline constexpr Shape get_math_mode = getter(set_math_mode);
inline constexpr Shape set_sm_count = setter(size("smCountTarget", Role::value));
inline constexpr Shape get_sm_count = getter(set_sm_count);
inline constexpr Shape set_emulation =
    setter(choice("emulationStrategy", Enumeration::emulation_strategy));
inline constexpr Shape get_emulation = getter(set_emulation);
inline constexpr Shape set_special_values = setter(choice("mask", Enumeration::special_values));
inline constexpr Shape get_special_values = getter(set_special_values);
inline constexpr Shape set_mantissa_control =
    setter(choice("mantissaControl", Enumeration::mantissa_control));
inline constexpr Shape get_mantissa_control = getter(set_mantissa_control);
inline constexpr Shape set_max_mantissa = setter(integer("maxMantissaBitCount"));
inline constexpr Shape get_max_mantissa = getter(set_max_mantissa);
inline constexpr Shape set_mantissa_offset = setter(integer("mantissaBitOffset"));
inline constexpr Shape get_mantissa_offset = getter(set_mantissa_offset);
inline constexpr Shape set_mantissa_pointer = setter(address("mantissaBitCount"));
inline constexpr Shape get_mantissa_pointer = getter(set_mantissa_pointer);

inline constexpr Param workspace = address("workspace", Role::workspace);
inline constexpr Param workspaceSizeInBytes =
    integer64("workspaceSizeInBytes", Role::workspace_size);
inline constexpr Shape set_workspace{Family::set_state, {handle, workspace, workspaceSizeInBytes}};

inline constexpr Param version = out(integer("version", Role::value));
inline constexpr Shape get_version{Family::query, {handle, version}};
inline constexpr Shape get_property{
    Family::query,
    {choice("type", Enumeration::property, Role::descriptor), out(integer("value", Role::value))}};
inline constexpr Shape get_number = Shape(Family::query, {}).returning(Returns::number);
inline constexpr Shape status_text =
    Shape(Family::query, {choice("status", Enumeration::status, Role::value)})
        .returning(Returns::text);

inline constexpr Shape configure_logger = other(
    {integer("logIsOn"), integer("logToStdOut"), integer("logToStdErr"), string("logFileName")});
inline constexpr Shape set_logger_callback = other({address("userCallback")});
inline constexpr Shape get_logger_callback = other({out(address("userCallback"))});
inline constexpr Shape xerbla =
    other({string("srName"), integer("info")}).returning(Returns::nothing);

inline constexpr Shape legacy_plain = other({}).in(Api::legacy);
inline constexpr Shape legacy_version = Shape(Family::query, {version}).in(Api::legacy);
inline constexpr Shape legacy_alloc =
    other({n, elemSize, out(address("devicePtr", Role::value))}).in(Api::legacy);
inline constexpr Shape legacy_free = other({address("devicePtr", Role::value)}).in(Api::legacy);
inline constexpr Shape legacy_stream = other({stream}).in(Api::legacy);

inline constexpr Param blasOp = choice("blasOp", Enumeration::xt_routine);
inline constexpr Param xt_type = choice("type", Enumeration::xt_type);
inline constexpr Shape xt_create = create.in(Api::xt);
inline constexpr Shape xt_destroy = destroy.in(Api::xt);
inline constexpr Shape xt_count_boards =
    other({integer("nbDevices"), address("deviceId"), out(integer("nbBoards"))}).in(Api::xt);
inline constexpr Shape xt_max_boards = other({out(integer("nbGpuBoards"))}).in(Api::xt);
inline constexpr Shape xt_select =
    other({handle, integer("nbDevices"), address("deviceId")}).in(Api::xt);
inline constexpr Shape xt_set_block = setter(integer("blockDim")).in(Api::xt);
inline constexpr Shape xt_get_block = getter(xt_set_block);
inline constexpr Shape xt_set_pinning = setter(choice("mode", Enumeration::xt_pinning)).in(Api::xt);
inline constexpr Shape xt_get_pinning = getter(xt_set_pinning);
inline constexpr Shape xt_cpu_routine =
    other({handle, blasOp, xt_type, address("blasFunctor")}).in(Api::xt);
inline constexpr Shape xt_cpu_ratio =
    other(
        {handle, blasOp, xt_type, scalar("ratio", Role::value).with(&Param::width, Width::element)})
        .in(Api::xt);

/// For the exports that no header declares: pass on more integer words than any of them takes.
inline constexpr Shape undeclared = [] {
  Shape shape = other({}).returning(Returns::word);
  while (shape.count < max_params) shape.add(integer64(""));
  return shape;
}();

}  // namespace shim::shapes

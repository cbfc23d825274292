#include "tool/diff/fields.hpp"

#include <algorithm>
#include <cstring>

namespace shim::tool::diff {
namespace {

using enum Cause;

/// Whether a setter's value is missing from the Circumstances of later calls.
bool sets_unrecorded_mode(const Shape& shape) {
  const Param& value = shape.param(Role::value);
  if (!shape.has(Role::value) || value.width == Width::pointer || value.kind == Kind::size)
    return false;
  using enum Enumeration;
  return value.enumeration != pointer_mode && value.enumeration != math_mode &&
         value.enumeration != atomics_mode && value.enumeration != emulation_strategy;
}

std::string_view name_of(const trace::LtAttribute& attribute) {
  const std::string_view name = enumerator_name(Enumeration::lt_matmul_attribute, attribute.id);
  return name.empty() ? "attribute" : name;
}

bool is_pointer(const trace::LtAttribute& attribute) {
  return name_of(attribute).ends_with("_POINTER");
}

Field pointer_field(std::string_view name, Word address) {
  return {argument, name, address != 0 ? 1 : 0, Enumeration::none, Field::Form::pointer};
}

void add_array(const Param& param, std::string_view bytes, std::vector<Field>& fields) {
  const auto each = static_cast<std::size_t>(bytes_of(param.width));
  for (std::size_t group = 0; group < bytes.size() / each; ++group) {
    Word value = 0;
    std::memcpy(&value, &bytes[group * each], each);
    if (each == 4) value = static_cast<std::int32_t>(value);
    fields.push_back({argument, param.name.view(), value, param.enumeration});
    fields.back().group = static_cast<std::int32_t>(group);
  }
}

void add_arguments(const RecordedCall& recorded, std::vector<Field>& fields) {
  const Call& call = recorded.call;
  const bool sets_mode = call.family() == Family::set_state;
  for (std::size_t at = 0; at < call.shape->count; ++at) {
    const Param& param = call.shape->all[at];
    const Word value = call.args[at];
    if (param.kind == Kind::operand || param.kind == Kind::operand_array) {
      fields.push_back(pointer_field(param.name.view(), value));
    } else if (param.kind == Kind::scalar || param.name.length == 0) {
      continue;  // a number, or a register that may hold anything
    } else if (param.passing == Passing::array && recorded.inputs.has(at)) {
      add_array(param, recorded.inputs.at(at), fields);
    } else if (param.passing == Passing::direct && param.width != Width::pointer) {
      const Word flag =
          param.width == Width::character ? flag_of_letter(param.enumeration, value) : -1;
      fields.push_back({sets_mode || param.role == Role::compute ? mode : argument,
                        param.name.view(), flag >= 0 ? flag : value, param.enumeration});
    }
  }
}

void add_layout(std::string_view owner, const LtLayout& of, std::vector<Field>& fields) {
  const auto add = [&](std::string_view name, Word value, Enumeration kind = Enumeration::none) {
    fields.push_back({argument, name, value, kind, Field::Form::value, owner});
  };
  add("type", of.type, Enumeration::data_type);
  add("order", of.order, Enumeration::lt_order);
  add("rows", of.rows);
  add("cols", of.cols);
  add("ld", of.ld);
  add("batches", of.batches);
  add("stride", of.stride);
  add("plane_offset", of.plane_offset);
  add("pointer_array", of.pointer_array);
}

void add_descriptors(const RecordedCall& recorded, std::vector<Field>& fields) {
  const LtMatmul& lt = *recorded.lt;
  fields.insert(
      fields.end(),
      {{mode, "compute_type", lt.compute, Enumeration::compute_type},
       {mode, "pointer_mode", lt.pointer_mode, Enumeration::lt_pointer_mode},
       {argument, "scale_type", lt.scale_type, Enumeration::data_type},
       {argument, "transa", lt.transa, Enumeration::operation},
       {argument, "transb", lt.transb, Enumeration::operation},
       {argument, "epilogue", lt.epilogue, Enumeration::lt_epilogue},
       pointer_field("bias", lt.bias),
       {argument, "bias_stride", lt.bias_stride},
       {argument, "bias_type", static_cast<Word>(lt.type_of(Role::bias)), Enumeration::data_type}});
  for (const Role operand : LtMatmul::operands)
    add_layout(recorded.call.name_of(operand), lt.layout(operand), fields);
  for (const trace::LtAttribute& each : recorded.lt_attributes) {
    fields.push_back(is_pointer(each) ? pointer_field(name_of(each), each.value)
                                      : Field{argument, name_of(each), each.value});
  }
}

void add_modes(const trace::Circumstances& of, std::vector<Field>& fields) {
  fields.push_back({mode, "math_mode", of.math_mode, Enumeration::math_mode});
  fields.push_back({mode, "pointer_mode", of.pointer_mode, Enumeration::pointer_mode});
  fields.push_back({mode, "atomics_mode", of.atomics_mode, Enumeration::atomics_mode});
  fields.push_back(
      {mode, "emulation_strategy", of.emulation_strategy, Enumeration::emulation_strategy});
  fields.push_back({mode, "workspace_size", of.workspace_size});
  fields.push_back({mode, "sm_count_target", of.sm_count_target});
}

}  // namespace

bool is_compared(const RecordedCall& call) {
  const Routine& routine = call.called();
  const Family family = routine.shape->family;
  if (has_operands(family) || call.failed() || !call.returned()) return true;
  if (family == Family::set_state) return sets_unrecorded_mode(*routine.shape);
  return !routine.is_known() || routine.id == RoutineId::cublasLtMatrixTransform;
}

bool is_wholly_captured(const RecordedCall& call) {
  if (!call.has_all_inputs() || std::ranges::any_of(call.lt_attributes, is_pointer)) return false;
  if (call.contents.size() == trace::most_words) return false;  // the reader passed over the rest
  return call.lt == nullptr || std::ranges::all_of(call.lt->layouts, [](const LtLayout& of) {
           return of.order <= LtLayout::row_major && of.plane_offset == 0 &&
                  size_of(static_cast<DataType>(of.type)) != 0;
         });
}

void list_fields(const RecordedCall& call, std::vector<Field>& into) {
  into.clear();
  add_arguments(call, into);
  const Shape& shape = *call.call.shape;
  if (shape.api == Api::v2 && computes(shape.family)) add_modes(call.circumstances, into);
  const Word ending = !call.returned()     ? Field::never_returned
                      : call.was_refused() ? Field::refused
                                           : Field::answered;
  into.push_back({status, "ending", ending, Enumeration::none, Field::Form::ending});
  if (call.returned())
    into.push_back({status, "status", static_cast<Word>(call.call.status), Enumeration::status});
  if (call.lt != nullptr) add_descriptors(call, into);
}

}  // namespace shim::tool::diff

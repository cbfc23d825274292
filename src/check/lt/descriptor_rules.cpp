#include "check/lt/descriptor_rules.hpp"

#include "api/describe.hpp"
#include "api/lt/attributes.hpp"
#include "base/text.hpp"
#include "stacks/symbols.hpp"

namespace shim {
namespace {

std::string address_of(std::string_view name, Word address) {
  return format("{}={}", name, address_text(address));
}

/// Whether free() has overwritten the start of a descriptor. A descriptor starts with two small
/// numbers, such as a type and an order, and free() stores a pointer there.
///
/// The address alone does not prove a use after destroy. The memory may have been allocated again
/// and filled with a copy of a valid descriptor, which is legal and which the shim does not see.
bool is_overwritten(Word address) {
  constexpr std::uint64_t large_in_either_half = 0xffff'f000'ffff'f000;
  return (peek_integer(to_pointer(address), 8).value_or(-1) & large_in_either_half) != 0;
}

/// Whether a descriptor's contents are garbage. One absurd size may be just a wrong attribute, but
/// at an address that was destroyed, it shows that the memory has been reused.
bool is_garbage(const Call& call, const Param& param, bool was_destroyed) {
  if (call.lt == nullptr) return false;
  const LtDescriptors& lt = *call.lt;
  if (param.object == LtObject::matmul)
    return enumerator_name(Enumeration::lt_epilogue, lt.epilogue).empty() &&
           enumerator_name(Enumeration::compute_type, lt.compute).empty();
  if (param.object != LtObject::layout) return false;
  const LtLayout& layout = lt.layout(param.role);
  const auto is_absurd = [](Word size) {
    return size > Word{1} << 40U || size < -(Word{1} << 40U);
  };
  return layout.batches <= 0 || enumerator_name(Enumeration::data_type, layout.type).empty() ||
         std::ranges::count_if(std::array{layout.rows, layout.cols, layout.ld}, is_absurd) >
             (was_destroyed ? 0 : 1);
}

void report_destroyed(CallContext& context, std::string_view name, Word address) {
  const bool twice = context.call.family() == Family::destroy_descriptor;
  context.add(
      {RuleId::destroyed_descriptor, std::string(name),
       format("{} was {}destroyed at {}.", address_of(name, address), twice ? "already " : "",
              place_of(context.handles.descriptors.destroyed_at(address))),
       twice ? "destroy a descriptor only once, even if it has two names, such as Cdesc and Ddesc."
             : "destroy it after its last use.",
       true});
}

void report_unknown(CallContext& context, std::string_view name, Word address, bool fatal) {
  const bool is_on_device = context.device != nullptr && context.device->is_allocated(address);
  context.add(
      {RuleId::unknown_descriptor, std::string(name),
       address_of(name, address) + " is not a descriptor.",
       is_on_device
           ? "it is memory from CUDA, as an operand would be. Check the order of the arguments."
           : "is it uninitialised, or did its creation fail?",
       fatal});
}

/// `has_garbage` catches a destroyed descriptor whose memory has been reused for other data.
void check_lifetime(CallContext& context, std::string_view name, Word address, bool has_garbage) {
  if (address == 0) return;
  if (context.handles.descriptors.destroyed_at(address) != nullptr) {
    if (has_garbage || is_overwritten(address)) report_destroyed(context, name, address);
  } else if (!is_readable(to_pointer(address), 1)) {
    report_unknown(context, name, address, true);
  } else if (context.call.family() == Family::destroy_descriptor &&
             is_on_own_stack(to_pointer(address), 1)) {
    context.add({RuleId::unknown_descriptor, std::string(name),
                 address_of(name, address) + " is on the stack, so cuBLASLt did not create it.",
                 "destroy only what a Create routine gave. A descriptor from an Init routine needs "
                 "no destruction.",
                 true});
  }
}

std::string attribute_name(const Call& call) {
  return enumerator_text(call.params->param(Role::attribute).enumeration, call[Role::attribute]);
}

void check_attribute_buffer(CallContext& context) {
  const Call& call = context.call;
  const Word value = call[Role::value];
  if (value == 0 || call[Role::value_size] == 0 || is_readable(to_pointer(value), 1)) return;
  const bool is_on_device = context.device != nullptr && context.device->is_allocated(value);
  context.add(
      {is_on_device ? RuleId::device_operand : RuleId::dangling_operand, "buf",
       format("{} is {}, but cuBLASLt copies the value of {} on the CPU.", address_of("buf", value),
              is_on_device ? "device memory" : "in no allocation", attribute_name(call)),
       "pass the address of a variable that holds the value, also if that is a pointer.", true});
}

void report_descriptor_leak(CallContext& context) {
  const Param& made = context.call.params->all[0];
  context.add({RuleId::descriptor_leak, made.name.c_str(),
               format("{} descriptors of this kind are alive.", too_many_descriptors),
               "destroy each when done, or keep one for each shape. Changing an attribute is "
               "cheaper than making a descriptor."});
}

}  // namespace

void check_descriptors(CallContext& context) {
  Call& call = context.call;
  if (call.family() == Family::create_descriptor) {
    if (!quick_check_descriptors(context)) report_descriptor_leak(context);
    return;
  }
  const std::size_t known = context.findings.size();
  for_each_position(call.params->descriptors, [&](std::size_t at) {
    const auto earlier = std::span(call.args).first(at);
    if (std::ranges::count(earlier, call.args[at]) == 0)
      check_lifetime(context, call.params->all[at].name.view(), call.args[at],
                     is_garbage(call, call.params->all[at], true));
  });
  if (call.lt != nullptr && context.findings.size() == known)
    check_lifetime(context, "EMULATION_DESCRIPTOR", call.lt->emulation, false);
  if (context.findings.size() > known) call.attach(nullptr);
  // This pair aborts cuBLASLt, so unlike its other requirements, it is checked before the call.
  if (known_bugs::has_fatal_scale_modes(call))
    context.add({RuleId::invalid_scaling, "B_SCALE_MODE",
                 format("{}, but that does not go with {}.",
                        attribute_text(*call.lt, &LtDescriptors::b_scale_mode),
                        attribute_text(*call.lt, &LtDescriptors::a_scale_mode)),
                 "give A and B one mode.", true, Status::not_supported});
  if (call.family() == Family::access_attribute) check_attribute_buffer(context);
}

bool blame_descriptors(CallContext& context) {
  const Call& call = context.call;
  DescriptorLives& lives = context.handles.descriptors;
  const std::size_t known = context.findings.size();
  for_each_position(call.params->descriptors, [&](std::size_t at) {
    const Param& param = call.params->all[at];
    const Word address = call.args[at];
    const bool is_optional = call.family() == Family::lt_transform
                                 ? param.role == Role::lda || param.role == Role::ldb
                                 : param.role == Role::ldc;
    if (address == 0) {
      if (!is_optional)
        context.add({RuleId::null_argument, param.name.c_str(),
                     address_of(param.name.view(), 0) + ", but it must be a descriptor.",
                     "was it created, and did that succeed?"});
    } else if (!lives.is_live(address) && is_garbage(call, param, false)) {
      lives.destroyed_at(address) != nullptr
          ? report_destroyed(context, param.name.view(), address)
          : report_unknown(context, param.name.view(), address, false);
    }
  });
  return context.findings.size() > known;
}

void explain_failed_access(CallContext& context) {
  const Call& call = context.call;
  if (call.args[0] == 0) return;
  // Ask the matching GetAttribute routine whether the attribute exists, and what size it has.
  std::string getter(call.routine->name.view());
  getter[getter.rfind("etAttribute") - 1] = 'G';
  const RoutineId get = find_routine(getter)->id;
  if (!context.backend.has(get)) return;
  Word needed = 0;
  const std::string name = attribute_name(call);
  if (context.backend.ask(get, {call.args[0], call[Role::attribute], 0, 0, to_word(&needed)}) !=
      Status::success) {
    // A program may try an attribute to see whether the release has it.
    if (call.params->descriptors == 0) return;  // the algorithm may be what is wrong
    context.add({RuleId::unsupported_problem, "attr",
                 format("cuBLASLt {} has no attribute {} in this kind of descriptor.",
                        reported_version(context.backend, RoutineId::cublasLtGetProperty), name),
                 "was the program built with the header of another release?"});
  } else if (call[Role::value_size] != needed && needed != 0) {
    context.add(
        {RuleId::attribute_size, "sizeInBytes",
         format("sizeInBytes={}, but {} has {}, so the call did nothing.", call[Role::value_size],
                name, counted(needed, "byte")),
         needed <= 8
             ? format("keep the value in a variable of {} bits, and pass its sizeof.", 8 * needed)
             : ""});
  } else if (call[Role::value] == 0) {
    context.add({RuleId::null_argument, "buf", "buf=NULL, but it must point to a value.",
                 "to clear a pointer attribute, pass the address of a pointer that is NULL."});
  }
}

}  // namespace shim

#include "check/operand_wording.hpp"

#include "api/describe.hpp"
#include "base/text.hpp"

namespace shim {
namespace {

std::string step_text(const Call& call, const Footprint& footprint) {
  if (call.lt != nullptr && footprint.storage == Storage::dense)
    return format(" with ld={}", footprint.ld);
  const Role step = step_role(footprint.role);
  return call.has(step) ? " with " + argument_text(call, step) : "";
}

std::string elements_text(const Call& call, const Operand& operand) {
  if (call.has(Role::element_size)) return format("elements of {} bytes", operand.element_size);
  return std::string(plural_name(call.type_of(operand.footprint.role)));
}

/// Two size arguments whose exchange makes this operand fill its allocation exactly.
std::string swapped_sizes(const Call& call, const Operand& operand, std::uint64_t room) {
  for (const auto& [one, other] :
       {std::pair{Role::n, Role::k}, std::pair{Role::m, Role::k}, std::pair{Role::m, Role::n}}) {
    if (!call.has(one) || !call.has(other) || operand.footprint.batches != call.batches()) continue;
    Call swapped = call;
    swapped.set(one, call[other]);
    swapped.set(other, call[one]);
    const Contract contract(swapped);
    const Footprint* footprint = contract.find(operand.footprint.role);
    if (footprint->empty() || footprint->indirect) continue;
    if (span_of(*footprint, 0, operand.element_size).end == room)
      return format(" Are {} and {} swapped?", call.name_of(one), call.name_of(other));
  }
  return {};
}

}  // namespace

std::string layout_text(const Call& call, const Operand& operand) {
  const Footprint& shape = operand.footprint;
  if (shape.indirect) return format("an array of {} pointers", shape.batches);
  const std::string elements = elements_text(call, operand) + step_text(call, shape);
  std::string text = shape.storage == Storage::vector
                         ? format("{} {}", shape.cols, elements)
                         : format("{} x {} {}", shape.rows, shape.cols, elements);
  if (shape.storage == Storage::band) text = "a band of " + text;
  if (shape.storage == Storage::packed) text = "a packed triangle of " + text;
  return shape.batches > 1
             ? format("{} batches of {}, {} elements apart,", shape.batches, text, shape.stride)
             : text;
}

std::string overrun_message(const Call& call, const Operand& operand, const std::string& name,
                            const Allocation& allocation) {
  const std::string what = format("{} is {}", name, layout_text(call, operand));
  const auto address = static_cast<std::uint64_t>(operand.address);
  if (operand.span.overflows()) return what + " and needs more memory than there are addresses.";
  if (allocation.size == 0)
    return format("{} and needs {} bytes; not all of them are mapped.", what,
                  operand.span.end - operand.span.begin);
  if (operand.span.begin < allocation.begin)
    return format("{} and reaches {} bytes before the start of its allocation.", what,
                  allocation.begin - operand.span.begin);
  const std::string needs = format("{} and needs {} bytes; its allocation holds {}", what,
                                   operand.span.end - address, allocation.size);
  if (address == allocation.begin) return needs + '.';
  return format("{}, of which {} lie at or after {}.", needs,
                allocation.begin + allocation.size - address, name);
}

std::string overrun_hint(const Call& call, const Operand& operand, const Allocation& allocation) {
  const Footprint& shape = operand.footprint;
  if (operand.span.overflows())
    return "is a size, a stride or a leading dimension uninitialised, or of another integer type?";
  if (allocation.size == 0) return {};
  if (operand.span.begin < allocation.begin)
    return "with a negative stride, pass the address of the first batch, which lies last.";
  const auto address = static_cast<std::uint64_t>(operand.address);
  const std::uint64_t room = allocation.begin + allocation.size - address;
  const auto size = static_cast<std::uint64_t>(operand.element_size);
  if (shape.indirect) return format("the allocation would fit {} pointers.", room / sizeof(void*));

  const std::uint64_t needed = (operand.span.end - address) / size;
  std::string guess = swapped_sizes(call, operand, room);
  if (guess.empty() && needed == room && size > 1)
    guess = " Was it sized in elements instead of bytes?";
  if (guess.empty() && needed > 1 && room % needed == 0 && size % (room / needed) == 0) {
    guess = format(" Are its elements {} bytes each, not {}?", room / needed, size);
  }
  const auto elements = static_cast<std::int64_t>(room / size);
  if (shape.batches > 1 && shape.stride > 0) {
    const std::int64_t one_batch =
        static_cast<std::int64_t>(needed) - (shape.batches - 1) * shape.stride;
    return format("the allocation would fit {} batches.{}",
                  elements < one_batch ? 0 : (elements - one_batch) / shape.stride + 1, guess);
  }
  if (shape.storage == Storage::packed || shape.ld == 0)
    return format("the allocation would fit {} elements.{}", elements, guess);
  const std::int64_t cols =
      elements < shape.least_ld() ? 0 : (elements - shape.least_ld()) / shape.ld + 1;
  if (shape.storage == Storage::vector)
    return format("the allocation would fit {} of them.{}", cols, guess);
  return format("the allocation would fit {} x {}.{}", shape.rows, cols, guess);
}

}  // namespace shim

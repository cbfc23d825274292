#include "check/whereabouts.hpp"

#include "base/peek.hpp"

namespace shim {
namespace {

using enum Whereabouts::Verdict;

bool is_readable_at(std::uint64_t address) {
  return is_readable(to_pointer(static_cast<Word>(address)), 1);
}

bool is_allocated(Device& device, std::uint64_t address) {
  const std::optional<Allocation> found = device.locate(address);
  return !found || (found->space != Space::unknown && found->space != Space::freed);
}

/// The host's allocator does not tell sizes, so only an end that is not even mapped shows.
Whereabouts judge_host_memory(Span span) {
  if (!is_readable_at(span.begin)) return {dangling};
  return span.overflows() || !is_readable_at(span.end - 1) ? Whereabouts{out_of_bounds, {}, true}
                                                           : Whereabouts{};
}

Whereabouts judge_unknown_memory(const Inspection& inspection, Word address, Span span,
                                 Place place) {
  // The cache of readable pages could be stale, so a verdict against the pointer does without it.
  if (place == Place::device ? !probe_readable(to_pointer(address))
                             : !is_readable(to_pointer(address), 1)) {
    // Memory that a graph allocates has an address during the capture, but does not exist yet.
    return {inspection.is_capturing() ? fine : dangling};
  }
  if (place == Place::device && !inspection.device->reaches_host_memory()) return {on_host};
  return judge_host_memory(span);
}

Whereabouts judge_bounds(Device& device, const Allocation& allocation, Span span, Place place) {
  if (span.overflows()) return {out_of_bounds, allocation, true};
  const std::uint64_t end = allocation.begin + allocation.size;
  const bool ends_exist = is_allocated(device, span.begin) && is_allocated(device, span.end - 1);
  if (span.begin >= allocation.begin && span.end <= end) {
    // For mapped memory the range is the whole reservation, of which parts may be unmapped.
    return ends_exist ? Whereabouts{} : Whereabouts{out_of_bounds, {}, true};
  }
  const bool pinned = allocation.space == Space::pinned && !device.is_emulated();
  if (pinned && (place != Place::device || device.reaches_host_memory()))
    return judge_host_memory(span);
  if (ends_exist && (pinned || device.is_piecewise(allocation.begin))) return {};

  constexpr std::uint64_t page = std::uint64_t{2} << 20U;  // the GPU maps whole pages
  const bool leaves_pages =
      span.begin < allocation.begin / page * page || span.end > (end + page - 1) / page * page;
  return {out_of_bounds, allocation, device.is_emulated() || (leaves_pages && !ends_exist)};
}

}  // namespace

Whereabouts judge_whereabouts(const Inspection& inspection, Word address, Span span, Place place) {
  Device& device = *inspection.device;
  const std::optional<Allocation> allocation = device.locate(static_cast<std::uint64_t>(address));
  if (!allocation) return device.is_emulated() ? judge_host_memory(span) : Whereabouts{};
  if (allocation->space == Space::unknown)
    return judge_unknown_memory(inspection, address, span, place);
  if (allocation->space == Space::freed) return {dangling, *allocation};
  if (place == Place::host && allocation->space == Space::device) return {on_device, *allocation};
  const bool needs_peer_access = place == Place::device && !transfers(inspection.call.family());
  if (needs_peer_access && !device.reaches(static_cast<std::uint64_t>(address), *allocation))
    return {unreachable, *allocation};
  return judge_bounds(device, *allocation, span, place);
}

}  // namespace shim

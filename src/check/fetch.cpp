#include "check/fetch.hpp"

#include "base/peek.hpp"
#include "check/lt_descriptor.hpp"
#include "check/whereabouts.hpp"
#include "data/packing.hpp"

namespace shim {
namespace {

bool exists(const Inspection& inspection, Word address, Span span, Place place) {
  if (address == 0 || span.overflows()) return false;
  Device& device = *inspection.device;
  if (place != Place::host && device.glance(span.begin, span.end) == Device::Glance::fits)
    return true;
  if (judge_whereabouts(inspection, address, span, place).verdict != Whereabouts::Verdict::fine)
    return false;
  // A copy takes whatever the driver does not know for host memory, and would crash on a hole.
  const std::optional<Allocation> found = device.locate(span.begin);
  if (found && found->space != Space::unknown) return true;
  return is_readable(to_pointer(static_cast<Word>(span.begin)), span.end - span.begin);
}

bool make_sound(const Inspection& inspection, Parcel& parcel) {
  const Operand& operand = parcel.operand;
  const Footprint& shape = operand.footprint;
  if (parcel.size() == UINT64_MAX ||
      !exists(inspection, operand.address, operand.span, shape.place))
    return false;
  if (!shape.indirect) return true;
  parcel.pointers.resize(static_cast<std::size_t>(shape.batches));
  return inspection.device->read(parcel.pointers.data(), operand.span.begin,
                                 parcel.pointers.size() * sizeof(Word), inspection.stream()) &&
         std::ranges::all_of(parcel.pointers, [&](Word pointer) {
           const Span span = operand.entry(pointer).span;
           return span.begin == span.end || exists(inspection, pointer, span, shape.place);
         });
}

Factor read_factor(const Inspection& inspection, const Call& problem, Role role) {
  const DataType type = problem.type_of(role);
  const auto size = static_cast<std::size_t>(size_of(type));
  const void* scalar = problem.address(role);
  if (inspection.sides().on_host(role))
    return is_readable(scalar, size) ? factor_at(scalar, type) : Factor::unknown;
  const auto address = reinterpret_cast<std::uint64_t>(scalar);
  Call::Value value{};
  return exists(inspection, to_word(scalar), {address, address + size}, Place::device) &&
                 inspection.device->read(&value, address, size, inspection.stream())
             ? factor_at(&value, type)
             : Factor::unknown;
}

}  // namespace

LiveParcels live_parcels(const Inspection& inspection) {
  const Call& call = inspection.call;
  if (inspection.device == nullptr || (call.family() == Family::lt_matmul && call.lt == nullptr))
    return {};
  std::optional<std::vector<Parcel>> all = parcels_of(
      call, inspection.sides(),
      [&](const Call& problem, Role role) { return read_factor(inspection, problem, role); });
  if (!all) return {};
  LiveParcels found;
  for (Parcel& parcel : *all) {
    if (make_sound(inspection, parcel)) found.sound.push_back(std::move(parcel));
  }
  found.are_all = found.sound.size() == all->size() && !has_unmodelled_input(inspection);
  return found;
}

bool fetch(const Inspection& inspection, const Parcel& sound, char* contents) {
  const auto read = [&](char* host, std::uint64_t address, std::size_t bytes) {
    return inspection.device->read(host, address, bytes, inspection.stream());
  };
  return gather(sound, read, contents);
}

const char* contents_in_place(const Inspection& inspection, const Parcel& sound) {
  const Footprint& shape = sound.operand.footprint;
  const Span span = sound.operand.span;
  const bool is_one_piece =
      !shape.indirect && shape.batches == 1 && span.end - span.begin == sound.size();
  return is_one_piece && inspection.device->is_emulated()
             ? to_pointer<char>(static_cast<Word>(span.begin))
             : nullptr;
}

}  // namespace shim

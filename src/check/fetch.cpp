#include "check/fetch.hpp"

#include "base/peek.hpp"
#include "check/memory_diagnosis.hpp"
#include "data/operand_data.hpp"

namespace shim {
namespace {

/// Whether it is safe to copy from this memory.
bool exists(const CallContext& context, Word address, Span span, Place place) {
  if (address == 0 || span.overflows()) return false;
  Device& device = *context.device;
  if (place != Place::host && device.test_range(span.begin, span.end) == Device::RangeTest::fits)
    return true;
  if (diagnose_memory(context, address, span, place).verdict != MemoryDiagnosis::Verdict::fine)
    return false;
  // The driver treats any address that it does not know as host memory, and would crash if that is
  // not mapped.
  const std::optional<Allocation> found = device.locate(span.begin);
  if (found && found->space != Space::unknown) return true;
  return is_readable(to_pointer(static_cast<Word>(span.begin)), span.end - span.begin);
}

/// Checks that an operand's memory exists. For an array of pointers, it also reads them into
/// `data`.
bool validate_and_read_pointers(const CallContext& context, OperandData& data) {
  const Operand& operand = data.operand;
  const Footprint& footprint = operand.footprint;
  if (data.size() == UINT64_MAX || !exists(context, operand.address, operand.span, footprint.place))
    return false;
  if (!footprint.indirect) return true;
  data.pointers.resize(static_cast<std::size_t>(footprint.batches));
  if (!context.device->read(data.pointers.data(), operand.span.begin,
                            data.pointers.size() * sizeof(Word), context.stream()))
    return false;
  const Span all = operand.span_of_entries(data.pointers);
  data.spans_allocations =
      context.device->test_range(all.begin, all.end) != Device::RangeTest::fits;
  return !data.spans_allocations || std::ranges::all_of(data.pointers, [&](Word pointer) {
    const Span span = operand.entry(pointer).span;
    return span.begin == span.end || exists(context, pointer, span, footprint.place);
  });
}

/// Whether the operand is a full matrix or a vector with so much padding that a 2D copy, which
/// skips the padding, is worth its cost. A row of a large matrix is the extreme case.
bool is_mostly_padding(const OperandData& data) {
  constexpr std::int64_t least_gap = 256, least_padding = 65'536;  // in bytes
  const Footprint& footprint = data.operand.footprint;
  if (footprint.place != Place::device || footprint.cols == 1 ||
      footprint.below != Footprint::all || footprint.above != Footprint::all)
    return false;
  const std::int64_t gap = (footprint.ld - footprint.rows) * data.operand.element_size;
  return footprint.ld >= 2 * footprint.rows && gap >= least_gap &&
         gap * (footprint.cols - 1) >= least_padding;
}

bool fetch_columns(const CallContext& context, const OperandData& data, char* contents) {
  const Footprint& footprint = data.operand.footprint;
  const std::uint64_t size = data.operand.element_size, width = footprint.rows * size;
  for (std::int64_t batch = 0; batch < footprint.batches; ++batch) {
    if (!context.device->read_2d(contents + batch * footprint.cols * width,
                                 data.batch_address(batch), width, footprint.cols,
                                 footprint.ld * size, context.stream()))
      return false;
  }
  return true;
}

Factor read_factor(const CallContext& context, const Call& problem, Role role) {
  const DataType type = problem.type_of(role);
  const auto size = static_cast<std::size_t>(size_of(type));
  const void* scalar = problem.address(role);
  if (context.sides().on_host(role))
    return is_readable(scalar, size) ? factor_at(scalar, type) : Factor::unknown;
  const auto address = reinterpret_cast<std::uint64_t>(scalar);
  Call::Value value{};
  return exists(context, to_word(scalar), {address, address + size}, Place::device) &&
                 context.device->read(&value, address, size, context.stream())
             ? factor_at(&value, type)
             : Factor::unknown;
}

}  // namespace

LiveOperands live_operands(const CallContext& context, bool reads_device_factors) {
  const Call& call = context.call;
  if (context.device == nullptr || call.lacks_descriptors()) return {};
  std::optional<std::vector<OperandData>> all =
      operand_data_of(call, context.sides(), [&](const Call& problem, Role role) {
        return reads_device_factors || context.sides().on_host(role)
                   ? read_factor(context, problem, role)
                   : Factor::other;
      });
  if (!all) return {};
  LiveOperands found;
  for (OperandData& data : *all) {
    if (validate_and_read_pointers(context, data)) found.sound.push_back(std::move(data));
  }
  found.are_all = found.sound.size() == all->size() && Contract(call).is_exact();
  return found;
}

bool fetch(const CallContext& context, const OperandData& data, char* contents) {
  if (is_mostly_padding(data) && fetch_columns(context, data, contents)) return true;
  const auto read = [&](char* host, std::uint64_t address, std::size_t bytes) {
    return context.device->read(host, address, bytes, context.stream());
  };
  return gather(data, read, contents);
}

const char* contents_in_place(const CallContext& context, const OperandData& data) {
  const Footprint& footprint = data.operand.footprint;
  const Span span = data.operand.span;
  const bool is_one_piece =
      !footprint.indirect && footprint.batches == 1 && span.end - span.begin == data.size();
  return is_one_piece && context.device->is_emulated()
             ? to_pointer<char>(static_cast<Word>(span.begin))
             : nullptr;
}

}  // namespace shim

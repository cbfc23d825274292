// The deep checks of a batch that is given as arrays of pointers. They copy those arrays to the
// host, and check each matrix as an operand of its own.
//
// A batch can have a million tiny matrices. They nearly always lie in order in one allocation, and
// then a test of the whole range stands for the checks of each matrix.
#include <numeric>

#include "api/math_mode.hpp"
#include "api/overlap.hpp"
#include "base/text.hpp"
#include "check/deep_rules.hpp"
#include "check/operand_rules.hpp"

namespace shim {
namespace {

/// An array of pointers, as read from the device.
struct PointerArray {
  const Operand* operand;
  std::vector<Word> pointers;
  Span matrices;  // from the first byte of any to the last

  [[nodiscard]] bool is_written() const { return writes(operand->footprint.access); }

  [[nodiscard]] bool is_aligned_to(Word bytes) const {
    return std::reduce(pointers.begin(), pointers.end(), Word{0}, std::bit_or()) % bytes == 0;
  }

  /// Whether each matrix begins after the end of the one before it.
  [[nodiscard]] bool is_ascending() const {
    const Span first = operand->entry(pointers.front()).span;
    return std::ranges::adjacent_find(pointers, [&](std::uint64_t one, std::uint64_t next) {
             return next < one || next - one < first.end - first.begin;
           }) == pointers.end();
  }
};

/// One pointer of an array, and the bytes of its matrix.
struct Entry {
  const PointerArray* array;
  std::int64_t index;
  Span span;

  [[nodiscard]] Operand matrix() const { return array->operand->entry(array->pointers[index]); }
  [[nodiscard]] Role role() const { return array->operand->footprint.role; }
};

bool collide(const Call& call, const Entry& output, const Entry& other) {
  const Operand written = output.matrix(), second = other.matrix();
  const bool in_place = output.index == other.index && written.address == second.address &&
                        works_in_place(call, written, second);
  return !in_place && share_an_element(written, second);
}

void report_collision(CallContext& context, const Call& call, const Entry& output,
                      const Entry& other) {
  const std::string name(call.name_of(output.role()));
  context.add({output.array == other.array ? RuleId::batch_overlap : RuleId::operand_overlap, name,
               format("{}[{}] is written, and shares elements with {}[{}].", name, output.index,
                      call.name_of(other.role()), other.index),
               "the problems of a batch run at once, so each needs an output of its own."});
}

/// Whether the call may use a kernel that needs each matrix aligned to 16 bytes. The pointers of a
/// batch are in device memory, so cuBLAS cannot look at their alignment and chooses a kernel from
/// the sizes alone. Measured with 13.1, only the tensor-core kernels for floats assume 16 bytes.
bool assumes_16_byte_alignment(const CallContext& context, const Call& call) {
  if (call.family() != Family::gemm || call.group >= 0 || call.type_of(Role::a) != DataType::f32 ||
      context.handle == nullptr)
    return false;
  return (call[Role::m] | call[Role::k] | call[Role::lda] | call[Role::ldb] | call[Role::ldc]) %
                 4 ==
             0 &&
         reduced_precision(call, (*context.handle)[Setting::math_mode].value, tf32_override());
}

void report_misaligned_entry(CallContext& context, const Call& call, const PointerArray& array) {
  constexpr Word largest_without_tensor_cores = 16;
  const std::string name(call.name_of(array.operand->footprint.role));
  const auto entry = std::ranges::find_if(array.pointers, [](Word each) { return each % 16 != 0; });
  context.add(
      {RuleId::misaligned_operand, name,
       format("{}[{}]={} is not a multiple of 16, which a batch of floats needs when it may run on "
              "tensor cores.",
              name, entry - array.pointers.begin(), address_text(*entry)),
       "align each matrix to 16 bytes, or compute in plain FP32.",
       std::min({call[Role::m], call[Role::n], call[Role::k]}) > largest_without_tensor_cores});
}

/// Finds a pointer that is exactly 2^32 bytes or elements below where the step before it would have
/// led. A batch that repeats a buffer of that very size also jumps back so far, so the place where
/// the step would have led must lie in the same allocation.
void check_for_wrap(CallContext& context, const Call& call, const Operand& array,
                    std::span<const Word> pointers) {
  constexpr std::uint64_t range = std::uint64_t{1} << 32U;
  for (std::size_t i = 2; i < pointers.size(); ++i) {
    const std::uint64_t last = pointers[i - 1], earlier = pointers[i - 2];
    const std::uint64_t expected = 2 * last - earlier, lost = expected - pointers[i];
    if (last <= earlier || (lost != range && lost != range * array.element_size)) continue;
    const Span whole{earlier, array.entry(static_cast<Word>(expected)).span.end};
    const std::optional<watch::BlockHistory> block = watch::block_holding(earlier);
    if (block ? whole.end > block->span.end : !context.device->all_fit({&whole, 1})) continue;
    const std::string name(call.name_of(array.footprint.role));
    return context.add(
        {RuleId::wrapped_pointer, name,
         format("the pointers before {}[{}] are {} bytes apart, but it is exactly 2^32 {} below "
                "the next one in that series.",
                name, i, last - earlier, lost == range ? "bytes" : "elements"),
         "was its offset computed in an int? Use size_t or int64_t."});
  }
}

/// Reports the first matrix that is not valid memory, if there is one.
void check_matrices(CallContext& context, const Call& call, const PointerArray& array) {
  const Span all = array.matrices;
  if (array.is_aligned_to(array.operand->element_size) &&
      context.device->test_range(all.begin, all.end) == Device::RangeTest::fits &&
      !watch::leaves_a_live_block(all))
    return;
  const std::size_t known = context.findings.size();
  for (std::int64_t i = 0; i < std::ssize(array.pointers) && context.findings.size() == known; ++i)
    check_operand(context, call, array.operand->entry(array.pointers[i]), i);
}

/// Whether a matrix of this array could share an element with another, with one of them written.
bool may_collide(const PointerArray& array, const std::vector<PointerArray>& all) {
  return (array.is_written() && !array.is_ascending()) ||
         std::ranges::any_of(all, [&](const PointerArray& other) {
           return &other != &array && (array.is_written() || other.is_written()) &&
                  other.matrices.meets(array.matrices);
         });
}

/// Sorts the entries by address, so that each is compared only with the few that follow it.
void check_collisions(CallContext& context, const Call& call,
                      const std::vector<PointerArray>& arrays) {
  constexpr std::size_t most_neighbours = 64;
  std::vector<Entry> entries;
  for (const PointerArray& array : arrays) {
    if (!may_collide(array, arrays)) continue;
    for (std::int64_t i = 0; i < std::ssize(array.pointers); ++i)
      entries.push_back({&array, i, array.operand->entry(array.pointers[i]).span});
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) { return entry.span.begin; });
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Entry& one = entries[i];
    for (std::size_t j = i + 1;
         j < std::min(entries.size(), i + most_neighbours) && one.span.meets(entries[j].span);
         ++j) {
      const Entry& output = one.array->is_written() ? one : entries[j];
      const Entry& other = one.array->is_written() ? entries[j] : one;
      if (output.array->is_written() && collide(call, output, other))
        return report_collision(context, call, output, other);
    }
  }
}

}  // namespace

bool check_batch_entries(CallContext& context, const Call& call, const Operands& operands) {
  const std::size_t known = context.findings.size();
  std::vector<PointerArray> arrays;
  for (const Operand& array : operands) {
    if (!array.footprint.indirect) continue;
    if (watch::has_unordered_write(array.span, context.stream()))
      return false;  // the race is what gets reported
    std::vector<Word> pointers(static_cast<std::size_t>(array.footprint.batches));
    if (!context.device->read(pointers.data(), array.span.begin, pointers.size() * sizeof(Word),
                              context.stream()))
      return false;
    if (std::optional<Finding> changed =
            watch::note_pointer_array(array.span, context.origin(), array.footprint.role))
      context.add(std::move(*changed));
    check_for_wrap(context, call, array, pointers);
    const Span first = array.entry(pointers.front()).span;
    if (first.begin == first.end) continue;
    const Span matrices = array.span_of_entries(pointers);
    arrays.push_back({&array, std::move(pointers), matrices});
    check_matrices(context, call, arrays.back());
  }
  if (context.findings.size() != known) return true;
  const auto misaligned = std::ranges::find_if(
      arrays, [](const PointerArray& each) { return !each.is_aligned_to(16); });
  if (misaligned != arrays.end() && assumes_16_byte_alignment(context, call))
    report_misaligned_entry(context, call, *misaligned);
  check_collisions(context, call, arrays);
  return true;
}

}  // namespace shim

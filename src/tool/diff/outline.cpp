#include "tool/diff/outline.hpp"

#include <future>

#include "base/text.hpp"

namespace shim::tool::diff {
namespace {

/// Equal checksums need no data, so nothing else would notice that it is damaged.
class DataChecker {
 public:
  void check(trace::Reader& trace, const trace::Blob& blob) {
    if (blob.offset == 0) return;
    std::uint64_t& known = checked_[blob.offset / trace::aligned(1) % slots];
    if (known != blob.offset) trace.load(blob, bytes_);
    known = blob.offset;
  }

 private:
  /// Neighbours in the file are neighbours here, for the cache. A prime spreads blobs of one size.
  static constexpr std::size_t slots = 131'071;

  std::vector<std::uint64_t> checked_ = std::vector<std::uint64_t>(slots);
  std::string bytes_;
};

template <class Reader>
Outline outline_of(Reader& trace) {
  Outline made;
  made.element_types.fill(DataType::none);
  made.calls.reserve(1U << 21U);  // unused room takes no memory, and growing would take it twice
  DataChecker checker;
  while (const RecordedCall* call = trace.next()) {
    ++made.all_calls;
    if (!is_compared(*call)) continue;
    if (made.calls.size() == INT32_MAX)
      throw Failure(format("{} has too many calls to compare", printable(trace.path())));
    made.calls.push_back(sketch_of(*call));
    for (const trace::Contents& each : call->contents) {
      (each.elements.offset != 0 ? made.has_data : made.has_checksums) = true;
      checker.check(trace, each.elements);
      checker.check(trace, each.pointers);
      DataType& usual = made.element_types.at(size_of(each.type));
      if (usual == DataType::none && each.type != DataType::i32 && each.type != DataType::i64)
        usual = each.type;
    }
  }
  return made;
}

}  // namespace

Both<Outline> outlines_of(Both<Trace>& traces) {
  // As a plain Reader, since only one thread can show progress.
  std::future<Outline> b = std::async([&] { return outline_of<trace::Reader>(traces[1]); });
  return {outline_of(traces[0]), b.get()};
}

}  // namespace shim::tool::diff

#include "tool/diff/outline.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "tool/shape_key.hpp"

namespace shim::tool::diff {
namespace {

std::uint64_t with_numbers(std::uint64_t hash, const HostValues& values) {
  for_each_number(values, [&](std::size_t at) { hash = checksum(values.at(at), hash + at); });
  return hash;
}

void hash_record(const RecordedCall& call, const std::vector<Field>& fields, Sketch& into) {
  const Routine& routine = call.called();
  const std::uint64_t name = routine.is_known() ? routine.index() : checksum(routine.name.view());
  std::uint64_t arguments = mixed(0, name);
  std::uint64_t others = 0;
  for (const Field& field : fields) {
    std::uint64_t& hash = field.cause == Cause::argument ? arguments : others;
    hash = mixed(hash, field.value);
  }
  for (const trace::LtAttribute& each : call.lt_attributes) arguments = mixed(arguments, each.id);
  arguments = with_numbers(arguments, call.inputs);
  into.routine = static_cast<std::uint32_t>(name);
  into.arguments = static_cast<std::uint32_t>(arguments);
  into.record = with_numbers(mixed(arguments, others), call.outputs);
}

void hash_contents(const RecordedCall& call, Sketch& into) {
  std::uint64_t inputs = 0;
  for (const trace::Contents& each : call.contents) {
    into.data = mixed(into.data + each.position, each.elements.digest.low);
    if (!each.is_after) inputs = into.data;
  }
  into.inputs = static_cast<std::uint32_t>(inputs);
}

/// A call that failed with nothing captured was illegal, and touched no memory.
bool works_on_memory(const RecordedCall& call) {
  return call.call.family() != Family::set_state && (!call.failed() || !call.contents.empty());
}

Sketch sketch_of(const RecordedCall& call, std::vector<Field>& fields) {
  Sketch sketch{};
  list_fields(call, fields);
  hash_record(call, fields, sketch);
  hash_contents(call, sketch);
  sketch.shape = static_cast<std::uint32_t>(shape_key(call));
  sketch.thread = static_cast<std::uint32_t>(call.circumstances.thread);
  const bool ran = call.returned() && !call.failed() && !call.in_graph();
  sketch.host_time = ran ? static_cast<float>(call.duration.value_or(0)) : -1;
  sketch.gpu_time = ran && call.gpu_time ? static_cast<float>(call.gpu_time->duration) : -1;
  sketch.lacks_data = works_on_memory(call) && !is_wholly_captured(call);
  sketch.in_graph = call.in_graph();
  return sketch;
}

/// Equal checksums need no data, so nothing else would notice that it is damaged.
class DataChecker {
 public:
  void check(Trace& trace, const trace::Blob& blob) {
    if (blob.offset == 0) return;
    std::uint64_t& known = checked_[mixed(0, blob.offset) % checked_.size()];
    if (known != blob.offset) trace.load(blob, bytes_);
    known = blob.offset;
  }

 private:
  std::vector<std::uint64_t> checked_ = std::vector<std::uint64_t>(1U << 17U);
  std::string bytes_;
};

}  // namespace

Outline::Outline(Trace& trace) : element_types{} {
  element_types.fill(DataType::none);
  std::vector<Field> fields;
  DataChecker checker;
  while (const RecordedCall* call = trace.next()) {
    ++all_calls;
    if (!is_compared(*call)) continue;
    if (calls.size() == INT32_MAX)
      throw Failure(format("{} has too many calls to compare", printable(trace.path())));
    calls.push_back(sketch_of(*call, fields));
    for (const trace::Contents& each : call->contents) {
      (each.elements.offset != 0 ? has_data : has_checksums) = true;
      checker.check(trace, each.elements);
      checker.check(trace, each.pointers);
      DataType& usual = element_types.at(size_of(each.type));
      if (usual == DataType::none && each.type != DataType::i32 && each.type != DataType::i64)
        usual = each.type;
    }
  }
}

}  // namespace shim::tool::diff

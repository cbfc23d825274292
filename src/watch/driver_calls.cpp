#include "watch/driver_calls.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cuda/driver_api.hpp"
#include "cuda/scan.hpp"
#include "watch/missing_code.hpp"

namespace shim::watch {
namespace {

/// This stands for the address of a CUDA array. See Rows.
constexpr std::uint64_t array = 0;

std::int32_t current_ordinal() {
  Device* device = loaded_driver();
  return device == nullptr ? 0 : std::max(device->ordinal(), 0);
}

/// Describes new memory of a pool or a mapping, which may be another GPU's or the host's.
Allocation as_located(std::uint64_t address, std::uint64_t bytes) {
  Device* device = loaded_driver();
  const std::optional<Allocation> found =
      device == nullptr ? std::nullopt : device->locate(address);
  const bool is_known = found && found->space != Space::unknown;
  return {is_known ? found->space : Space::device, is_known ? found->device : current_ordinal(),
          address, bytes};
}

/// Returns the driver, if new memory is to be filled with the unwritten_mark.
const DriverApi* marking_api(const ModelWatcher& watcher) {
  const DriverApi* api =
      watcher.marks_new_memory() && !thread.is_in_cublas ? DriverApi::if_loaded() : nullptr;
  return api != nullptr && api->cuMemsetD16Async != nullptr && api->cuStreamCreate != nullptr &&
                 api->cuStreamDestroy_v2 != nullptr
             ? api
             : nullptr;
}

/// It uses a stream of its own, which waits for none of the program's work.
void mark_unwritten(const DriverApi& api, std::uint64_t address, std::uint64_t bytes) {
  constexpr unsigned non_blocking = 1;
  const RelaxedCapture relaxed(api);
  Stream own = nullptr;
  if (api.cuStreamCreate(&own, non_blocking) != 0) return;
  api.cuMemsetD16Async(address, unwritten_mark, bytes / 2, own);
  api.cuStreamSynchronize(own);
  api.cuStreamDestroy_v2(own);
}

Form form_of(DriverCall::StreamAt at) { return at ? Form::asynchronous : Form::synchronous; }

/// Returns where one end of a 2D or 3D copy starts, given its CUmemorytype.
std::uint64_t start_of(std::uint32_t type, std::uint64_t host, std::uint64_t device,
                       std::uint64_t offset) {
  constexpr std::uint32_t on_host = 1, in_array = 3;
  return type == in_array ? array : (type == on_host ? host : device) + offset;
}

std::string_view without_suffixes(std::string_view name) { return name.substr(0, name.find('_')); }

}  // namespace

// It is a function and no table, because each row of a table would cost a relocation when the
// library loads. NOLINTNEXTLINE(readability-function-size): a row each
std::optional<DriverRow> find_row(std::string_view name, std::optional<int> version) {
  if (name.ends_with("_ptds") || name.ends_with("_ptsz")) name.remove_suffix(5);
  const bool is_exact = !version || name != without_suffixes(name);
  std::optional<DriverRow> found;
  const auto consider = [&](const DriverRow& row) __attribute__((noinline)) {
    if (without_suffixes(row.name) != without_suffixes(name)) return;
    // The first row also serves the oldest form, which has its arguments in the same places.
    if (is_exact ? row.name == name || (!found && name == without_suffixes(name))
                 : row.since <= *version)
      found = row;
  };
#define MODEL(change) w.with_model([&](Model& model) { model.change; })
#define HOOK(name, since, when, ...)                            \
  consider({#name, since, When::when, [](const DriverCall& c) { \
              [[maybe_unused]] ModelWatcher& w = c.watcher;     \
              __VA_ARGS__;                                      \
            }});
#define HOOK_PTDS HOOK
#define HOOK_PTSZ HOOK
#include "watch/driver_calls.inc"
#undef HOOK_PTSZ
#undef HOOK_PTDS
#undef HOOK
#undef MODEL
  return found;
}

bool is_inert(std::string_view name) {
  constexpr std::string_view names =
#include "watch/inert_calls.inc"
      ;
  return name.starts_with("cu") &&
         names.find(format(" {} ", without_suffixes(name).substr(2))) != std::string_view::npos;
}

// ---- Memory

void DriverCall::allocate(std::uint64_t address, std::uint64_t bytes, Space space) const {
  if (const DriverApi* api = space == Space::device ? marking_api(watcher) : nullptr)
    mark_unwritten(*api, address, bytes);
  watcher.allocate({space, current_ordinal(), address, bytes}, space != Space::device, caller);
}

void DriverCall::allocate_async(Stream stream, bool names_pool) const {
  const Allocation made = names_pool
                              ? as_located(out(0), arguments[1])
                              : Allocation{Space::device, current_ordinal(), out(0), arguments[1]};
  const bool is_plain = made.space == Space::device && made.device == current_ordinal();
  if (!watcher.allocate_async(made, !is_plain, stream, caller) || !is_plain) return;
  if (const DriverApi* api = marking_api(watcher))
    api->cuMemsetD16Async(made.begin, unwritten_mark, made.size / 2, stream);
}

// The caller may leave out either the address or the size.
void DriverCall::add_variable() const {
  Device* device = arguments[0] == 0 ? nullptr : loaded_driver();
  std::optional<Allocation> found = device == nullptr ? std::nullopt : device->locate(out(0));
  if (!found || found->space == Space::unknown) return;
  if (arguments[1] != 0) std::tie(found->begin, found->size) = std::pair(out(0), out(1));
  watcher.add_variable(*found, pointer(2), caller);
}

// ---- Work

void DriverCall::copy(Rows to, Rows from, StreamAt at) const {
  watcher.copy(to, from, stream(at), form_of(at), caller);
}

void DriverCall::copy_2d(StreamAt at) const {
  const Copy2d& given = *static_cast<const Copy2d*>(pointer(0));
  const auto rows_of = [&](const Copy2d::End& end) {
    return Rows{start_of(end.type, end.host, end.device, end.y * end.pitch + end.x), given.width,
                given.height, end.pitch};
  };
  copy(rows_of(given.to), rows_of(given.from), at);
}

void DriverCall::copy_3d(StreamAt at) const {
  struct End {
    std::uint64_t x, y, z, level;
    std::uint32_t type;
    std::uint64_t host, device, array, context, pitch, height;
  };
  struct Copy {
    End from, to;
    std::uint64_t width, height, depth;
  };
  const Copy& given = *static_cast<const Copy*>(pointer(0));
  const auto rows_of = [&](const End& end) {
    const std::uint64_t offset = (end.z * end.height + end.y) * end.pitch + end.x;
    return Rows{start_of(end.type, end.host, end.device, offset),
                given.width,
                given.height,
                end.pitch,
                given.depth,
                end.pitch * end.height};
  };
  copy(rows_of(given.to), rows_of(given.from), at);
}

void DriverCall::copy_batch(StreamAt at) const {
  for (std::size_t each = 0; each < arguments[3]; ++each)
    copy(out(0, each), out(1, each), out(2, each), at);
}

void DriverCall::wait_for_peers(void* one, void* other) const {
  for (void* context : {one, other, static_cast<void*>(nullptr)})
    watcher.synchronize_context(context);
}

void DriverCall::fill(Rows rows, StreamAt at) const {
  watcher.fill(rows, stream(at), form_of(at), caller);
}

void DriverCall::other_work(StreamAt at) const {
  const StreamRef on = watcher.resolve(stream(at));
  watcher.with_model([&](Model& model) { model.enqueue_other_work(on); });
}

void DriverCall::write_anything(StreamAt at) const {
  other_work(at);
  watcher.with_model([](Model& model) { model.note_unknown_writes(); });
}

[[gnu::hot]] void DriverCall::launch_with_attributes() const {
  struct Attribute {
    std::int32_t id;
    Event event;  // in the two kinds that record one
    std::array<char, 56> rest;
  };
  struct Configuration {
    std::array<unsigned, 7> sizes;
    std::uint64_t stream;
    const Attribute* attributes;
    unsigned count;
  };
  constexpr std::int32_t programmatic_event = 7, launch_completion_event = 12;
  const Configuration& given = *static_cast<const Configuration*>(pointer(0));
  watcher.launch_kernel(pointer(1), as_stream(given.stream), array_at(2), caller);
  for (const Attribute& each : std::span(given.attributes, given.count)) {
    if (each.id == programmatic_event || each.id == launch_completion_event)
      watcher.record_event(each.event, as_stream(given.stream));
  }
}

// ---- Events and contexts

// With its one flag, either of these two becomes a node that a graph runs at each launch.
void DriverCall::wait_for_event() const {
  if ((arguments[2] & 1U) != 0) return watcher.opaque_wait(stream(0));
  watcher.wait_for_event(stream(0), pointer(1));
}

void DriverCall::record_event_with_flags() const {
  if ((arguments[2] & 1U) != 0) return watcher.opaque_wait(stream(1));
  watcher.record_event(pointer(0), stream(1));
}

void DriverCall::set_context_flags(std::size_t at) const {
  constexpr std::uint64_t synchronous_operations = 0x80;
  if ((arguments[at] & synchronous_operations) != 0)
    watcher.with_model([](Model& model) { model.make_operations_synchronous(0); });
}

void DriverCall::release_primary_context() const {
  const DriverApi* api = DriverApi::if_loaded();
  const auto ordinal = static_cast<int>(arguments[0]);
  unsigned flags = 0;
  int is_active = 0;
  if (api != nullptr && api->cuDevicePrimaryCtxGetState != nullptr)
    api->cuDevicePrimaryCtxGetState(ordinal, &flags, &is_active);
  if (is_active == 0) watcher.destroy_primary_context(ordinal, caller);
}

// ---- Graphs

void DriverCall::begin_capture(bool extends_a_graph) const {
  this_thread();  // the graph is told its thread's number
  const StackId stack = operation_stack(caller);
  const StreamRef on = watcher.resolve(stream(0));
  watcher.with_model([&](Model& model) { model.begin_capture(on, stack, extends_a_graph); });
}

void DriverCall::end_capture() const {
  constexpr int wrong_thread = 908;  // the capture goes on
  if (status == wrong_thread) return;
  const void* graph = status == 0 && arguments[1] != 0 ? made(1) : nullptr;
  const StreamRef on = watcher.resolve(stream(0));
  watcher.update([&](Model& model, Conflicts& found) { model.end_capture(on, graph, found); });
}

void DriverCall::instantiate(const void* executable, bool is_update) const {
  watcher.update([&](Model& model, Conflicts& found) {
    model.graphs.instantiate(executable, pointer(1), is_update, found);
  });
}

}  // namespace shim::watch

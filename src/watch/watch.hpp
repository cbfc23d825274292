// Watching: what the shim knows of the program's memory, and of the order of its work on the GPU.
//
// The hooks on the driver (hooks.hpp) and the CPU stand-in keep a model up to date. This header is
// all that the rest of the shim sees of it. Every function here takes the model's lock itself, and
// does nothing harmful while watching is off.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "api/operands.hpp"
#include "cuda/device.hpp"
#include "cuda/watcher.hpp"
#include "findings/finding.hpp"
#include "stacks/python_stack.hpp"

namespace shim {
struct GraphScans;
}

namespace shim::watch {

/// The launch of a graph that holds captured work.
struct GraphLaunch {
  Stream stream = nullptr;
  const void* caller = nullptr;
  std::uint32_t capture = 0;  // the number of its own capture, or 0 if it was built from others
  std::vector<std::uint32_t> replayed = {};  // the captures whose cuBLAS calls it runs, if tracing
  std::shared_ptr<GraphScans> scans = {};    // what the deep checks have added to it
};

/// Who is told of what happens between the cuBLAS calls. No lock is held when these are called.
struct Listener {
  void (*found)(const LateFinding& late);
  void (*graph_launched)(const GraphLaunch& launch);
  /// `waiting` now waits for the work that `source` had been given at a time of now_nanoseconds().
  void (*stream_waited)(Stream waiting, Stream source, std::int64_t recorded_at);
};

/// Starts watching, unless the options turn it off, and returns where to report CUDA calls.
Watcher* start(const Listener& listener);

inline constinit std::atomic<bool> is_running = false;

/// False until the program uses CUDA, with `--watch off`, and once the model cannot be trusted.
inline bool is_on() { return is_running.load(std::memory_order_acquire); }

inline constinit std::atomic<bool> has_seen_context_end = false;

/// Whether every context that the program has had is known to be still alive.
inline bool are_all_contexts_alive() {
  return is_on() && !has_seen_context_end.load(std::memory_order_relaxed);
}

inline constinit std::atomic<bool> has_seen_kernel = false;

/// Whether the program may have launched kernels besides cuBLAS's.
inline bool may_have_run_kernels() { return !is_on() || has_seen_kernel; }

/// Says what the model has had to leave unchecked, if anything. It is for the end of the process.
void tell_of_gaps();

/// What the hooks need to know about the calling thread.
struct Thread {
  bool is_in_cublas;          // so its launches and copies are part of a call that is known already
  bool is_creating_handle;    // cublasCreate happens to wait for the GPU, but does not promise to
  bool is_in_driver;          // another library's hook may lie between the shim's and the driver
  bool has_broken_capture;    // the driver has refused something because of a graph capture
  std::uint8_t driver_calls;  // hooked ones since is_in_cublas was set, up to 255
};
extern thread_local constinit Thread thread;

// ---- Questions that the checks ask before a call

/// Whether each span lies in one live block of this GPU. Where the model does not know the memory,
/// the driver is asked.
bool all_fit(std::span<const Span> spans, std::int32_t ordinal, Device& device);

/// What is known of the allocation, or of the pool's block, that holds an address.
struct BlockHistory {
  Span span;
  std::uint64_t requested_end;  // a pool may have made the block larger than its owner asked
  std::int32_t device;
  bool is_from_pool;
  StackId allocated_at, freed_at;  // the second is 0 while it is live
};
std::optional<BlockHistory> block_holding(std::uint64_t address);

/// Whether a span is known to touch more than one block, or a block that has been freed.
bool leaves_a_live_block(Span span);

/// Returns the start of a live allocation that has the same low 32 bits as an address, or 0.
std::uint64_t find_truncated(std::uint64_t address);

/// Returns where a stream was destroyed, or 0 if it was not.
StackId destruction_of(Stream stream);

/// Whether work on another stream writes to a span, with nothing to order it before this stream's
/// next work. What the span holds now then says nothing about what that work will read.
bool has_unordered_write(Span span, Stream stream);

/// Whether the model has seen all of the program's CUDA calls. It reads the loader's tables, so it
/// is only for when a finding is about to rest on the model.
bool is_trustworthy();

// ---- A cuBLAS call

/// One stretch of memory that an operation reads or writes.
struct MemoryUse {
  Span span;
  const Operand* shape;  // which elements of the span it takes; null for all of them
  Role role;
  Access access;
  bool may_be_unread;  // a factor on the device may be zero

  static MemoryUse of(const Operand& operand) {
    return {operand.span, &operand, operand.footprint.role, operand.footprint.access,
            operand.maybe_unused};
  }
  static MemoryUse of(Span bytes, Role role, Access access) {
    return {bytes, nullptr, role, access, false};
  }
};

struct WatchedCall {
  CallOrigin origin;
  Stream stream;
  void* context;  // the current one, or null to have the driver asked
  std::span<const MemoryUse> uses;
  bool are_shapes_permanent;  // they are a plan's, so the journal need not copy them
  bool writes_elsewhere;      // it may also write memory that is not among its uses
  bool was_given_no_stream;   // its handle has never had one set
  const PythonStack* python;  // the call's stack, if this is a Python process
  std::array<Word, 2>
      factors;  // the addresses of A and B, by which a backward call finds its layer
  Word result;  // the address of C or D
};

struct CallOutcome {
  std::uint32_t graph = 0;  // the number of the capture that has taken the call, from 1
  std::vector<Finding>* findings = nullptr;  // the caller deletes them
};

/// Whether a call must take its whole stack before it runs. If not, brief_stack() will do: no
/// second stream exists that could race with it later, and a finding at the call takes its own
/// stack.
bool needs_stack_of_call();

/// Notes a call that is about to run.
CallOutcome note_call(const WatchedCall& call);

/// Notes a cuBLAS transfer such as cublasSetVector. It orders work as the copy that it makes does.
CallOutcome note_transfer(const WatchedCall& call, std::uint64_t to, std::uint64_t from,
                          bool is_synchronous);

/// Notes that a call has waited for its stream, because it returned a result to the host.
void note_wait(Stream stream);
void note_wait_for_device();

/// Returns the stack with its layer, if the call is in PyTorch's backward pass and a forward call
/// has read one of these factors. Otherwise it returns the stack's own id.
StackId with_layer(const PythonStack& stack, std::array<Word, 2> factors);

/// Returns the scans of the graph that a stream is being captured into, which become `fresh` if it
/// has none yet. The result is null if there is no capture.
std::shared_ptr<GraphScans> scans_of_capture(Stream stream, std::shared_ptr<GraphScans> fresh);

// ---- For --check deep: which copies made an operand, and which results the program has read

/// A copy from the host to the device.
struct Upload {
  using Sample = std::array<char, 64>;

  Operand to = {};
  StackId stack = 0;
  /// Its first bytes, by which a check can tell whether the memory still holds this upload.
  Sample sample = {};
  std::size_t sample_size = 0;
};

/// Returns the first upload that starts at or after an address, within the same allocation.
std::optional<Upload> upload_from(std::uint64_t address);

/// Notes that a call reads an array of pointers. Returns a finding if that array was copied from
/// pinned memory which has changed too early. If that happens later, it is reported then.
std::optional<Finding> note_pointer_array(Span array, const CallOrigin& call, Role role);

/// The result of an amax or amin.
struct FoundIndex {
  CallOrigin call;
  Operand vector;
  std::int64_t index;  // from 1
};

/// Has the program's next copy from the vector compared with the index. Every other call that
/// computes passes nothing, which ends that.
void note_index(const std::optional<FoundIndex>& index);

/// Notes that an `info` array on the device holds a failure, and what to report if it is not read.
void note_failure(Span info, const LateFinding& finding);

/// Notes that a meaningless result was computed. A singular LU factorisation alone is not one.
void note_use_of_failure();

/// This is for the end of the process.
void report_unread_failure();

// ---- Pools

/// `padding` is how many bytes the block has beyond those that its owner asked for.
/// `may_be_written` is for a pool that may hand out memory which it has filled beforehand.
void note_pool_allocation(Span block, std::uint32_t padding, bool may_be_written,
                          const void* caller);
void note_pool_free(std::uint64_t address, const void* caller);

}  // namespace shim::watch

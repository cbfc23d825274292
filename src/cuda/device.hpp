// What the checks need from a GPU. The CUDA driver provides it, or the CPU stand-in.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/span.hpp"
#include "cuda/memory.hpp"
#include "cuda/scan.hpp"

namespace shim {

struct CudaContext {
  void* handle = nullptr;  // null: the thread has none yet
  std::uint64_t id = 0;    // unlike the handle, it is never reused; 0 if unknown
  bool destroyed = false;
};

/// A cudaStream_t.
using Stream = void*;

/// No function here synchronises or reads device memory, unless its comment says so.
class Device {
 public:
  /// The result of the quick test of a range of memory.
  enum class RangeTest : std::uint8_t {
    fits,     // it is inside one allocation that the current GPU can access
    unclear,  // it may still be valid; use locate()
    faulted,  // an earlier kernel has left a sticky error in the context
  };

  /// Asks in one call to the driver whether a range of memory can be used.
  virtual RangeTest test_range(std::uint64_t begin, std::uint64_t end) = 0;

  /// Whether every one of these ranges fits.
  virtual bool all_fit(std::span<const Span> spans) {
    for (const Span& span : spans) {
      if (test_range(span.begin, span.end) != RangeTest::fits) return false;
    }
    return true;
  }

  /// Describes the allocation that contains an address. Returns nothing if that cannot be known.
  virtual std::optional<Allocation> locate(std::uint64_t address) = 0;

  /// Whether a live allocation contains an address. It is also true if that cannot be known.
  bool is_allocated(std::uint64_t address) {
    const std::optional<Allocation> found = locate(address);
    return !found || (found->space != Space::unknown && found->space != Space::freed);
  }

  /// Whether a stream-ordered pool may still have this freed memory mapped.
  virtual bool is_kept_by_pool(std::uint64_t /*address*/) { return false; }

  /// Whether this memory was mapped with cuMemMap. An operand can then validly run on into the next
  /// mapping, which the driver reports as another allocation.
  virtual bool is_piecewise(std::uint64_t /*address*/) { return false; }

  /// Whether kernels in the current context can reach memory that belongs to some GPU.
  virtual bool reaches(std::uint64_t /*address*/, const Allocation& /*allocation*/) { return true; }

  /// Whether kernels can reach ordinary host memory, as on Grace Hopper.
  virtual bool reaches_host_memory() { return false; }

  /// Whether "device memory" is really host memory, as on the CPU back end. A pointer that the CPU
  /// can read may then still be a device pointer.
  [[nodiscard]] virtual bool is_emulated() const { return false; }

  virtual CudaContext context() { return {}; }

  /// Whether this context is the current one, and alive. It is quicker than context(), and
  /// quicker still if the caller knows that the context is alive.
  virtual bool is_current(const CudaContext& expected, bool /*is_alive*/) {
    const CudaContext now = context();
    return now.handle == expected.handle && now.id == expected.id && !now.destroyed;
  }

  /// The number of the current context's GPU, or -1.
  virtual int ordinal() { return -1; }

  /// The current GPU's compute capability, as 90 for 9.0. It is 0 for the CPU, and -1 if unknown.
  virtual int capability() { return is_emulated() ? 0 : -1; }

  /// The compute capability of the GPU that a new handle would get. With no current context, it is
  /// that of the oldest GPU. It starts the driver, as creating the handle would.
  virtual int capability_for_new_handle() { return capability(); }

  /// The name, compute capability and driver of the current context's GPU.
  virtual std::string description() { return {}; }

  /// The context that a handle created now would belong to, or a null one if that cannot be known.
  /// A green context is a partition of its GPU's primary context, and shares that one's handles.
  virtual CudaContext owning_context() { return context(); }

  virtual bool is_capturing(Stream /*stream*/) { return false; }

  /// Whether a graph capture forbids this thread to allocate. Asking invalidates that capture, so
  /// ask only after a call has already failed.
  virtual bool forbids_allocation() { return false; }

  /// The name of the error that a faulted kernel left in the context, or nothing.
  virtual std::string fault() { return {}; }

  /// Explains why creating a handle failed, if the cause is a missing GPU or a lack of memory.
  virtual std::string shortage() { return {}; }

  /// Copies to the host once the stream's earlier work is done. It synchronises.
  virtual bool read(void* into, std::uint64_t from, std::size_t bytes, Stream stream) = 0;

  /// Like read(), for `height` pieces of `width` bytes that start `pitch` bytes apart. They arrive
  /// with no padding between them. It can fail where read() would work, as for a very large pitch.
  virtual bool read_2d(char* into, std::uint64_t from, std::size_t width, std::size_t height,
                       std::size_t pitch, Stream stream) {
    for (std::size_t at = 0; at < height; ++at) {
      if (!read(into + at * width, from + at * pitch, width, stream)) return false;
    }
    return true;
  }

  /// Queues a scan of each region behind the stream's earlier work. A scan that is captured into a
  /// graph runs again, and overwrites its answer, at each launch.
  virtual std::vector<Scan> scan(std::span<const Region> regions, Stream stream,
                                 bool is_captured) = 0;

  virtual void synchronize(Stream /*stream*/) {}

  /// Queues a host function on the stream, as cudaLaunchHostFunc does. The function must not call
  /// CUDA. Returns false if it could not be queued.
  virtual bool call_back(Stream /*stream*/, void (* /*function*/)(void*), void* /*data*/) {
    return false;
  }

 protected:
  ~Device() = default;
};

/// The CUDA driver, if the process has loaded it.
Device* loaded_driver();

/// Loads the driver. Use this only just before a call in which cuBLAS would load it anyway.
Device* load_driver();

/// The CPU back end's device. With no stand-in loaded, it knows nothing about pointers.
Device& host_device();

}  // namespace shim

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "base/lazy.hpp"
#include "base/text.hpp"
#include "cuda/device.hpp"
#include "cuda/driver_api.hpp"
#include "cuda/gpu_scan.hpp"

namespace shim {
namespace {

// Pointer attributes
constexpr int memory_type = 2, device_pointer = 3, is_managed = 8, device_ordinal = 9;
constexpr int range_start = 11, range_size = 12, access_flags = 16;
constexpr unsigned host_memory_type = 1, unified_memory_type = 4;

// Device attributes
constexpr int max_pitch = 11, pageable_memory_access = 88;

// Errors
constexpr int out_of_memory = 2, not_initialized = 3, no_device = 100, context_destroyed = 709;

class DriverDevice final : public Device {
 public:
  explicit DriverDevice(const DriverApi& api) : api_(api), scanner_(api) {}

  RangeTest test_range(std::uint64_t begin, std::uint64_t end) override {
    Span around{};
    const int error = find_reachable(begin, around);
    return is_sticky(error)    ? RangeTest::faulted
           : end <= around.end ? RangeTest::fits
                               : RangeTest::unclear;
  }

  /// Operands from a caching allocator often share an allocation, and then one call to the driver
  /// covers them all.
  bool all_fit(std::span<const Span> spans) override {
    Span around{};
    for (const Span& span : spans) {
      if (span.begin < around.begin || span.begin >= around.end) find_reachable(span.begin, around);
      if (span.end > around.end) return false;
    }
    return true;
  }

  std::optional<Allocation> locate(std::uint64_t address) override {
    Allocation found;
    unsigned type = 0;
    unsigned managed = 0;
    constexpr std::array attributes{memory_type, is_managed, device_ordinal, range_start,
                                    range_size};
    std::array<void*, attributes.size()> values{&type, &managed, &found.device, &found.begin,
                                                &found.size};
    if (api_.cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), address) !=
        0)
      return std::nullopt;
    if (type == 0) return Allocation{};
    if (address - found.begin >= found.size) return std::nullopt;  // a range that makes no sense
    found.space = managed != 0               ? Space::managed
                  : type == host_memory_type ? Space::pinned
                                             : Space::device;
    return found;
  }

  /// The driver stops reporting a block as soon as cudaFreeAsync is queued, but unmaps it only at a
  /// later synchronisation, so it cannot be asked about such an address. This is a heuristic: the
  /// driver gives pools addresses from 2^33 to 2^40, far below those of other allocations.
  bool is_kept_by_pool(std::uint64_t address) override {
    constexpr int reserved_bytes = 5;
    void* pool = nullptr;
    std::uint64_t reserved = 0;
    return address >> 33U != 0 && address >> 40U == 0 && api_.cuDeviceGetMemPool != nullptr &&
           api_.cuDeviceGetMemPool(&pool, ordinal()) == 0 &&
           api_.cuMemPoolGetAttribute(pool, reserved_bytes, &reserved) == 0 && reserved != 0;
  }

  bool is_piecewise(std::uint64_t address) override {
    std::uint64_t handle = 0;
    if (api_.cuMemRetainAllocationHandle(&handle, address) != 0) return false;
    api_.cuMemRelease(handle);
    return true;
  }

  bool reaches(std::uint64_t address, const Allocation& allocation) override {
    int current = 0;
    if (allocation.space != Space::device || api_.cuCtxGetDevice(&current) != 0 ||
        current == allocation.device)
      return true;
    // The first attribute shows peer access. The second shows access granted to a pool or a
    // mapping.
    std::uint64_t value = 0;
    return api_.cuPointerGetAttribute(&value, device_pointer, address) == 0 ||
           (api_.cuPointerGetAttribute(&value, access_flags, address) == 0 && value != 0);
  }

  bool reaches_host_memory() override {
    int device = 0;
    int reaches = 0;
    api_.cuCtxGetDevice(&device);
    return api_.cuDeviceGetAttribute(&reaches, pageable_memory_access, device) != 0 || reaches != 0;
  }

  CudaContext context() override {
    CudaContext current;
    api_.cuCtxGetCurrent(&current.handle);
    if (current.handle != nullptr && api_.cuCtxGetId != nullptr) {
      current.destroyed = api_.cuCtxGetId(current.handle, &current.id) == context_destroyed;
    }
    return current;
  }

  /// Context ids are never reused, so comparing the id alone is enough, and saves a call to the
  /// driver.
  [[gnu::hot]] bool is_current(const CudaContext& expected, bool is_alive) override {
    if (void* current = nullptr; is_alive)
      return api_.cuCtxGetCurrent(&current) == 0 && current == expected.handle;
    if (expected.id == 0) return Device::is_current(expected, false);
    std::uint64_t id = 0;
    return api_.cuCtxGetId(nullptr, &id) == 0 && id == expected.id;
  }

  int ordinal() override {
    int current = -1;
    return api_.cuCtxGetDevice(&current) == 0 ? current : -1;
  }

  int capability() override { return api_.capability_of(ordinal()); }
  int capability_for_new_handle() override {
    if (api_.cuInit == nullptr || api_.cuInit(0) != 0) return -1;
    if (ordinal() >= 0) return capability();
    int oldest = api_.capability_of(0);
    for (int gpu = 1; gpu < device_count(); ++gpu)
      oldest = std::min(oldest, api_.capability_of(gpu));
    return oldest;
  }
  std::string description() override { return api_.describe_gpu(ordinal()); }

  CudaContext owning_context() override {
    if (is_capturing(nullptr)) return {};  // querying the default stream would end the capture
    void* green = nullptr;
    CudaContext primary;
    if (api_.cuStreamGetGreenCtx == nullptr || api_.cuStreamGetGreenCtx(nullptr, &green) != 0 ||
        green == nullptr || api_.cuDevicePrimaryCtxRetain(&primary.handle, ordinal()) != 0)
      return context();
    api_.cuCtxGetId(primary.handle, &primary.id);
    api_.cuDevicePrimaryCtxRelease_v2(ordinal());
    return primary;
  }

  /// Tries an allocation of no bytes, which fails with a different error during a capture.
  bool forbids_allocation() override {
    constexpr int not_during_capture = 900;
    std::uint64_t nothing = 0;
    return api_.cuMemAlloc_v2 != nullptr && api_.cuMemAlloc_v2(&nothing, 0) == not_during_capture;
  }

  bool is_capturing(Stream stream) override {
    constexpr int would_join_a_capture = 906;
    int status = 0;
    return api_.cuStreamIsCapturing(stream, &status) == would_join_a_capture || status != 0;
  }

  /// Any call that uses the context returns its sticky error. This one is cheap and has no effect.
  std::string fault() override {
    std::uint64_t start = 0;
    std::size_t size = 0;
    const int error =
        api_.cuMemGetAddressRange_v2(&start, &size, reinterpret_cast<std::uint64_t>(this));
    const char* name = nullptr;
    return is_sticky(error) && api_.cuGetErrorName(error, &name) == 0 ? name : "";
  }

  std::string shortage() override {
    int count = 0;
    const int error = api_.cuDeviceGetCount(&count);
    if (error == no_device || error == not_initialized || (error == 0 && count == 0))
      return "the CUDA driver finds no usable GPU";
    constexpr std::size_t comfortable = std::size_t{512} << 20U;
    std::size_t free = 0;
    std::size_t total = 0;
    const int memory_error = api_.cuMemGetInfo_v2(&free, &total);
    if (memory_error == out_of_memory) return "the GPU has too little memory free for a context";
    if (memory_error != 0 || free >= comfortable) return {};
    return format("the GPU has only {} MiB of its {} MiB free", free >> 20U, total >> 20U);
  }

  bool read(void* into, std::uint64_t from, std::size_t bytes, Stream stream) override {
    const RelaxedCapture relaxed(api_);
    return api_.cuMemcpyAsync(reinterpret_cast<std::uint64_t>(into), from, bytes, stream) == 0 &&
           api_.cuStreamSynchronize(stream) == 0;
  }

  bool read_2d(char* into, std::uint64_t from, std::size_t width, std::size_t height,
               std::size_t pitch, Stream stream) override {
    int largest_pitch = 0;
    api_.cuDeviceGetAttribute(&largest_pitch, max_pitch, ordinal());
    if (api_.cuMemcpy2DAsync_v2 == nullptr || std::cmp_greater(pitch, largest_pitch)) return false;
    const Copy2d copy{
        {.type = unified_memory_type, .device = from, .pitch = pitch},
        {.type = host_memory_type, .host = reinterpret_cast<std::uint64_t>(into), .pitch = width},
        width,
        height};
    const RelaxedCapture relaxed(api_);
    return api_.cuMemcpy2DAsync_v2(&copy, stream) == 0 && api_.cuStreamSynchronize(stream) == 0;
  }

  std::vector<Scan> scan(std::span<const Region> regions, Stream stream,
                         bool is_captured) override {
    return scanner_.scan(regions, context(), stream, is_captured);
  }

  void synchronize(Stream stream) override {
    const RelaxedCapture relaxed(api_);
    api_.cuStreamSynchronize(stream);
  }

  bool call_back(Stream stream, void (*function)(void*), void* data) override {
    const RelaxedCapture relaxed(api_);
    return api_.cuLaunchHostFunc != nullptr && api_.cuLaunchHostFunc(stream, function, data) == 0;
  }

 private:
  /// Sets `around` to the allocation that contains an address, or to an empty span unless that is
  /// on the current GPU. Returns the driver's error code.
  [[gnu::always_inline]] int find_reachable(std::uint64_t address, Span& around) {
    std::size_t size = 0;
    const int error = api_.cuMemGetAddressRange_v2(&around.begin, &size, address);
    const bool is_ours = error == 0 && (device_count() == 1 || is_on_current_device(address));
    around = is_ours ? Span{around.begin, around.begin + size} : Span{};
    return error;
  }

  int device_count() {
    int count = device_count_.load(std::memory_order_relaxed);
    if (count == 0 && api_.cuDeviceGetCount(&count) == 0) device_count_ = count;
    return count;
  }

  bool is_on_current_device(std::uint64_t address) const {
    int owner = -1;
    int current = 0;
    return api_.cuPointerGetAttribute(&owner, device_ordinal, address) == 0 &&
           api_.cuCtxGetDevice(&current) == 0 && owner == current;
  }

  std::atomic<int> device_count_ = 0;
  const DriverApi api_;
  GpuScanner scanner_;
};

}  // namespace

Device* load_driver() {
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) dlerror();
  return loaded_driver();
}

Device* loaded_driver() {
  static constinit Lazy<DriverDevice> device;
  const DriverApi* api = DriverApi::if_loaded();
  return api == nullptr ? nullptr : &device.get([api] { return new DriverDevice(*api); });
}

}  // namespace shim

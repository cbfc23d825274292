// The one device that the stand-in presents.
#include <algorithm>
#include <climits>
#include <cstring>

#include "base/loader.hpp"
#include "heap.hpp"
#include "streams.hpp"

using namespace shim::cudart;

namespace {

// cudaDeviceProp's size differs by version, and writing too much would wreck the caller's stack.
constexpr size_t properties_size_11 = 728;
constexpr size_t properties_size_12 = 1032;
constexpr size_t properties_size_13 = sizeof(cudaDeviceProp);
static_assert(properties_size_13 == 1008);

/// CUDA 11 and 12 have the same layout as far as texturePitchAlignment. The next three fields
/// differ, but 1 suits them in every version, and makes multiProcessorCount 1 in each.
cudaDeviceProp describe_device() {
  cudaDeviceProp device{};
  std::strcpy(device.name, "cublas-shim CPU stand-in");
  device.totalGlobalMem = total_bytes();
  device.sharedMemPerBlock = 48 << 10;
  device.regsPerBlock = 64 << 10;
  device.warpSize = 32;
  device.memPitch = INT_MAX;
  device.maxThreadsPerBlock = device.maxThreadsDim[0] = device.maxThreadsDim[1] = 1024;
  device.maxThreadsDim[2] = 64;
  device.maxGridSize[0] = INT_MAX;
  device.maxGridSize[1] = device.maxGridSize[2] = 65535;
  device.totalConstMem = 64 << 10;
  device.major = 8;  // the first with every type that cublasGemmEx takes
  device.textureAlignment = device.texturePitchAlignment = alignment;
  device.multiProcessorCount = device.integrated = device.canMapHostMemory = 1;
  return device;
}

int attribute_of(const cudaDeviceProp& device, cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock: return device.maxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY:
    case cudaDevAttrMaxBlockDimZ: return device.maxThreadsDim[attribute - cudaDevAttrMaxBlockDimX];
    case cudaDevAttrMaxGridDimX:
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ: return device.maxGridSize[attribute - cudaDevAttrMaxGridDimX];
    case cudaDevAttrMaxSharedMemoryPerBlock: return static_cast<int>(device.sharedMemPerBlock);
    case cudaDevAttrWarpSize: return device.warpSize;
    case cudaDevAttrMultiProcessorCount: return device.multiProcessorCount;
    case cudaDevAttrComputeCapabilityMajor: return device.major;
    case cudaDevAttrComputeCapabilityMinor: return device.minor;
    case cudaDevAttrIntegrated:
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrUnifiedAddressing:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrHostRegisterSupported:
    case cudaDevAttrMemoryPoolsSupported: return 1;
    default: return 0;
  }
}

bool is_linked_to_cuda_13(const void* caller) {
  const std::vector<shim::Module> modules = shim::loaded_modules();
  const shim::Module* module = shim::module_holding(modules, caller);
  return module != nullptr && std::ranges::count(module->needed, "libcudart.so.13") > 0;
}

cudaError_t write_properties(void* into, size_t size, int device) {
  if (into == nullptr) return cudaErrorInvalidValue;
  if (device != 0) return cudaErrorInvalidDevice;
  const cudaDeviceProp properties = describe_device();
  std::memset(into, 0, size);
  std::memcpy(into, &properties, offsetof(cudaDeviceProp, reserved));
  return cudaSuccess;
}

}  // namespace

/// CUDA 11 and 13 share this name. When in doubt, the smaller size is safe.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  const void* caller = __builtin_return_address(0);
  return enter([&] {
    const size_t size = is_linked_to_cuda_13(caller) ? properties_size_13 : properties_size_11;
    return write_properties(properties, size, device);
  });
}

SHIM_CUDART_EXPORT cudaError_t cudaGetDeviceProperties_v2(void* properties, int device) {
  return enter([&] { return write_properties(properties, properties_size_12, device); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return enter([&] {
    if (device != 0) return cudaErrorInvalidDevice;
    return answer(value, attribute_of(describe_device(), attribute));
  });
}

cudaError_t cudaGetDeviceCount(int* count) {
  answer(count, 0);  // for programs that read the count and not the error
  return enter([&] { return answer(count, 1); });
}

cudaError_t cudaGetDevice(int* device) {
  return enter([&] { return answer(device, 0); });
}

cudaError_t cudaSetDevice(int device) {
  return enter([&] { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; });
}

cudaError_t cudaSetDeviceFlags(unsigned /*flags*/) { return cudaSetDevice(0); }

cudaError_t cudaDeviceSynchronize() { return cudaStreamSynchronize(nullptr); }
SHIM_CUDART_ALIAS(cudaDeviceSynchronize, cudaThreadSynchronize);

cudaError_t cudaDeviceReset() {
  return enter([] {
    release_all();
    destroy_streams_and_events();
    return cudaSuccess;
  });
}
SHIM_CUDART_ALIAS(cudaDeviceReset, cudaThreadExit);

cudaError_t cudaRuntimeGetVersion(int* version) {
  return enter([&] { return answer(version, CUDART_VERSION); });
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

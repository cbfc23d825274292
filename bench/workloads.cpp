#include "workloads.hpp"

#include <dlfcn.h>

#include <ctime>
#include <stdexcept>
#include <string>

namespace bench {
namespace {

constexpr float one = 1;

void check(int status, const char* what) {
  if (status != 0) throw std::runtime_error(what + (" returned " + std::to_string(status)));
}

void* open_library(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}

void* find(void* library, const char* name) {
  void* function = dlsym(library, name);
  if (function == nullptr) throw std::runtime_error(dlerror());
  return function;
}

template <class... Arguments>
int call(void* library, const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(find(library, name))(arguments...);
}

/// CPU time leaves out the machine's other load. On a GPU, waiting is part of a call's cost.
double now(const Fixture& fixture) {
  timespec time{};
  clock_gettime(fixture.on_gpu() ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

/// Times calls of one routine. The handle is added in front of the arguments.
template <class... Arguments>
Timing time_calls(const Fixture& fixture, int calls, const char* name, Arguments... arguments) {
  void* handle = fixture.handle();
  const auto time = [&](void* function) {
    const auto routine = reinterpret_cast<int (*)(void*, Arguments...)>(function);
    const auto repeat = [&](int times) {
      for (int i = 0; i < times; ++i) check(routine(handle, arguments...), name);
    };
    repeat(calls / 10 + 1);  // something else has had the caches since the last batch
    fixture.wait_for_gpu();
    const double start = now(fixture);
    repeat(calls);
    if (fixture.target() == Target::busy_gpu) fixture.wait_for_gpu();
    const double elapsed = now(fixture) - start;
    fixture.wait_for_gpu();
    return elapsed;
  };
  // Through, direct, direct, through: neither gains from going first.
  Timing timing{time(fixture.routine(name)), time(fixture.direct_routine(name))};
  timing.direct += time(fixture.direct_routine(name));
  timing.through += time(fixture.routine(name));
  return {timing.through / 2, timing.direct / 2};
}

template <int N>
Timing saxpy(const Fixture& fixture, int calls) {
  return time_calls(fixture, calls, "cublasSaxpy_v2", N, &one, fixture.operand(0), 1,
                    fixture.operand(1), 1);
}

template <int N>
Timing sgemm(const Fixture& fixture, int calls) {
  return time_calls(fixture, calls, "cublasSgemm_v2", 0, 0, N, N, N, &one, fixture.operand(0), N,
                    fixture.operand(1), N, &one, fixture.operand(2), N);
}

template <int N>
Timing half_gemm(const Fixture& fixture, int calls) {
  constexpr int half = 2;
  constexpr int in_single_precision = 68;
  static constexpr float zero = 0;
  return time_calls(fixture, calls, "cublasGemmEx", 0, 0, N, N, N, &one, fixture.operand(0), half,
                    N, fixture.operand(1), half, N, &zero, fixture.operand(2), half, N,
                    in_single_precision, -1);
}

constexpr std::array table{
    Workload{"idle/Saxpy-256", Target::idle, 5'000, saxpy<256>},
    Workload{"idle/Sgemm-32", Target::idle, 5'000, sgemm<32>},
    Workload{"gpu/Saxpy-0", Target::gpu, 5'000, saxpy<0>},
    Workload{"gpu/Saxpy-256", Target::gpu, 100, saxpy<256>},
    Workload{"gpu/Sgemm-32", Target::gpu, 40, sgemm<32>},
    Workload{"gpu/HalfGemm-4096", Target::busy_gpu, 4, half_gemm<4096>},
};

}  // namespace

Fixture::Fixture(Target target)
    : target_(target), cublas_(open_library(target != Target::idle ? REAL_CUBLAS : IDLE_CUBLAS)) {
  if (target != Target::idle) runtime_ = open_library(REAL_CUDART);
  check(call(cublas_, "cublasCreate_v2", &handle_), "cublasCreate");
  const std::size_t operand_length = target == Target::busy_gpu ? 4096 * 4096 : 1024;
  for (float*& operand : operands_) {
    if (!on_gpu()) {
      operand = new float[operand_length]{};
      continue;
    }
    const std::size_t size = operand_length * sizeof(float);
    check(call(runtime_, "cudaMalloc", &operand, size), "cudaMalloc");
    check(call(runtime_, "cudaMemset", operand, 0, size), "cudaMemset");
  }
}

void* Fixture::routine(const char* name) const { return find(cublas_, name); }

void* Fixture::direct_routine(const char* name) const {
  // A look-up by version passes over the shim's dlsym.
  using Lookup = void* (*)(void*, const char*);
  return reinterpret_cast<Lookup>(dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.34"))(cublas_, name);
}

void Fixture::wait_for_gpu() const {
  if (on_gpu()) check(call(runtime_, "cudaDeviceSynchronize"), "cudaDeviceSynchronize");
}

std::span<const Workload> workloads() { return table; }

bool has_gpu() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  int count = 0;
  return driver != nullptr && call(driver, "cuInit", 0) == 0 &&
         call(driver, "cuDeviceGetCount", &count) == 0 && count > 0;
}

}  // namespace bench

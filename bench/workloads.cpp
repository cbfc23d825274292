#include "workloads.hpp"

#include <dlfcn.h>

#include <ctime>
#include <stdexcept>
#include <string>

namespace bench {
namespace {

constexpr std::size_t operand_length = 1024;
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
double time_calls(const Fixture& fixture, int calls, const char* name, Arguments... arguments) {
  const auto routine = reinterpret_cast<int (*)(void*, Arguments...)>(fixture.routine(name));
  void* handle = fixture.handle();
  const auto repeat = [&](int times) {
    for (int i = 0; i < times; ++i) check(routine(handle, arguments...), name);
  };
  repeat(calls / 10 + 1);  // another process has had the caches since the last batch
  fixture.wait_for_gpu();
  const double start = now(fixture);
  repeat(calls);
  const double elapsed = now(fixture) - start;
  fixture.wait_for_gpu();
  return elapsed;
}

template <int N>
double saxpy(const Fixture& fixture, int calls) {
  return time_calls(fixture, calls, "cublasSaxpy_v2", N, &one, fixture.operand(0), 1,
                    fixture.operand(1), 1);
}

template <int N>
double sgemm(const Fixture& fixture, int calls) {
  static_assert(std::size_t{N} * N <= operand_length);
  return time_calls(fixture, calls, "cublasSgemm_v2", 0, 0, N, N, N, &one, fixture.operand(0), N,
                    fixture.operand(1), N, &one, fixture.operand(2), N);
}

constexpr std::array table{
    Workload{"idle/Saxpy-256", Target::idle, 20'000, saxpy<256>},
    Workload{"idle/Sgemm-32", Target::idle, 20'000, sgemm<32>},
    Workload{"gpu/Saxpy-0", Target::gpu, 20'000, saxpy<0>},
    Workload{"gpu/Saxpy-256", Target::gpu, 200, saxpy<256>},
    Workload{"gpu/Sgemm-32", Target::gpu, 100, sgemm<32>},
};

}  // namespace

Fixture::Fixture(Target target)
    : cublas_(open_library(target == Target::gpu ? REAL_CUBLAS : IDLE_CUBLAS)) {
  if (target == Target::gpu) runtime_ = open_library(REAL_CUDART);
  check(call(cublas_, "cublasCreate_v2", &handle_), "cublasCreate");
  for (float*& operand : operands_) {
    if (!on_gpu()) {
      operand = new float[operand_length]{};
      continue;
    }
    constexpr std::size_t size = operand_length * sizeof(float);
    check(call(runtime_, "cudaMalloc", &operand, size), "cudaMalloc");
    check(call(runtime_, "cudaMemset", operand, 0, size), "cudaMemset");
  }
}

void* Fixture::routine(const char* name) const { return find(cublas_, name); }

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

#include "workloads.hpp"

#include <sched.h>

#include <random>

namespace bench {
namespace {

constexpr float zero = 0;
constexpr float one = 1;
constexpr int half = 2;                  // CUDA_R_16F
constexpr int in_single_precision = 68;  // CUBLAS_COMPUTE_32F
constexpr std::size_t large = std::size_t{4096} * 4096;

/// `issue(routine, seat)` makes one call. `routine` adds the handle in front of its arguments.
template <class Issue>
double time_calls(const Batch& batch, const char* name, Issue issue) {
  Fixture& fixture = batch.fixture;
  void* function = fixture.routine(name);
  return fixture.on_every_thread([&](const ThreadContext& context) {
    const auto routine = [&]<class... Arguments>(Arguments... arguments) {
      check(reinterpret_cast<int (*)(void*, Arguments...)>(function)(context.handle, arguments...),
            name);
    };
    const auto repeat = [&](int times) {
      for (int i = 0; i < times; ++i) issue(routine, context.operands);
    };
    repeat(batch.warm_up_calls());  // something else has had the caches since the last batch
    fixture.wait_for_gpu(context);
    fixture.meet();
    const double start = fixture.now();
    repeat(batch.calls);
    if (batch.includes_gpu) fixture.wait_for_gpu(context);
    const double elapsed = fixture.now() - start;
    fixture.wait_for_gpu(context);
    return elapsed / batch.calls;
  });
}

template <int N>
double saxpy(const Batch& batch) {
  return time_calls(batch, "cublasSaxpy_v2", [](auto routine, const auto& operands) {
    routine(N, &one, operands[0], 1, operands[1], 1);
  });
}

/// Two streams take turns at one vector. A turn is a wait, a cublasSetStream, a Saxpy and an event.
double two_streams(const Batch& batch) {
  Fixture& fixture = batch.fixture;
  const Fixture::Relay& relay = fixture.relay();
  const auto set_stream =
      reinterpret_cast<int (*)(void*, void*)>(fixture.routine("cublasSetStream_v2"));
  const auto axpy = reinterpret_cast<int (*)(void*, int, const float*, float*, int, float*, int)>(
      fixture.routine("cublasSaxpy_v2"));
  const auto record =
      reinterpret_cast<int (*)(void*, void*)>(fixture.runtime_function("cudaEventRecord"));
  const auto wait = reinterpret_cast<int (*)(void*, void*, unsigned)>(
      fixture.runtime_function("cudaStreamWaitEvent"));
  const auto finish =
      reinterpret_cast<int (*)()>(fixture.runtime_function("cudaDeviceSynchronize"));
  return fixture.on_every_thread([&](const ThreadContext& context) {
    const auto time_turns = [&](int turns) {
      const double start = fixture.now();
      for (int i = 0; i < turns; ++i) {
        void* stream = relay.streams.at(i % 2);
        check(wait(stream, relay.events.at(1 - i % 2), 0), "cudaStreamWaitEvent");
        check(set_stream(context.handle, stream), "cublasSetStream");
        check(axpy(context.handle, 256, &one, context.operands[0], 1, context.operands[1], 1),
              "cublasSaxpy");
        check(record(relay.events.at(i % 2), stream), "cudaEventRecord");
      }
      const double elapsed = fixture.now() - start;
      check(finish(), "cudaDeviceSynchronize");
      return elapsed / turns;
    };
    time_turns(batch.warm_up_calls());
    const double each = time_turns(batch.calls);
    check(set_stream(context.handle, context.stream),
          "cublasSetStream");  // others share the handle
    return each;
  });
}

template <int N>
double sgemm(const Batch& batch) {
  return time_calls(batch, "cublasSgemm_v2", [](auto routine, const auto& operands) {
    routine(0, 0, N, N, N, &one, operands[0], N, operands[1], N, &one, operands[2], N);
  });
}

/// No size, scalar or pointer is the same as in the call before, so no cache and no delta helps.
double varied_sgemm(const Batch& batch) {
  struct Product {
    int m, n, k;
    float alpha, beta;
    std::size_t a, b, c;
  };
  static const auto products = [] {
    std::mt19937 random(1);
    std::uniform_int_distribution size(1, 2048);
    std::normal_distribution<float> scalar;
    const auto offset = [&] { return random() % (large / 2); };
    std::array<Product, 1024> made{};
    for (Product& each : made) {
      each = {size(random),   size(random), size(random), scalar(random),
              scalar(random), offset(),     offset(),     offset()};
    }
    return made;
  }();
  std::size_t next = 0;
  return time_calls(batch, "cublasSgemm_v2", [&next](auto routine, const auto& operands) {
    const Product& p = products[next++ % products.size()];
    routine(0, 0, p.m, p.n, p.k, &p.alpha, operands[0] + p.a, p.m, operands[1] + p.b, p.k, &p.beta,
            operands[2] + p.c, p.m);
  });
}

template <int N>
double half_gemm(const Batch& batch) {
  return time_calls(batch, "cublasGemmEx", [](auto routine, const auto& operands) {
    routine(0, 0, N, N, N, &one, operands[0], half, N, operands[1], half, N, &zero, operands[2],
            half, N, in_single_precision, -1);
  });
}

/// A half-precision GEMM with a bias, as a framework's linear layer makes it.
template <std::int64_t N>
double lt_matmul(const Batch& batch) {
  constexpr std::int64_t epilogue = 7, bias_pointer = 8, with_bias = 4;
  const auto make = [&]<class... Words>(const char* name, Words... words) {
    check(reinterpret_cast<int (*)(Words...)>(batch.fixture.routine(name))(words...), name);
  };
  static void *product = nullptr, *layout = nullptr;
  if (product == nullptr) {
    make("cublasLtMatmulDescCreate", &product, std::int64_t{in_single_precision}, std::int64_t{0});
    make("cublasLtMatrixLayoutCreate", &layout, std::int64_t{half}, N, N, N);
    make("cublasLtMatmulDescSetAttribute", product, epilogue, &with_bias, sizeof(int));
  }
  batch.fixture.on_every_thread([&](const ThreadContext& context) {
    make("cublasLtMatmulDescSetAttribute", product, bias_pointer, context.operands.data(),
         sizeof(void*));
    return 0;
  });
  return time_calls(batch, "cublasLtMatmul", [](auto routine, const auto& operands) {
    routine(product, &one, operands[0], layout, operands[1], layout, &zero, operands[2], layout,
            operands[2], layout, nullptr, nullptr, std::size_t{0}, nullptr);
  });
}

/// The twelve calls with which a framework gets ready for one GEMM, and clears up after it.
double descriptor_calls(const Batch& batch) {
  constexpr std::int64_t transa = 3, transb = 4, size = 32, no = 0;
  const auto find = [&](const char* name) {
    return [function = batch.fixture.routine(name), name]<class... Words>(Words... words) {
      check(reinterpret_cast<int (*)(Words...)>(function)(words...), name);
    };
  };
  const auto set_math_mode = find("cublasSetMathMode"),
             set = find("cublasLtMatmulDescSetAttribute"),
             create = find("cublasLtMatmulDescCreate"), destroy = find("cublasLtMatmulDescDestroy"),
             create_layout = find("cublasLtMatrixLayoutCreate"),
             destroy_layout = find("cublasLtMatrixLayoutDestroy");
  void* handle = nullptr;
  batch.fixture.on_every_thread(
      [&](const ThreadContext& context) { return handle = context.handle, 0; });
  return time_calls(batch, "cublasSetStream_v2", [&](auto set_stream, const auto& /*operands*/) {
    set_stream(nullptr);
    set_math_mode(handle, no);
    void* product = nullptr;
    std::array<void*, 3> layouts{};
    create(&product, std::int64_t{in_single_precision}, no);
    for (const std::int64_t attribute : {transa, transb}) set(product, attribute, &no, sizeof(int));
    for (void*& layout : layouts) create_layout(&layout, std::int64_t{half}, size, size, size);
    for (void* layout : layouts) destroy_layout(layout);
    destroy(product);
  });
}

std::size_t cores() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  return static_cast<std::size_t>(CPU_COUNT(&allowed));
}

std::vector<std::string> shim(std::vector<std::string> flags) {
  flags.insert(flags.begin(), {SHIM_COMMAND, "run", "--quiet"});
  flags.emplace_back("--");
  return flags;
}

/// Slow configurations get fewer processes, fewer turns and smaller batches.
Configuration slow(const std::string& name, const std::vector<std::string>& launcher) {
  return {.name = name, .launcher = launcher, .most_processes = 1, .rarity = 4, .most_calls = 40};
}

/// NVIDIA's loggers are fastest when they write to standard output, which is a file here.
Configuration nvidia_loggers() {
  return {"nvidia-loggers",
          {"env", "CUBLAS_LOGINFO_DBG=1", "CUBLAS_LOGDEST_DBG=stdout", "CUBLASLT_LOG_LEVEL=5"},
          2};
}

}  // namespace

const std::vector<Workload>& workloads() {
  using enum Target;
  // clang-format off
  static const std::vector<Workload> table{
      // name                      target   function         calls turns
      {"idle/Saxpy-256",           idle,    saxpy<256>,       5000, 2},
      {"idle/Saxpy-all-cores",     idle,    saxpy<256>,       2000, 1, cores()},
      {"idle/Sgemm-32",            idle,    sgemm<32>,        5000, 2, 1, 1024,  false, true},
      {"idle/Sgemm-varied",        idle,    varied_sgemm,     2000, 1, 1, large, false, true},
      {"idle/LtMatmul-32",         idle,    lt_matmul<32>,    2000, 1, 1, 1024,  false, true},
      {"idle/descriptor-calls",    idle,    descriptor_calls,  500, 1, 1, 1024,  false, true},
      {"gpu/Saxpy-256",            gpu,     saxpy<256>,        200, 4},
      {"gpu/Saxpy-8-threads",      gpu,     saxpy<256>,         50, 1, 8},
      {"gpu/Saxpy-2-streams",      gpu,     two_streams,       100, 2},
      {"gpu/Sgemm-32",             gpu,     sgemm<32>,          60, 2},
      {"gpu/LtMatmul-32",          gpu,     lt_matmul<32>,      60, 2},
      {"gpu/HalfGemm-4096",        gpu,     half_gemm<4096>,     4, 1, 1, large, true},
      {"pytorch/MLP-step",         pytorch, nullptr,             2, 1},
      {"pytorch/GPT2-decoding",    pytorch, nullptr,             1, 1},
      {"pytorch/ResNet-inference", pytorch, nullptr,             3, 1},
      {"pytorch/BERT-step",        pytorch, nullptr,             1, 1},
      {"uploads/MLP-step",         pytorch, nullptr,             2, 1},
      {"uploads/GPT2-decoding",    pytorch, nullptr,             1, 1},
      {"uploads/ResNet-inference", pytorch, nullptr,             3, 1},
      {"uploads/BERT-step",        pytorch, nullptr,             1, 1},
  };
  // clang-format on
  return table;
}

std::vector<Configuration> configurations(const Workload& workload) {
  std::vector<Configuration> all{{"bare", {}}, {"default", shim({})}};
  if (workload.group() == "uploads") return all;
  all.insert(
      all.end(),
      {{.name = "trace", .launcher = shim({"--trace", output_word}), .calls_for_bytes = 500'000},
       {"check-deep", shim({"--check", "deep"}), 2},
       {.name = "log-file",
        .launcher = shim({"--log-file", output_word}),
        .most_processes = 2,
        .most_calls = 1000,
        .calls_for_bytes = 10'000},
       {"check-args", shim({"--check", "args"}), 1}});
  if (workload.target == Target::idle) {
    all.push_back({"check-off", shim({"--check", "off"})});
    return all;
  }
  all.insert(all.end(), {{"watch-off", shim({"--watch", "off"}), 1},
                         {"stacks", shim({"--trace", output_word, "--stacks"}), 1},
                         {"gpu-time", shim({"--trace", output_word, "--gpu-time"}), 1},
                         {"capture-hash", shim({"--trace", output_word, "--capture=hash"}), 1},
                         nvidia_loggers(),
                         slow("sanitizer", {"compute-sanitizer", "--log-file", "/dev/null"})});
  if (workload.target == Target::pytorch)
    all.push_back(slow("stream-sanitizer", {"env", "TORCH_CUDA_SANITIZER=1"}));
  return all;
}

}  // namespace bench

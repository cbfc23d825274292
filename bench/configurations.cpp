#include "configurations.hpp"

namespace bench {
namespace {

std::vector<std::string> shim(std::vector<std::string> flags) {
  flags.insert(flags.begin(), {SHIM_COMMAND, "run"});
  flags.emplace_back("--");
  return flags;
}

/// That is a file here, too. It gets each half of a line at once, with no buffer.
Configuration log_to_standard_error() {
  std::vector<std::string> launcher = shim({"--check", "off", "--log"});
  launcher.insert(launcher.begin(), {"sh", "-c", R"(exec "$@" 2>&1)", "sh"});
  return {"log-stderr", launcher, "check-off", 7, 100};
}

Configuration nvidia(const std::string& name, const std::vector<std::string>& launcher) {
  return {name, launcher, "bare", 20, 40, true};
}

/// To standard output, which is a file here: its fastest way.
Configuration nvidia_logger(Target target) {
  std::vector<std::string> launcher{"env", "CUBLAS_LOGINFO_DBG=1", "CUBLAS_LOGDEST_DBG=stdout"};
  if (target == Target::pytorch) launcher.emplace_back("CUBLASLT_LOG_LEVEL=5");
  return nvidia("nvidia-logger", launcher);
}

}  // namespace

std::vector<Configuration> configurations(const Workload& workload) {
  std::vector<Configuration> all{
      {.name = "bare", .launcher = {}, .rarity = 1},  // what this one "adds" is the noise
      {"check-off", shim({"--check", "off"})},
      {"check-args", shim({"--check", "args"})},
      {.name = "check-memory", .launcher = shim({}), .rarity = 2},
      {"check-deep", shim({"--check", "deep"})},
      {.name = "log-only",
       .launcher = shim({"--check", "off", "--log-file", output_word}),
       .builds_on = "check-off",
       .most_calls = 1000,
       .calls_for_bytes = 10'000},
      {.name = "trace-only",
       .launcher = shim({"--check", "off", "--trace", output_word}),
       .builds_on = "check-off",
       .calls_for_bytes = 500'000},
      {"trace", shim({"--trace", output_word}), "check-memory", 1},
  };
  if (workload.target == Target::idle) {
    all.push_back(log_to_standard_error());
    return all;
  }
  if (workload.target == Target::pytorch) {
    all.push_back({"trace-products", shim({"--trace", output_word, "--filter", "*gemm*,LtMatmul"}),
                   "check-memory", 2});
  }
  all.push_back({"gpu-time", shim({"--trace", output_word, "--gpu-time"}), "trace"});
  all.push_back(nvidia_logger(workload.target));
  all.push_back(nvidia("sanitizer", {"compute-sanitizer", "--log-file", "/dev/null"}));
  return all;
}

}  // namespace bench

// What the shim adds to a call: every workload in every configuration, in one interleaved run.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <deque>
#include <iostream>
#include <map>

#include "summary.hpp"
#include "worker.hpp"

namespace bench {
namespace {

struct Configuration {
  std::string name;
  std::vector<std::string> launcher;  // the words in front of the program
  bool slows_direct_calls = false;    // so it is held against the first configuration instead
};

std::vector<Configuration> configurations() {
  return {
      {"bare", {}},  // what this one "adds" is the noise
      {"check-off", {SHIM_COMMAND, "run", "--check", "off", "--"}},
      {"check-args", {SHIM_COMMAND, "run", "--check", "args", "--"}},
      {"check-memory", {SHIM_COMMAND, "run", "--"}},
      {"check-deep", {SHIM_COMMAND, "run", "--check", "deep", "--"}},
      {"sanitizer", {"compute-sanitizer", "--log-file", "/dev/null"}, true},
  };
}

/// A process's speed depends a little on where its memory happens to lie, so several take turns.
class Team {
 public:
  Timing time(const Configuration& configuration, const Workload& workload) {
    const std::size_t turn = turns_++ % size;
    if (turn == workers_.size()) workers_.emplace_back(configuration.launcher);
    return workers_[turn].time(workload);
  }

 private:
  static constexpr std::size_t size = 2;
  std::deque<Worker> workers_;
  std::size_t turns_ = 0;
};

void add_benchmark(const Workload& workload, const Configuration& configuration, Team& team) {
  const std::string name = workload.name + ('/' + configuration.name);
  auto one_batch = [&workload, configuration, &team](benchmark::State& state) {
    while (state.KeepRunningBatch(workload.calls)) {
      const Timing timing = team.time(configuration, workload);
      state.SetIterationTime(timing.through * 1e-9);
      if (!configuration.slows_direct_calls)
        state.counters["direct"] = timing.direct / workload.calls;
    }
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what is registered
  benchmark::RegisterBenchmark(name.c_str(), one_batch)
      ->Iterations(workload.calls)
      ->UseManualTime();
}

int measure(std::vector<std::string> arguments) {
  // Before the user's own flags, which therefore win.
  arguments.insert(arguments.begin() + 1,
                   {"--benchmark_repetitions=201", "--benchmark_enable_random_interleaving=true"});
  std::vector<char*> words;
  words.reserve(arguments.size());
  for (std::string& argument : arguments) words.push_back(argument.data());
  int count = static_cast<int>(words.size());
  benchmark::Initialize(&count, words.data());
  if (benchmark::ReportUnrecognizedArguments(count, words.data())) return 2;

  const char* path = std::getenv("PATH");
  setenv("PATH", (std::string(path != nullptr ? path : "/bin") + ":" TOOLKIT_PROGRAMS).c_str(), 1);

  const bool gpu = has_gpu();
  if (!gpu) std::cerr << "There is no GPU, so the workloads on real cuBLAS are left out.\n";
  std::map<std::pair<Target, std::string>, Team> teams;
  for (const Workload& workload : workloads()) {
    if (workload.target != Target::idle && !gpu) continue;
    for (const Configuration& configuration : configurations()) {
      // NVIDIA's tools have nothing to watch in the idle library, and take seconds on large
      // products.
      if (configuration.slows_direct_calls && workload.target != Target::gpu) continue;
      add_benchmark(workload, configuration, teams[{workload.target, configuration.name}]);
    }
  }
  Summary summary;
  return benchmark::RunSpecifiedBenchmarks(&summary) > 0 ? 0 : 1;
}

}  // namespace
}  // namespace bench

int main(int count, char** words) try {
  if (count != 2 || words[1] != bench::worker_flag) return bench::measure({words, words + count});
  bench::serve();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "call_cost: " << error.what() << '\n';
  return 1;
}

// What the shim adds to a call: every workload in every configuration, in one interleaved run.
#include <benchmark/benchmark.h>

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
};

/// The first is the one that the others are held against.
std::vector<Configuration> configurations() {
  return {
      {"bare", {}},
      {"bare-again", {}},  // what this one "adds" is the noise
      {"check-off", {SHIM_COMMAND, "run", "--check", "off", "--"}},
      {"check-args", {SHIM_COMMAND, "run", "--check", "args", "--"}},
      {"check-memory", {SHIM_COMMAND, "run", "--"}},
  };
}

/// A process's speed depends a little on where its memory happens to lie, so several take turns.
class Team {
 public:
  double time(const Configuration& configuration, const Workload& workload) {
    const std::size_t turn = turns_++ % size;
    if (turn == workers_.size()) workers_.emplace_back(configuration.launcher);
    return workers_[turn].time(workload);
  }

 private:
  static constexpr std::size_t size = 3;
  std::deque<Worker> workers_;
  std::size_t turns_ = 0;
};

void add_benchmark(const Workload& workload, const Configuration& configuration, Team& team) {
  const std::string name = workload.name + ('/' + configuration.name);
  auto one_batch = [&workload, configuration, &team](benchmark::State& state) {
    while (state.KeepRunningBatch(workload.calls))
      state.SetIterationTime(team.time(configuration, workload) * 1e-9);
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

  const bool gpu = has_gpu();
  if (!gpu) std::cerr << "There is no GPU, so the workloads on real cuBLAS are left out.\n";
  std::map<std::pair<Target, std::string>, Team> teams;
  for (const Workload& workload : workloads()) {
    if (workload.target == Target::gpu && !gpu) continue;
    for (const Configuration& configuration : configurations())
      add_benchmark(workload, configuration, teams[{workload.target, configuration.name}]);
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

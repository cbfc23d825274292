#include "team.hpp"

#include <iostream>

namespace bench {

Team::Team(const Configuration& configuration, const Workload& workload,
           const std::filesystem::path& folder)
    : name_(configuration.name + " on " + workload.name.substr(0, workload.name.find('/'))) {
  // A few nanoseconds depend on where a process's memory happens to lie. Only here would they show.
  const std::size_t size = workload.target == Target::idle ? 3 : 1;
  try {
    while (workers_.size() < size) {
      workers_.emplace_back(configuration, workload.target,
                            folder / (name_ + ' ' + std::to_string(workers_.size())));
    }
  } catch (const std::exception& error) {
    give_up(error);
  }
}

void Team::give_up(const std::exception& error) {
  std::cerr << "Giving up " << name_ << ": " << error.what() << '\n';
  workers_.clear();
}

void Team::warm_up(const Workload& workload, int calls) {
  for (const Worker& worker : workers_) worker.request(workload, calls);
  ++warm_ups_;
}

void Team::wait_until_warm(Deadline deadline) try {
  for (; warm_ups_ > 0; --warm_ups_) {
    for (const Worker& worker : workers_) std::ignore = worker.answer(deadline);
  }
} catch (const std::exception& error) {
  give_up(error);
}

std::optional<Turn> Team::take_turn(const Workload& workload, int calls) try {
  if (workers_.empty()) return std::nullopt;
  const Worker& worker = workers_[turns_[&workload]++ % workers_.size()];
  worker.request(workload, calls);
  return worker.answer(std::chrono::steady_clock::now() + std::chrono::seconds(10));
} catch (const std::exception& error) {
  give_up(error);
  return std::nullopt;
}

void Team::dismiss() const {
  for (const Worker& worker : workers_) worker.dismiss();
}

}  // namespace bench

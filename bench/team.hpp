// The workers of one configuration on one target.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "worker.hpp"

namespace bench {

/// If one fails, the team says so once, and has no more answers.
class Team {
 public:
  Team(const Configuration& configuration, const Workload& workload,
       const std::filesystem::path& folder);

  /// Has every worker take an untimed turn. It does not wait, so that teams get ready side by side.
  void warm_up(const Workload& workload, int calls);
  void wait_until_warm(Deadline deadline);

  std::optional<Turn> take_turn(const Workload& workload, int calls);
  void dismiss() const;

 private:
  void give_up(const std::exception& error);

  std::string name_;
  std::deque<Worker> workers_;
  int warm_ups_ = 0;
  std::map<const Workload*, std::size_t> turns_;
};

}  // namespace bench

// A process that times batches of calls on request. The shim, NVIDIA's logger and its sanitizer are
// all set up once for a whole process, so each configuration needs processes of its own.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "workloads.hpp"

namespace bench {

constexpr std::string_view worker_flag = "--worker";

class Worker {
 public:
  /// Starts this program again, behind the launcher's words.
  explicit Worker(std::vector<std::string> launcher);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// The nanoseconds that one batch takes. All of a worker's workloads must have the same target.
  [[nodiscard]] Timing time(const Workload& workload) const;

 private:
  std::string command_;
  pid_t process_ = 0;
  int socket_ = -1;
};

/// The worker's side: answers requests on standard input until it is closed.
void serve();

}  // namespace bench

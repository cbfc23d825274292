// Choosing a file for this process's trace without taking another's.
#pragma once

#include <cstdint>
#include <string>

namespace shim::trace {

/// A number that the processes of one command share, and no other command has.
std::uint64_t current_job();

struct Claim {
  std::string path;
  int descriptor = -1;  // of an empty file, locked for as long as it is open or mapped
  std::string problem;  // if there is no descriptor
};

/// Takes the file that the pattern names, unless a live process or an earlier one of this job has
/// it. Then the process id is added to the name.
Claim claim_file(const std::string& pattern, std::uint64_t job);

}  // namespace shim::trace

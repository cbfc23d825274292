// The ways of running a program that are compared.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "workloads.hpp"

namespace bench {

/// In a launcher, it stands for a file of the worker's own.
inline constexpr const char* output_word = "FILE";

struct Configuration {
  std::string name;
  std::vector<std::string> launcher;  // the words in front of the program
  std::string builds_on = {};         // the configuration that has all but its last feature
  int rarity = 4;                     // it gets one in so many of a workload's turns
  int most_calls = std::numeric_limits<int>::max();  // in a batch
  bool slows_direct_calls = false;                   // so it is held against `bare` instead
  int calls_for_bytes = 0;  // enough to hide the rounding of its file's size; 0 if it has no file
};

/// Those that apply to a workload. The first is `bare`.
std::vector<Configuration> configurations(const Workload& workload);

}  // namespace bench

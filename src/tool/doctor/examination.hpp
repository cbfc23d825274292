// What `doctor` prints: facts as it learns them, and then each problem with its remedy.
#pragma once

#include <string>
#include <vector>

#include "base/options.hpp"
#include "tool/doctor/installed.hpp"
#include "tool/output.hpp"

namespace shim::tool {

class Examination {
 public:
  /// Text from outside must be printable already.
  void fact(std::string_view label, const std::string& text);
  void problem(const std::string& what, const std::string& remedy);

  /// A problem, if a libcublas and the libcublasLt that it gets are of different versions.
  void compare(const LibraryFile& blas, const LibraryFile& lt);

  /// Prints the problems, and returns the exit status.
  int conclude();

 private:
  Output output_{Output::OnClosedPipe::go_on};
  std::vector<std::string> problems_;
};

/// The driver, the GPUs, the libraries, and one real call.
void examine_machine(const Options& options, Examination& examination);

/// Runs a program to see whether the shim reaches it.
void examine_program(const std::vector<std::string>& program, const Options& options,
                     Examination& examination);

}  // namespace shim::tool

// Symbolisation: turns return addresses into function names and source lines.
// These functions call dladdr, so never call them under the ColdLock.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "stacks/stack_table.hpp"

namespace shim {

struct Frame {
  std::string function;  // empty if unknown
  std::string file;      // empty with no debug information
  int line = 0;
  std::string module;
  std::uintptr_t offset = 0;  // in the module, as addr2line wants it
  bool is_python = false;

  /// "solve_step (solver.c:88)", or as much of that as is known. A long name is shortened.
  [[nodiscard]] std::string text() const;
};

/// Demangles a symbol of C++ or Rust, and leaves out its parameter list, which can run to pages.
std::string readable_name(const char* symbol);

/// Shortens a long C++ name by dropping its template arguments and then, if need be, its start.
std::string shortened(const std::string& function);

/// Returns the module, offset and exported symbol of a return address. It reads no debug
/// information.
Frame module_frame_at(const void* return_address);

/// The frames at a return address: several, innermost first, where functions were inlined.
std::vector<Frame> frames_at(const void* return_address);

/// Returns the source location of an earlier call as text, for a finding that refers to it.
inline std::string place_of(const void* return_address) {
  return frames_at(return_address).front().text();
}

/// The frames of a stack, innermost first, out to main. Python's come after the native ones.
std::vector<Frame> frames_in(StackId id);

}  // namespace shim

// Arithmetic of the shim's own, on a program's thread.
#pragma once

#include <cfenv>

namespace shim {

/// The program may flush subnormal numbers, round upwards or trap, and its flags are its own.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&programs_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&programs_); }

 private:
  std::fenv_t programs_{};
};

}  // namespace shim

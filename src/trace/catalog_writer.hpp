// The part of a trace that explains the rest. Each entry is written once, before its first use.
#pragma once

#include <bitset>

#include "trace/lane.hpp"

namespace shim::trace {

class CatalogWriter {
 public:
  explicit CatalogWriter(File& file) : lane_(file, BlockKind::catalog, 0) {}

  void set_property(const std::string& name, const std::string& value);

  /// Explains a routine and its caller, and returns whether that was news. What is known takes no
  /// lock. Never call it under the ColdLock.
  bool introduce(const Routine& routine, const void* caller);

  void seal();

 private:
  void explain(const Routine& routine);
  void explain(Enumeration enumeration);

  /// A cache of `callers_` and `routines_` together.
  std::array<std::atomic<std::uint64_t>, 4096> introduced_{};
  // Under the ColdLock
  Lane lane_;
  std::set<const void*> callers_;
  std::bitset<routine_count> routines_;
  std::set<Enumeration> enumerations_;
};

}  // namespace shim::trace

// The one lock for rare work, such as starting up and reporting.
#pragma once

namespace shim {

/// Recursive, and held across fork, so that a child never inherits half-done work.
/// Do not call the dynamic loader while holding it: a constructor that calls cuBLAS holds the
/// loader's lock first.
class ColdLock {
 public:
  ColdLock();
  ~ColdLock();
  ColdLock(const ColdLock&) = delete;
  ColdLock& operator=(const ColdLock&) = delete;
};

}  // namespace shim

// The kernel that scans. It is in PTX, so that the build needs no CUDA compiler.
#pragma once

#include <string>

#include "cuda/scan.hpp"

namespace shim::scan_kernel {

inline constexpr unsigned threads = 512, most_regions = 6, answers = 65536;

/// What one row of the grid works on. The kernel's one argument is `most_regions` of these.
struct Job {
  /// Chooses how to spread a region over threads.
  static Job of(const Region& region);

  Region region;
  std::int64_t width;               // the bytes that a thread takes at a time: 16, or one part
  std::int64_t blocks;              // a power of two
  std::int64_t lane_bits;           // 2 to this power threads share a column
  std::int64_t shift, keep, scale;  // these make a float of a part's bits
  std::uint64_t exponents, increments, signs;  // of all the parts in a word
  std::uint64_t totals;  // a ScanAnswer of zeros on the device, which is left so
  std::uint64_t answer;  // a ScanAnswer on the host
};

/// The module has the kernel `scan`, and room for the totals in `totals_of_all`.
std::string source();

}  // namespace shim::scan_kernel

// What some calls add up to.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shim::tool::summary {

struct Tally {
  std::uint64_t calls = 0, host_ns = 0;
  double operations = 0, bytes = 0;

  /// Of the calls whose running time is known. Only these give a rate.
  std::uint64_t timed_calls = 0, timed_ns = 0;
  double timed_operations = 0, timed_bytes = 0;

  /// Of the calls in which cuBLAS was starting up. Their time is in no other field.
  std::uint64_t startup_calls = 0, startup_ns = 0;

  Tally& operator+=(const Tally& more) {
    calls += more.calls;
    host_ns += more.host_ns;
    operations += more.operations;
    bytes += more.bytes;
    timed_calls += more.timed_calls;
    timed_ns += more.timed_ns;
    timed_operations += more.timed_operations;
    timed_bytes += more.timed_bytes;
    startup_calls += more.startup_calls;
    startup_ns += more.startup_ns;
    return *this;
  }
};

/// Where to find one call.
struct Occurrence {
  std::size_t trace = 0, site = 0;  // indexes into Report::traces and Report::frames
  std::uint64_t seq = 0;
  std::int64_t thread = 0;
};

}  // namespace shim::tool::summary

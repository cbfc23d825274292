// A call in a few hashes: enough to line it up with another, and to tell whether the two need a
// closer look.
#pragma once

#include "base/scatter.hpp"
#include "tool/diff/fields.hpp"

namespace shim::tool::diff {

/// Housekeeping is left out, as long as it works and all that it sets is recorded with each call.
bool is_compared(const RecordedCall& call);

/// Whether a capture saw all the memory that the call depends on.
bool is_wholly_captured(const RecordedCall& call);

struct FieldHashes {
  std::uint64_t arguments, modes, status;
};

FieldHashes hash_fields(const RecordedCall& call);

struct Sketch {
  std::uint64_t record;  // all but the data
  std::uint64_t data;    // what a capture saw; 0 if nothing
  // No verdict rests on these, so short hashes do.
  std::uint32_t numbers;    // its status, and its scalars and results on the host
  std::uint32_t arguments;  // with the scalars
  std::uint32_t inputs, shape;
  std::uint32_t thread;
  float host_time, gpu_time;  // in nanoseconds; negative if not known
  std::uint16_t routine;
  bool lacks_data;  // it works on memory that was not all captured
  bool in_graph;

  // These two hold as far as both traces tell.
  [[nodiscard]] bool has_data_of(const Sketch& other) const {
    return data == other.data || data == 0 || other.data == 0;
  }
  [[nodiscard]] bool is_same_as(const Sketch& other) const {
    return record == other.record && has_data_of(other);
  }
};

Sketch sketch_of(const RecordedCall& call);

}  // namespace shim::tool::diff

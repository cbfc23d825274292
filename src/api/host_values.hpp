// What a call's host pointers held: scalars, results, texts and the arrays of a grouped call.
#pragma once

#include <string>

#include "api/call.hpp"

namespace shim {

/// Which of a call's scalars are in host memory.
struct ScalarSides {
  bool alpha = true;  // and every other scalar but beta
  bool beta = true;

  [[nodiscard]] bool on_host(Role role) const { return role == Role::beta ? beta : alpha; }
};

/// The sides for a call made with a handle in this mode. Only the `_v2` API has such a mode.
ScalarSides scalar_sides(const Call& call, PointerMode mode);

class HostValues {
 public:
  // The buffers are left uncleared, for speed.
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init,modernize-use-equals-default)
  HostValues() {}

  /// Copies what the routine is about to read. A pointer that cannot be read is left out.
  void read_inputs(const Call& call, ScalarSides sides);

  /// Copies what the routine wrote, if it succeeded.
  void read_outputs(const Call& call, ScalarSides sides);

  /// A bit for each position that has a value.
  [[nodiscard]] std::uint32_t positions() const { return present_; }
  [[nodiscard]] bool has(std::size_t position) const { return (present_ >> position & 1U) != 0; }
  [[nodiscard]] std::string_view at(std::size_t position) const;
  void set(std::size_t position, std::string_view bytes);

 private:
  struct Extent {
    std::uint32_t offset, size;
  };
  void copy(std::size_t position, const void* from, std::size_t size);

  std::uint32_t present_ = 0;
  std::uint32_t used_ = 0;
  std::array<Extent, max_params> extents_;
  std::array<char, 128> inline_;
  std::string overflow_;  // continues the offsets of inline_
};

/// The bytes in one value of an output or an array parameter.
constexpr int bytes_of(Width width) { return width == Width::int32 ? 4 : 8; }

}  // namespace shim

// A stand-in for cuBLAS with every symbol, which notes what arrives and returns what it is told to.
#include <cerrno>

#include "api/signature.hpp"

/// forward_everything.py has the same layout.
struct Record {
  std::int32_t wanted_row;  // calls to other routines are the shim's own questions
  std::int32_t arrivals;
  std::int32_t errno_seen, errno_to_leave;
  std::array<char, 16> result;
  std::array<std::array<char, 16>, shim::max_params> arguments;
};

[[gnu::visibility("default")]] Record record;

namespace {

template <class Result, class... Params>
Result arrive(shim::RoutineId id, Params... params) {
  shim::Call::Value result{};
  if (static_cast<std::int32_t>(id) == record.wanted_row) {
    ++record.arrivals;
    record.errno_seen = std::exchange(errno, record.errno_to_leave);
    [[maybe_unused]] auto* slot = record.arguments.data();
    (std::memcpy(slot++, &params, sizeof params), ...);
    std::memcpy(&result, &record.result, sizeof result);
  }
  if constexpr (!std::is_void_v<Result>) return shim::value_in<Result>(result);
}

}  // namespace

#include "../harness/every_export.inc"

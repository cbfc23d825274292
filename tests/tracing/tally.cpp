// For traces of traced.c's killed_after, which are too many for the Python reader. It prints a line
// for each: the count of calls, kept or dropped, and for each thread the first alpha, the last
// that returned, and the calls in flight. It fails at a hole in a thread's calls, and at any
// damage.
#include <cstdio>

#include "trace/reader.hpp"

namespace {

using namespace shim;

struct Thread {
  long first = 0, returned = 0, in_flight = 0;
};

bool tally(const char* path) {
  trace::Reader reader(path);
  std::array<Thread, 4> threads;
  std::uint64_t kept = 0;
  while (const trace::RecordedCall* call = reader.next()) {
    ++kept;
    Thread& thread = threads.at(-call->call[Role::n]);
    const auto alpha = static_cast<long>(*call->with_host_values().address<float>(Role::alpha));
    // Old blocks may have been given up out of turn, by threads that were killed as they took them.
    const bool may_be_gap =
        reader.has_flag(trace::FileHeader::limited) && alpha > thread.returned + 1;
    if (thread.first == 0 || may_be_gap) thread = {alpha, alpha - 1};
    if (alpha != thread.returned + 1 || thread.in_flight != 0) return false;
    ++(call->returned() ? thread.returned : thread.in_flight);
  }
  std::printf("%ld ", static_cast<long>(kept + reader.dropped_calls()));
  for (const Thread& each : threads)
    std::printf("%ld %ld %ld ", each.first, each.returned, each.in_flight);
  std::puts("");
  for (const std::string& problem : reader.problems())
    std::fprintf(stderr, "%s\n", problem.c_str());
  return reader.problems().empty();
}

}  // namespace

int main(int argc, char** argv) {
  for (const char* path : std::span(argv + 1, argv + argc)) {
    if (tally(path)) continue;
    std::fprintf(stderr, "%s is not whole\n", path);
    return 1;
  }
}

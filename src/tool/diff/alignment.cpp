#include "tool/diff/alignment.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace shim::tool::diff {
namespace {

using List = std::vector<Index>;

List all_up_to(std::size_t count) {
  List all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Joins the nth item of A that has a key to the nth of B, and takes both off their lists.
/// `key(is_b, item)` is a hash.
void join_by_key(List& a, List& b, auto key, auto join) {
  if (a.empty() || b.empty()) return;
  const auto sorted = [&](const List& items, bool is_b, const List& others) {
    // Often few keys are on both sides, and only those are worth sorting.
    std::vector<bool> may_meet(std::bit_ceil(16 * others.size()));
    const auto bit = [&](std::uint64_t of) {
      return may_meet[mixed(0, of) & (may_meet.size() - 1)];
    };
    for (const Index other : others) bit(key(!is_b, other)) = true;
    std::vector<std::pair<std::uint64_t, Index>> keyed;
    keyed.reserve(items.size());
    for (Index at = 0; at < items.size(); ++at) {
      if (const std::uint64_t own = key(is_b, items[at]); bit(own)) keyed.emplace_back(own, at);
    }
    std::sort(keyed.begin(), keyed.end());
    return keyed;
  };
  const auto keyed_a = sorted(a, false, b);
  const auto keyed_b = sorted(b, true, a);
  auto other = keyed_b.begin();
  for (const auto& [wanted, at] : keyed_a) {
    while (other != keyed_b.end() && other->first < wanted) ++other;
    if (other == keyed_b.end() || other->first != wanted) continue;
    join(std::exchange(a[at], no_call), std::exchange(b[other->second], no_call));
    ++other;
  }
  std::erase(a, no_call);
  std::erase(b, no_call);
}

struct Thread {
  /// From the surest sign that two threads do the same job, down to none.
  enum Sign : std::uint8_t {
    all_data,
    all_records_and_first_inputs,
    first_inputs,
    all_records,
    all_shapes,
    first_shape,
    order,
    sign_count
  };

  List calls;
  std::array<std::uint64_t, sign_count> signs{};

  void add(Index index, const Sketch& call) {
    if (calls.empty()) signs[first_shape] = call.shape;
    if (signs[first_inputs] == 0) signs[first_inputs] = call.inputs;
    signs[all_data] = mixed(signs[all_data], call.record + call.data);
    signs[all_records] = mixed(signs[all_records], call.record);
    signs[all_shapes] = mixed(signs[all_shapes], call.shape);
    calls.push_back(index);
  }

  /// Where there is no data, it tells no thread from another.
  void finish(bool both_have_data) {
    if (!both_have_data) signs[all_data] = signs[all_records];
    if (!both_have_data || signs[first_inputs] == 0) signs[first_inputs] = signs[all_records];
    signs[all_records_and_first_inputs] = mixed(0, signs[all_records]) + signs[first_inputs];
  }
};

std::vector<Thread> threads_of(std::span<const Sketch> calls, bool both_have_data) {
  std::vector<Thread> threads;
  std::unordered_map<std::uint32_t, std::size_t> places;
  for (Index index = 0; index < calls.size(); ++index) {
    const auto [place, is_new] = places.try_emplace(calls[index].thread, threads.size());
    if (is_new) threads.emplace_back();
    threads[place->second].add(index, calls[index]);
  }
  for (Thread& thread : threads) thread.finish(both_have_data);
  return threads;
}

/// By the number of a thread in A, that of the one in B that does its job.
using Mates = std::unordered_map<std::uint32_t, std::uint32_t>;

Mates join_thread_by_thread(Pairing& pairing, const std::vector<Thread>& a,
                            const std::vector<Thread>& b) {
  Mates mates;
  List single_a = all_up_to(a.size());
  List single_b = all_up_to(b.size());
  for (std::size_t sign = 0; sign < Thread::sign_count; ++sign) {
    join_by_key(
        single_a, single_b, [&](bool is_b, Index at) { return (is_b ? b : a)[at].signs.at(sign); },
        [&](Index in_a, Index in_b) {
          pairing.join_in_order(a[in_a].calls, b[in_b].calls);
          mates[pairing.a[a[in_a].calls[0]].thread] = pairing.b[b[in_b].calls[0]].thread;
        });
  }
  return mates;
}

/// A call with no partner counts most, and one whose partner is the same counts nothing.
std::uint64_t misfit_of(const Pairing& pairing) {
  std::uint64_t misfit = 3 * (pairing.a.size() + pairing.b.size());
  for (Index in_a = 0; in_a < pairing.a.size(); ++in_a) {
    const Index in_b = pairing.partner_of_a[in_a];
    if (in_b == no_call) continue;
    const Sketch &a = pairing.a[in_a], &b = pairing.b[in_b];
    misfit -= a.is_same_as(b) ? 6 : a.arguments == b.arguments ? 5 : 3;
  }
  return misfit;
}

/// A pool of threads deals its tasks out anew in each run. So calls that found no equal on their
/// own thread look for one on the others. If all that do stay among mates, it was only their order
/// that changed, and that remains a difference.
void join_across_threads(Pairing& pairing, const Mates& mates, bool both_have_data) {
  List a = all_up_to(pairing.a.size());
  List b = all_up_to(pairing.b.size());
  std::erase_if(a, [&](Index at) { return pairing.has_same_partner(at); });
  std::erase_if(b, [&](Index at) { return pairing.has_same_partner(pairing.partner_of_b[at]); });

  std::vector<std::pair<Index, Index>> found;
  bool any_moved = false;
  const auto look = [&](auto key) {
    join_by_key(
        a, b, [&](bool is_b, Index at) { return key((is_b ? pairing.b : pairing.a)[at]); },
        [&](Index in_a, Index in_b) {
          const auto mate = mates.find(pairing.a[in_a].thread);
          if (mate == mates.end() || mate->second != pairing.b[in_b].thread) any_moved = true;
          found.emplace_back(in_a, in_b);
        });
  };
  look([&](const Sketch& call) { return call.record + (both_have_data ? call.data : 0); });
  if (both_have_data) {
    // Calls with no captured inputs have nothing in common, so each gets a key of its own.
    look([](const Sketch& call) {
      return call.inputs == 0 ? reinterpret_cast<std::uint64_t>(&call)
                              : std::uint64_t{call.arguments} << 32U | call.inputs;
    });
  }
  if (!any_moved) return;
  pairing.moved = found.size();
  for (const auto& [in_a, in_b] : found) pairing.join(in_a, in_b);
  std::erase_if(a, [&](Index at) { return pairing.partner_of_a[at] != no_call; });
  std::erase_if(b, [&](Index at) { return pairing.partner_of_b[at] != no_call; });
  pairing.join_in_order(a, b);
}

bool is_captured(const Outline& outline) { return outline.has_data || outline.has_checksums; }

}  // namespace

Pairing line_up(const Outline& a, const Outline& b) {
  const bool both_have_data = is_captured(a) && is_captured(b);
  Pairing pairing(a.calls, b.calls);
  Mates mates;
  std::array<std::size_t, 2> threads{};
  {
    const std::vector<Thread> of_a = threads_of(a.calls, both_have_data);
    const std::vector<Thread> of_b = threads_of(b.calls, both_have_data);
    mates = join_thread_by_thread(pairing, of_a, of_b);
    threads = {of_a.size(), of_b.size()};
  }
  if (std::max(threads[0], threads[1]) <= 1) return pairing;
  if (threads[0] != threads[1]) {  // such as a replay, which does the work of all on one
    Pairing in_time(a.calls, b.calls);
    in_time.join_in_order(all_up_to(a.calls.size()), all_up_to(b.calls.size()));
    if (misfit_of(in_time) < misfit_of(pairing)) pairing = std::move(in_time);
    mates.clear();
  }
  join_across_threads(pairing, mates, both_have_data);
  return pairing;
}

}  // namespace shim::tool::diff

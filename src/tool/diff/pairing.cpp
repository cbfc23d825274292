#include "tool/diff/pairing.hpp"

#include <cmath>

#include "tool/diff/edit_path.hpp"

namespace shim::tool::diff {
namespace {

using Indices = std::span<const Index>;

enum class Likeness : std::uint8_t { same, arguments, shape, routine };

template <Likeness How>
bool are_alike(const Sketch& a, const Sketch& b) {
  if (a.routine != b.routine) return false;
  switch (How) {
    case Likeness::same: return a.is_same_as(b);
    case Likeness::arguments: return a.arguments == b.arguments;
    case Likeness::shape: return a.shape == b.shape;
    default: return true;
  }
}

/// Pairs the calls that are alike in one way, and leaves those between to the next looser way.
template <Likeness How>
class Aligner {
 public:
  Aligner(Pairing& pairing, Indices a, Indices b) : pairing_(pairing), a_(a), b_(b) {}

  void run() {
    trim();
    // A search for n edits takes n * n steps, so the first alone may go far.
    const auto size = static_cast<double>(a_.size() + b_.size());
    const auto total = static_cast<double>(pairing_.a.size() + pairing_.b.size());
    const double steps = size * (steps_for_each_call + spare_steps / std::max(total, 1.0));
    std::int64_t edits = std::clamp<std::int64_t>(std::llround(std::sqrt(steps)), near, far);
    while (!a_.empty() && !b_.empty() && search(edits, std::llround(steps) + near * near))
      edits = near;
    leave(a_.size(), b_.size());
  }

 private:
  static constexpr double steps_for_each_call = 8, spare_steps = 2e6;
  static constexpr std::int64_t near = 16, far = 1000;
  static constexpr bool is_loosest = How == Likeness::routine;

  [[nodiscard]] bool alike(Index a, Index b) const {
    return are_alike<How>(pairing_.a[a], pairing_.b[b]);
  }

  void take(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) pairing_.join(a_[i], b_[i]);
    a_ = a_.subspan(count);
    b_ = b_.subspan(count);
  }

  void leave(std::size_t of_a, std::size_t of_b) {
    if constexpr (!is_loosest) {
      constexpr auto looser = static_cast<Likeness>(static_cast<int>(How) + 1);
      if (of_a != 0 && of_b != 0) Aligner<looser>(pairing_, a_.first(of_a), b_.first(of_b)).run();
    }
    a_ = a_.subspan(of_a);
    b_ = b_.subspan(of_b);
  }

  void trim() {
    while (!a_.empty() && !b_.empty() && alike(a_.front(), b_.front())) take(1);
    while (!a_.empty() && !b_.empty() && alike(a_.back(), b_.back())) {
      pairing_.join(a_.back(), b_.back());
      a_ = a_.first(a_.size() - 1);
      b_ = b_.first(b_.size() - 1);
    }
  }

  /// Whether it is worth going on.
  bool search(std::int64_t most_edits, std::int64_t most_steps) {
    const auto equal = [this](std::int64_t a, std::int64_t b) { return alike(a_[a], b_[b]); };
    const EditPath path =
        EditSearch(std::ssize(a_), std::ssize(b_), equal).run(most_edits, most_steps);
    Match last{0, 0, 0};
    std::int64_t matched = 0;
    for (const Match& match : path.matches) {
      leave(match.a - last.a - last.length, match.b - last.b - last.length);
      take(match.length);
      matched += match.length;
      last = match;
    }
    if (path.is_whole) return false;
    if (!is_loosest) return 2 * matched >= path.edits;
    if (matched == 0)
      leave(std::min<std::size_t>(near, a_.size()), std::min<std::size_t>(near, b_.size()));
    return true;
  }

  Pairing& pairing_;
  Indices a_, b_;  // what is left
};

}  // namespace

void Pairing::join(Index in_a, Index in_b) {
  if (partner_of_a[in_a] != no_call) partner_of_b[partner_of_a[in_a]] = no_call;
  if (partner_of_b[in_b] != no_call) partner_of_a[partner_of_b[in_b]] = no_call;
  partner_of_a[in_a] = in_b;
  partner_of_b[in_b] = in_a;
}

void Pairing::join_in_order(Indices in_a, Indices in_b) {
  Aligner<Likeness::same>(*this, in_a, in_b).run();
}

}  // namespace shim::tool::diff

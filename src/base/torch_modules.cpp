#include "base/torch_modules.hpp"

#include <algorithm>
#include <optional>

#include "base/hash.hpp"
#include "base/scatter.hpp"

namespace shim {
namespace {

using Object = CPython::Object;
using Steps = std::vector<ModulePath::Step>;

/// Returns the position of `_modules` among an object's attributes, or -1 if it is no module.
std::int64_t position_of_children(const CPython& python, Object module) {
  static constexpr std::int64_t most_attributes = 64;  // Module.__init__ sets it early
  const Object attributes = python.attributes_of(module);
  for (std::int64_t next = 0; next < most_attributes;) {
    const std::int64_t position = next;
    const CPython::Item item = python.next_item(attributes, next);
    if (item.key == nullptr) break;
    if (python.text_of(item.key) == "_modules") return position;
  }
  return -1;
}

CPython::Item take_step(const CPython& python, Object module, ModulePath::Step step) {
  const Object children = python.next_item(python.attributes_of(module), step.children).value;
  return python.next_item(children, step.child);
}

/// Searches breadth first, since only containers such as a ModuleList lie between two callers.
std::optional<Steps> find_steps(const CPython& python, Object from, Object to) {
  constexpr std::size_t most_modules = 50'000;
  struct Visit {
    Object module;
    std::size_t parent;
    ModulePath::Step step;
  };
  std::vector<Visit> visits{{from, 0, {}}};
  for (std::size_t at = 0; at < visits.size() && visits.back().module != to; ++at) {
    const std::int64_t position = position_of_children(python, visits[at].module);
    if (position < 0) continue;
    std::int64_t next = position;
    const Object children = python.next_item(python.attributes_of(visits[at].module), next).value;
    for (next = 0; visits.back().module != to && visits.size() < most_modules;) {
      const ModulePath::Step step{position, next};
      const Object child = python.next_item(children, next).value;
      if (child == nullptr) break;
      visits.push_back({child, at, step});
    }
  }
  if (visits.back().module != to) return std::nullopt;
  Steps steps;
  for (std::size_t at = visits.size() - 1; at != 0; at = visits[at].parent)
    steps.insert(steps.begin(), visits[at].step);
  return steps;
}

}  // namespace

std::vector<std::uint16_t> module_frames(const CPython& python,
                                         std::span<const CPython::LiveFrame> frames) {
  std::vector<std::uint16_t> places;
  Object last = nullptr;
  for (std::size_t at = 0; at < frames.size(); ++at) {
    const Object self = python.first_argument(frames[at]);
    if (self == nullptr) continue;
    const PythonFrame frame = python.describe(frames[at]);
    const bool is_call =
        frame.function.ends_with("_call_impl") && frame.file.ends_with("nn/modules/module.py");
    const bool may_count = !places.empty() || frame.function.ends_with("forward");
    if (is_call ? self == last : !may_count || position_of_children(python, self) < 0) continue;
    places.push_back(static_cast<std::uint16_t>(at));
    last = self;
  }
  return places;
}

ModulePath::ModulePath(const CPython& python, std::span<const Object> callers)
    : root_(callers.size() - 1) {
  for (std::size_t at = root_; at-- > 0;) {
    if (const auto more = find_steps(python, callers[at + 1], callers[at])) {
      steps_.insert(steps_.end(), more->begin(), more->end());
      continue;
    }
    // A module may call one that belongs to another part of the model, or to none.
    const auto whole = find_steps(python, callers[root_], callers[at]);
    steps_ = whole.value_or(Steps());
    if (!whole) root_ = at;
  }
  Object module = callers[root_];
  if (steps_.empty()) name = CPython::class_name(module);
  for (const Step& step : steps_) {
    const CPython::Item child = take_step(python, module, step);
    name += (name.empty() ? "" : ".") + python.text_of(child.key);
    module = child.value;
  }
}

[[gnu::hot]] std::uint64_t ModulePath::follow(const CPython& python,
                                              std::span<const Object> callers) const {
  Object module = callers[root_];
  std::uint64_t hash = steps_.empty() ? checksum(CPython::class_name(module)) : 0;
  for (const Step& step : steps_) {
    const CPython::Item child = take_step(python, module, step);
    if (child.key == nullptr) return 0;
    hash = mixed(hash, CPython::hash_of_key(child.key));
    module = child.value;
  }
  return module == callers.front() ? hash | 1U : 0;
}

}  // namespace shim

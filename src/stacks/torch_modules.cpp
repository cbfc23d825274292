#include "stacks/torch_modules.hpp"

#include <algorithm>
#include <atomic>
#include <optional>

#include "base/hash.hpp"

namespace shim {
namespace {

using Object = CPython::Object;
using Reference = ObjectReader::Reference;

/// One step from a module to a child.
struct Step {
  std::vector<Reference> to_children;  // the pointers that lead to its `_modules` table
  ObjectReader::Item child;
};
using Steps = std::vector<Step>;

Object value_of(const ObjectReader::Item& item) { return item.value.object; }

class ModuleTree {
 public:
  explicit ModuleTree(const CPython& python) : reader(python) {}

  /// Returns the pointers that lead from an object to its `_modules` dict, which comes last. There
  /// are none if the object is not a module.
  std::vector<Reference> way_to_children(Object module) {
    constexpr std::int64_t most_attributes = 64;  // Module.__init__ sets it early
    const Reference attributes = reader.attributes_of(module);
    const ObjectReader::Dict dict = reader.items_of(attributes.object, most_attributes);
    // The key is nearly always the same interned str, which saves reading every key's text.
    auto found = std::ranges::find_if(
        dict.items, [&](const auto& each) { return each.key.object == children_key_; });
    if (found == dict.items.end()) {
      found = std::ranges::find_if(dict.items, [&](const auto& each) {
        return reader.text_of(each.key.object) == "_modules";
      });
    }
    if (found == dict.items.end()) return {};
    children_key_ = found->key.object;
    return {attributes, dict.keys, dict.values, found->value};
  }

  /// Returns all the items of a `_modules` dict, or just a few of them that include `wanted`.
  /// Reading a long ModuleList for each of its members would take quadratic time. They are nearly
  /// always called in order, so this first looks where the last search in a long list ended.
  ObjectReader::Dict children_in(Object dict, Object wanted) {
    constexpr std::int64_t few = 64, most = 1 << 16;
    static constinit std::atomic<std::int64_t> last_place = 0;
    ObjectReader::Dict children;
    for (const auto& [first, count] : {std::pair{last_place.load(), few}, {0, most}}) {
      children = reader.items_of(dict, count, first);
      const auto found = std::ranges::find(children.items, wanted, value_of);
      if (found == children.items.end()) continue;
      if (const std::int64_t place = first + (found - children.items.begin()); place >= few / 2)
        last_place = place;
      break;
    }
    return children;
  }

  /// Searches breadth first, since only containers such as a ModuleList lie between two callers.
  std::optional<Steps> find_steps(Object from, Object to) {
    constexpr std::size_t most_visited = 4096;
    struct Visit {
      Object module;
      std::size_t parent;
      Step step;
    };
    std::vector<Visit> visits{{from, 0, {}}};
    for (std::size_t at = 0; at < visits.size(); ++at) {
      std::vector<Reference> way = way_to_children(visits[at].module);
      if (way.empty()) continue;
      const ObjectReader::Dict children = children_in(way.back().object, to);
      way.push_back(children.keys);
      const auto found = std::ranges::find(children.items, to, value_of);
      if (found != children.items.end()) {
        Steps steps{{way, *found}};
        for (; at != 0; at = visits[at].parent) steps.insert(steps.begin(), visits[at].step);
        return steps;
      }
      for (const ObjectReader::Item& child : children.items) {
        if (visits.size() < most_visited) visits.push_back({child.value.object, at, {way, child}});
      }
    }
    return std::nullopt;
  }

  ObjectReader reader;

 private:
  Object children_key_ = nullptr;
};

}  // namespace

std::vector<ModuleFrame> module_frames(const CPython& python,
                                       std::span<const CPython::LiveFrame> frames) {
  ModuleTree tree(python);
  std::vector<ModuleFrame> found;
  Object last = nullptr;
  for (std::size_t at = 0; at < frames.size(); ++at) {
    if (!python.has_arguments(frames[at])) continue;
    const PythonFrame frame = python.describe(frames[at]);
    const bool is_call =
        frame.function.ends_with("_call_impl") && frame.file.ends_with("nn/modules/module.py");
    if (!is_call && found.empty() && !frame.function.ends_with("forward")) continue;
    const bool is_in_cell =
        ObjectReader::type_of(python.first_argument(frames[at], false)).object ==
        python.cell_type();
    const Object self = python.first_argument(frames[at], is_in_cell);
    if (self == nullptr || (is_call ? self == last : tree.way_to_children(self).empty())) continue;
    found.push_back({static_cast<std::uint16_t>(at), is_in_cell});
    last = self;
  }
  return found;
}

ModuleName::ModuleName(const CPython& python, std::span<const Object> callers) {
  ModuleTree tree(python);
  std::size_t root = callers.size() - 1;
  Steps steps;
  for (std::size_t at = root; at-- > 0;) {
    if (const auto more = tree.find_steps(callers[at + 1], callers[at])) {
      steps.insert(steps.end(), more->begin(), more->end());
      continue;
    }
    // A module may call one that belongs to another part of the model, or to none.
    const auto whole = root == at + 1 ? std::nullopt : tree.find_steps(callers[root], callers[at]);
    steps = whole.value_or(Steps());
    if (!whole) root = at;
  }
  if (steps.empty()) text = ObjectReader::class_name(callers[root], evidence);
  for (Step& step : steps) {
    step.to_children.insert(step.to_children.end(), {step.child.key, step.child.value});
    for (const Reference& each : step.to_children) evidence.add(each.slot, each.object);
    text += (text.empty() ? "" : ".") + tree.reader.text_of(step.child.key.object, &evidence);
  }
  hash = checksum(text);
}

}  // namespace shim

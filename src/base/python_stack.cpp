#include "base/python_stack.hpp"

#include <set>
#include <tuple>

#include "base/lazy.hpp"
#include "base/line_writer.hpp"
#include "base/shared_cache.hpp"
#include "base/torch_modules.hpp"

namespace shim {
namespace {

constexpr std::size_t most_python_frames = 256, innermost_frames = 8, most_callers = 32;
constexpr std::size_t most_stacks = 1U << 16U;
constexpr StackId first_python_id = 1U << 31U;

using LiveFrames = std::span<const CPython::LiveFrame>;

struct ByContents {
  bool operator()(const PythonStack& one, const PythonStack& other) const {
    return std::tie(one.native, one.frames, one.module, one.is_backward) <
           std::tie(other.native, other.frames, other.module, other.is_backward);
  }
};

/// Under the ColdLock.
struct PythonStacks {
  std::set<PythonFrame> frames;
  std::set<PythonStack, ByContents> stacks;
  std::vector<const PythonStack*> by_id;
};

/// The id is here too, because most callers need no more, and the stack is seldom in the cache.
struct KnownStack {
  const PythonStack* stack = nullptr;
  StackId id = 0;
};

constinit Lazy<PythonStacks> python_stacks;
constinit SharedCache<KnownStack> known_stacks;
constinit SharedCache<std::vector<std::uint16_t>> known_module_frames;
constinit SharedCache<ModulePath> known_paths;

/// Adds the frames to a stack, and keeps it under a key.
[[gnu::cold]] KnownStack keep(std::uint64_t key, PythonStack stack, LiveFrames frames) {
  const CPython& python = *CPython::if_known();
  const ColdLock lock;
  PythonStacks& all = python_stacks.get();
  if (all.by_id.size() == most_stacks) {
    say_once("there are too many distinct Python stacks, so new ones get native frames only");
    return {nullptr, stack.native};
  }
  for (const CPython::LiveFrame& live : frames) {
    // The interpreter's own trampolines have no lines.
    if (const PythonFrame frame = python.describe(live); frame.line > 0)
      stack.frames.push_back(&*all.frames.insert(frame).first);
  }
  stack.is_in_autograd =
      stack.frames.empty() || stack.frames[0]->file.find("torch/autograd/") != std::string::npos;
  stack.id = first_python_id + static_cast<StackId>(all.by_id.size());
  all.by_id.reserve(std::bit_ceil(all.by_id.size() + 1));
  const auto [kept, is_new] = all.stacks.insert(std::move(stack));
  if (is_new) all.by_id.push_back(&*kept);
  known_stacks.add(key, {&*kept, kept->id});
  return {&*kept, kept->id};
}

[[gnu::hot]] KnownStack find_or_keep(std::uint64_t key, StackId native, LiveFrames frames,
                                     std::string_view module = {}) {
  key = mixed(key, native);
  if (const auto* known = known_stacks.find(key)) return *known;
  return keep(key, {.native = native, .module = std::string(module)}, frames);
}

/// Returns the running modules, innermost first.
std::span<CPython::Object> find_callers(const CPython& python, LiveFrames frames,
                                        std::uint64_t hash, std::span<CPython::Object> room) {
  const std::vector<std::uint16_t>* places = known_module_frames.find(hash);
  std::vector<std::uint16_t> fresh;
  if (places == nullptr) {
    places = &(fresh = module_frames(python, frames));
    known_module_frames.add(hash, fresh);
  }
  std::size_t count = 0;
  for (const std::uint16_t place : *places) {
    const CPython::Object self = python.first_argument(frames[place]);
    if (self != nullptr && count < room.size() && (count == 0 || self != room[count - 1]))
      room[count++] = self;
  }
  return room.first(count);
}

}  // namespace

// NOLINTBEGIN(cppcoreguidelines-pro-type-member-init): only the written part of an array is read
[[gnu::hot]] const PythonStack* with_python_frames(StackId native) {
  const CPython* python = CPython::if_known();
  if (python == nullptr) return nullptr;
  std::array<CPython::LiveFrame, most_python_frames> frame_room;
  std::array<CPython::Object, most_callers> caller_room;
  const LiveFrames frames = python->frames(frame_room);
  const std::uint64_t hash = python->hash_of(frames);
  const auto callers = find_callers(*python, frames, hash, caller_room);
  if (callers.empty()) return find_or_keep(hash, native, frames).stack;

  std::uint64_t key = 0;
  for (const CPython::Object each : callers)
    key = mixed(key, reinterpret_cast<std::uintptr_t>(each));
  const ModulePath* known = known_paths.find(key);
  if (const std::uint64_t name = known == nullptr ? 0 : known->follow(*python, callers))
    return find_or_keep(mixed(hash, name), native, frames, known->name).stack;
  const ModulePath path(*python, callers);
  known_paths.add(key, path);
  return find_or_keep(mixed(hash, path.follow(*python, callers)), native, frames, path.name).stack;
}

[[gnu::hot]] StackId with_innermost_python_frames(StackId native) {
  const CPython* python = CPython::if_known();
  if (python == nullptr) return native;
  std::array<CPython::LiveFrame, innermost_frames> room;
  const LiveFrames frames = python->frames(room);
  return find_or_keep(python->hash_of(frames), native, frames).id;
}
// NOLINTEND(cppcoreguidelines-pro-type-member-init)

StackId call_stack(const void* caller) {
  const StackId native = current_stack(caller);
  const PythonStack* stack = with_python_frames(native);
  return stack == nullptr ? native : stack->id;
}

[[gnu::hot]] StackId backward_stack(StackId native, const ForwardPass& forward) {
  const auto& [stack, module_length, frame_count] = forward;
  const std::uint64_t key =
      mixed(mixed(mixed(mixed(1, stack->id), module_length), frame_count), native);
  if (const auto* known = known_stacks.find(key)) return known->id;
  const auto outer = std::span(stack->frames).last(frame_count);
  return keep(key,
              {native, {outer.begin(), outer.end()}, stack->module.substr(0, module_length), true},
              {})
      .id;
}

PythonStack python_stack(StackId id) {
  if (id < first_python_id) return {.native = id, .id = id};
  const ColdLock lock;
  return *python_stacks.get().by_id[id - first_python_id];
}

}  // namespace shim

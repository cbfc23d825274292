#include "base/cpython.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "base/hash.hpp"
#include "base/lazy.hpp"
#include "base/loader.hpp"
#include "base/scatter.hpp"

namespace shim {

/// Offsets in bytes, on a 64-bit machine. A field that a version lacks has -1.
struct CPython::Layout {
  std::string_view version;
  int cframe, current_frame;                       // in the thread's state, or in its cframe
  int previous, code, instruction, owner, locals;  // in a frame
  int file, name, lines, argument_count, serial, bytecode;  // in a code object
  int ascii_text, other_text;                               // in a str
};

namespace {

constexpr unsigned managed_dict_bit = 4, str_bit = 28, dict_bit = 29;  // of a type's flags

/// From 3.14, the lowest bit of a reference in a frame says whether it is counted.
const char* untagged(const char* reference) {
  return reference - (reinterpret_cast<std::uintptr_t>(reference) & 1U);
}

void append_utf8(std::string& text, std::uint32_t letter) {
  // Python holds the bytes of a file's name that are not UTF-8 as these surrogates.
  if (letter < 0x80 || (letter >= 0xdc80 && letter <= 0xdcff)) {
    text += static_cast<char>(letter);
    return;
  }
  unsigned more = letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xff80U >> more | letter >> (6 * more));
  while (more-- > 0) text += static_cast<char>(0x80U | (letter >> (6 * more) & 0x3fU));
}

}  // namespace

bool CPython::bind() {
  // clang-format off
  static constexpr std::array<Layout, 5> layouts{{
      {"3.10.", -1, 24,  24, 32, 96, -1, 352,  104, 112, 120, 16, -1,  -1,  48, 72},
      {"3.11.", 56,  8,  48, 32, 56, -1,  72,  112, 128, 136, 56, -1, 184,  48, 72},
      {"3.12.", 56,  0,   8,  0, 56, 70,  72,  112, 128, 136, 52, 92, 192,  40, 56},
      {"3.13.", -1, 72,   8,  0, 56, 70,  72,  112, 128, 136, 52, 92, 200,  40, 56},
      {"3.14.", -1, 72,   8,  0, 56, 74,  80,  112, 128, 136, 52, 92, 208,  40, 56},
  }};
  // clang-format on
  const auto has = [](const char* name) { return find_symbol(RTLD_DEFAULT, name) != nullptr; };
  const char* (*get_version)() = nullptr;
  const bool is_complete =
      find_function(RTLD_DEFAULT, "Py_GetVersion", get_version) &&
      find_function(RTLD_DEFAULT, "Py_IsInitialized", is_initialized_) &&
      find_function(RTLD_DEFAULT, "PyGILState_GetThisThreadState", thread_state_) &&
      find_function(RTLD_DEFAULT, "PyCode_Addr2Line", line_at_) &&
      find_function(RTLD_DEFAULT, "PyDict_Next", dict_next_) &&
      find_function(RTLD_DEFAULT, "PyCode_Type", code_type_) &&
      find_function(RTLD_DEFAULT, "PyCell_Type", cell_type_);
  // These mark a debug build, a free-threaded one and one whose objects have a longer header.
  if (!is_complete || has("_Py_NegativeRefcount") || has("_Py_DecRefShared") ||
      has("PyModule_Create2TraceRefs"))
    return false;
  std::string_view version = get_version();
  version = version.substr(0, version.find(' '));
  const auto* found = std::ranges::find_if(
      layouts, [&](const Layout& each) { return version.starts_with(each.version); });
  // An alpha or a beta may not have its release's layout yet.
  if (found == layouts.end() || version.find_first_of("ab") != std::string_view::npos) return false;
  layout_ = found;
  return true;
}

[[gnu::hot]] const CPython* CPython::if_known() {
  static constinit Lazy<CPython> process;
  const CPython* made = process.if_made();
  if (made == nullptr) [[unlikely]] {
    CPython fresh;
    fresh.bind();
    made = &process.get([&] { return new CPython(fresh); });
  }
  return made->layout_ != nullptr ? made : nullptr;
}

[[gnu::hot]] std::span<CPython::LiveFrame> CPython::frames(std::span<LiveFrame> room) const {
  constexpr std::uint8_t first_owner_with_no_code = 3;
  const Layout& at = *layout_;
  // An interpreter that is ending frees the states of threads that are still in a call.
  const char* state = is_initialized_() != 0 ? thread_state_() : nullptr;
  if (state != nullptr && at.cframe >= 0) state = read(state, at.cframe);
  std::size_t count = 0;
  for (const char* frame = state == nullptr ? nullptr : read(state, at.current_frame);
       frame != nullptr && count < room.size(); frame = read(frame, at.previous)) {
    if (at.owner >= 0 && read<std::uint8_t>(frame, at.owner) >= first_owner_with_no_code) continue;
    const Object code = untagged(read(frame, at.code));
    if (code == nullptr || type_of(code) != code_type_) continue;
    room[count++] = {frame, code,
                     at.bytecode < 0 ? 2 * read<std::int32_t>(frame, at.instruction)
                                     : static_cast<std::int32_t>(read(frame, at.instruction) -
                                                                 code - at.bytecode)};
  }
  return room.first(count);
}

[[gnu::hot]] std::uint64_t CPython::hash_of(std::span<const LiveFrame> frames) const {
  constexpr std::int64_t size_of_bytes = 16, start_of_bytes = 32, most_bytes = 256;
  const Layout& at = *layout_;
  std::uint64_t hash = 0;
  for (const auto& [frame, code, offset] : frames) {
    std::uint64_t serial = at.serial < 0 ? 0 : read<std::uint32_t>(code, at.serial);
    if (serial == 0) {
      const Object lines = read(code, at.lines);
      const auto size = std::min(read<std::int64_t>(lines, size_of_bytes), most_bytes);
      serial =
          checksum({lines + start_of_bytes, static_cast<std::size_t>(size)}, line_at_(code, -1)) ^
          checksum(bytes_of(read(code, at.file))) ^ checksum(bytes_of(read(code, at.name)), 1);
    }
    hash = mixed(hash, scattered(serial + (static_cast<std::uint64_t>(offset) << 32U)) +
                           reinterpret_cast<std::uintptr_t>(code));
  }
  return hash;
}

PythonFrame CPython::describe(const LiveFrame& live) const {
  return {text_of(read(live.code, layout_->file)), text_of(read(live.code, layout_->name)),
          line_at_(live.code, live.offset)};
}

[[gnu::hot]] CPython::Object CPython::first_argument(const LiveFrame& live) const {
  constexpr std::int64_t contents_of_cell = 16;
  if (read<std::int32_t>(live.code, layout_->argument_count) == 0) return nullptr;
  const Object first = untagged(read(live.frame, layout_->locals));
  return first != nullptr && type_of(first) == cell_type_ ? read(first, contents_of_cell) : first;
}

bool CPython::has_flag(Object object, unsigned bit) {
  constexpr std::int64_t flags = 168;
  return object != nullptr && (read<std::uint64_t>(type_of(object), flags) >> bit & 1U) != 0;
}

[[gnu::hot]] CPython::Object CPython::attributes_of(Object object) const {
  constexpr std::int64_t dict_offset = 288, managed_dict = -24;
  if (object == nullptr) return nullptr;
  const bool is_managed = has_flag(object, managed_dict_bit);
  const auto offset = is_managed ? managed_dict : read<std::int64_t>(type_of(object), dict_offset);
  const Object dict = is_managed || offset > 0 ? read(object, offset) : nullptr;
  return dict == untagged(dict) ? dict : nullptr;  // 3.12 tags values that have no dict yet
}

[[gnu::hot]] CPython::Item CPython::next_item(Object dict, std::int64_t& position) const {
  Item item;
  while (has_flag(dict, dict_bit) && dict_next_(dict, &position, &item.key, &item.value) != 0) {
    if (has_flag(item.key, str_bit)) return item;
  }
  return {};
}

std::string_view CPython::bytes_of(Object text) const {
  constexpr std::int64_t length = 16, state = 32;
  constexpr unsigned compact = 0x20, ascii = 0x40;
  const unsigned bits = has_flag(text, str_bit) ? read<std::uint8_t>(text, state) : 0;
  if ((bits & compact) == 0) return {};
  return {text + ((bits & ascii) != 0 ? layout_->ascii_text : layout_->other_text),
          read<std::size_t>(text, length) * (bits >> 2U & 7U)};
}

std::string CPython::text_of(Object text) const {
  constexpr std::size_t most_letters = 4096;
  const std::string_view bytes = bytes_of(text);
  const std::size_t letters = bytes.empty() ? 0 : read<std::size_t>(text, 16);
  std::string utf8;
  for (std::size_t at = 0; at < std::min(letters, most_letters); ++at) {
    const std::size_t width = bytes.size() / letters;
    std::uint32_t letter = 0;
    std::memcpy(&letter, &bytes[at * width], width);
    append_utf8(utf8, letter);
  }
  return utf8;
}

}  // namespace shim

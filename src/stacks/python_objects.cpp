#include "stacks/python_objects.hpp"

#include <algorithm>
#include <array>

#include "base/peek.hpp"

namespace shim {
namespace {

// Bits of a type's flags.
constexpr std::uint64_t has_managed_dict = 1U << 4U, is_str = 1U << 28U, is_dict = 1U << 29U;

bool copy_from(void* into, const char* from, std::size_t size) {
  const iovec piece{const_cast<char*>(from), size};
  return copy_if_readable(into, {&piece, 1});
}

/// Returns zero if the field cannot be read.
template <class Field>
Field field_at(const char* from, std::int64_t offset) {
  Field field{};
  return from != nullptr && copy_from(static_cast<void*>(&field), from + offset, sizeof(Field))
             ? field
             : Field{};
}

/// Where a dict's entries are in its table of keys. The key and the value end each entry.
struct Entries {
  std::int64_t offset, count, words_each;
};

Entries entries_in(const char* keys, int minor_version) {
  const auto header = field_at<std::array<std::int64_t, 5>>(keys, 0);
  if (minor_version == 10) {
    const std::int64_t slots = header[1] & INT32_MAX;
    return {40 + slots * (slots <= 0xff ? 1 : slots <= 0xffff ? 2 : 4), header[4], 3};
  }
  // Its second word holds the logarithm of the index's size, and whether all keys are texts.
  const bool has_hashes = (header[1] >> 16U & 0xffU) == 0;
  return {32 + (std::int64_t{1} << (header[1] >> 8U & 31U)), header[3], has_hashes ? 3 : 2};
}

}  // namespace

void Evidence::add_bytes(const void* address, std::string_view bytes) {
  places_.push_back({const_cast<void*>(address), bytes.size()});
  bytes_ += bytes;
}

[[gnu::hot]] bool Evidence::is_unchanged() const {
  std::string now(bytes_.size(), '\0');
  return copy_if_readable(now.data(), places_) && now == bytes_;
}

ObjectReader::Reference ObjectReader::reference_at(const char* from, std::int64_t offset) {
  return from == nullptr ? Reference{} : Reference{from + offset, field_at<Object>(from, offset)};
}

const ObjectReader::Type& ObjectReader::type_details(Object object) {
  constexpr std::int64_t flags = 168, dict_offset = 288;
  const Object type = type_of(object).object;
  const auto [entry, is_new] = types_.try_emplace(type);
  if (is_new)
    entry->second = {field_at<std::uint64_t>(type, flags),
                     field_at<std::int64_t>(type, dict_offset)};
  return entry->second;
}

ObjectReader::Reference ObjectReader::attributes_of(Object object) {
  constexpr std::int64_t managed_dict = -24;
  const Type& type = type_details(object);
  const bool is_managed = (type.flags & has_managed_dict) != 0;
  if (!is_managed && type.dict_offset <= 0) return {};
  const Reference dict = reference_at(object, is_managed ? managed_dict : type.dict_offset);
  // CPython 3.12 sets the lowest bit while the attributes have no dict yet.
  return reinterpret_cast<std::uintptr_t>(dict.object) % 2 == 0 ? dict : Reference{};
}

ObjectReader::Dict ObjectReader::items_of(Object dict, std::int64_t most, std::int64_t first) {
  constexpr std::int64_t keys = 32, values = 40, word = sizeof(Object);
  if ((type_details(dict).flags & is_dict) == 0) return {};
  Dict found{reference_at(dict, keys), reference_at(dict, values), {}};
  if (found.keys.object == nullptr) return {};
  const auto [offset, all, words_each] = entries_in(found.keys.object, python_.minor_version());
  const std::int64_t count = std::clamp<std::int64_t>(all - first, 0, most);
  const char* entries = found.keys.object + offset + first * words_each * word;
  // The instances of a class share their keys, and then each has a table of values of its own.
  const char* own_values =
      found.values.object == nullptr
          ? nullptr
          : found.values.object + (first + (python_.minor_version() >= 13 ? 1 : 0)) * word;
  std::vector<Object> words(count * words_each), own(count);
  if (!copy_from(static_cast<void*>(words.data()), entries, words.size() * word) ||
      (own_values != nullptr &&
       !copy_from(static_cast<void*>(own.data()), own_values, count * word)))
    return {};
  for (std::int64_t at = 0; at < count; ++at) {
    const std::int64_t end = (at + 1) * words_each;
    const auto in_entries = [&](std::int64_t from_end) {
      const std::int64_t index = end - from_end;
      return Reference{entries + index * word, words[index]};
    };
    const Item item{in_entries(2), own_values == nullptr
                                       ? in_entries(1)
                                       : Reference{own_values + at * word, own[at]}};
    if (item.key.object != nullptr && item.value.object != nullptr) found.items.push_back(item);
  }
  return found;
}

std::string ObjectReader::text_of(Object text, Evidence* evidence) {
  constexpr std::size_t header_size = 40, longest = 1024;
  std::array<char, longest> copy{};
  if ((type_details(text).flags & is_str) == 0 || !copy_from(copy.data(), text, header_size))
    return {};
  const std::string_view bytes = python_.bytes_of(copy.data());
  if (bytes.empty() || bytes.size() > longest / 2) return {};
  const std::ptrdiff_t offset = bytes.data() - copy.data();
  if (!copy_from(&copy[offset], text + offset, bytes.size() + 1)) return {};
  if (evidence != nullptr) evidence->add_bytes(text + offset, {bytes.data(), bytes.size() + 1});
  return python_.text_of(copy.data());
}

std::string ObjectReader::class_name(Object object, Evidence& evidence) {
  constexpr std::int64_t name_of_type = 24, longest = 256;
  const Reference type = type_of(object), name = reference_at(type.object, name_of_type);
  std::string text;
  for (std::int64_t at = 0; at < longest && text.size() == static_cast<std::size_t>(at); ++at) {
    if (const char letter = field_at<char>(name.object, at); letter != '\0') text += letter;
  }
  for (const Reference& each : {type, name}) evidence.add(each.slot, each.object);
  evidence.add_bytes(name.object, {text.c_str(), text.size() + 1});
  return text;
}

}  // namespace shim

// Reads Python objects that another thread may change or free at any moment.
#pragma once

#include <sys/uio.h>

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "stacks/cpython.hpp"

namespace shim {

/// The words of memory that a conclusion was drawn from. While they are unchanged, it is still
/// true.
class Evidence {
 public:
  template <class Value>
  void add(const void* address, Value value) {
    add_bytes(address, {reinterpret_cast<const char*>(&value), sizeof value});
  }
  void add_bytes(const void* address, std::string_view bytes);

  /// Reads all the words again, with one system call.
  [[nodiscard]] bool is_unchanged() const;

 private:
  std::vector<iovec> places_;
  std::string bytes_;
};

/// Every read goes through the kernel, so an object that has been freed gives a failure or garbage,
/// but never a fault. A caller that must not trust garbage collects Evidence and checks it at the
/// end.
class ObjectReader {
 public:
  using Object = CPython::Object;

  /// A pointer, and where it was read from.
  struct Reference {
    const char* slot = nullptr;
    Object object = nullptr;
  };
  struct Item {
    Reference key, value;
  };
  struct Dict {
    Reference keys, values;  // its two tables
    std::vector<Item> items;
  };

  explicit ObjectReader(const CPython& python) : python_(python) {}

  [[nodiscard]] static Reference type_of(Object object) { return reference_at(object, 8); }

  /// Returns an object's `__dict__`. It is null if the interpreter has not made one.
  Reference attributes_of(Object object);

  /// Returns up to `most` items of a dict, from entry `first` on, or none for any other object.
  Dict items_of(Object dict, std::int64_t most, std::int64_t first = 0);

  /// Returns a str as UTF-8, or nothing for any other object.
  std::string text_of(Object text, Evidence* evidence = nullptr);

  static std::string class_name(Object object, Evidence& evidence);

 private:
  struct Type {
    std::uint64_t flags = 0;
    std::int64_t dict_offset = 0;
  };

  static Reference reference_at(const char* from, std::int64_t offset);
  const Type& type_details(Object object);

  const CPython& python_;
  std::unordered_map<Object, Type> types_;
};

}  // namespace shim

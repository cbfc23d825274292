// The number formats of scalars and operands.
#pragma once

#include <complex>
#include <string>
#include <string_view>

#include "api/enums.hpp"

namespace shim {

/// The bytes in one element, or 0 for a type that is unknown or narrower than a byte.
constexpr int size_of(DataType type) {
  using enum DataType;
  switch (type) {
    case i8:
    case u8:
    case e4m3:
    case e5m2: return 1;
    case f16:
    case bf16:
    case ci8: return 2;
    case f32:
    case i32:
    case c16:
    case cbf16: return 4;
    case f64:
    case i64:
    case c32: return 8;
    case c64: return 16;
    default: return 0;
  }
}

/// The type of one part of a complex number; a real type is its own.
constexpr DataType real_type(DataType type) {
  using enum DataType;
  switch (type) {
    case c32: return f32;
    case c64: return f64;
    case c16: return f16;
    case cbf16: return bf16;
    case ci8: return i8;
    default: return type;
  }
}

constexpr bool is_complex(DataType type) { return real_type(type) != type; }

/// The type of alpha and beta in a GemmEx. Old programs pass a data type as the compute type.
constexpr DataType scale_type(std::int64_t compute, DataType output) {
  const bool complex = is_complex(output);
  switch (static_cast<ComputeType>(compute)) {
    using enum ComputeType;
    case f16:
    case f16_pedantic: return DataType::f16;
    case i32:
    case i32_pedantic: return DataType::i32;
    case f64:
    case f64_pedantic:
    case f64_emulated: return complex ? DataType::c64 : DataType::f64;
    case f32:
    case f32_pedantic:
    case f32_fast_f16:
    case f32_fast_bf16:
    case f32_fast_tf32:
    case f32_emulated: return complex ? DataType::c32 : DataType::f32;
  }
  const auto type = static_cast<DataType>(compute);
  if (complex && type == DataType::f32) return DataType::c32;
  if (complex && type == DataType::f64) return DataType::c64;
  return size_of(type) > 0 ? type : DataType::none;
}

/// Reads one element from host memory, which need not be aligned. An unknown type reads as NaN.
std::complex<double> load_element(DataType type, const void* from);

/// Appends the shortest text that reads back as the same element.
void append_element(std::string& text, DataType type, const void* from);

/// What people call several elements of a type, such as "floats".
std::string_view plural_name(DataType type);

}  // namespace shim

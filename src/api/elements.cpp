#include "api/elements.hpp"

#include <cmath>
#include <cstring>
#include <limits>

#include "base/text.hpp"

namespace shim {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

/// Decodes a narrow binary format that follows IEEE 754's rules.
double decode(unsigned bits, int exponent_bits, int fraction_bits) {
  const unsigned top_exponent = (1U << exponent_bits) - 1;
  const unsigned exponent = (bits >> fraction_bits) & top_exponent;
  const unsigned fraction = bits & ((1U << fraction_bits) - 1);
  const int scale = -static_cast<int>(top_exponent / 2) - fraction_bits;
  double magnitude = 0;
  if (exponent == top_exponent) {
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity() : not_a_number;
  } else if (exponent == 0) {
    magnitude = std::ldexp(fraction, scale + 1);
  } else {
    magnitude = std::ldexp(fraction | (1U << fraction_bits), scale + static_cast<int>(exponent));
  }
  return (bits >> (exponent_bits + fraction_bits)) != 0 ? -magnitude : magnitude;
}

/// E4M3 has no infinity: its top exponent holds numbers, but for one NaN.
double decode_e4m3(unsigned bits) {
  if ((bits & 0x7fU) == 0x7fU) return not_a_number;
  return (bits & 0x78U) == 0x78U ? 2 * decode(bits - 8, 4, 3) : decode(bits, 4, 3);
}

double load_real(DataType type, const void* from) {
  using enum DataType;
  switch (type) {
    case f32: return load<float>(from);
    case f64: return load<double>(from);
    case f16: return decode(load<std::uint16_t>(from), 5, 10);
    case bf16: return decode(load<std::uint16_t>(from), 8, 7);
    case e5m2: return decode(load<std::uint8_t>(from), 5, 2);
    case e4m3: return decode_e4m3(load<std::uint8_t>(from));
    case i8: return load<std::int8_t>(from);
    case u8: return load<std::uint8_t>(from);
    case i32: return load<std::int32_t>(from);
    case i64: return static_cast<double>(load<std::int64_t>(from));
    default: return not_a_number;
  }
}

void append_real(std::string& text, DataType type, double value) {
  if (type == DataType::i32 || type == DataType::i64) {
    append_number(text, static_cast<std::int64_t>(value));
  } else if (type == DataType::f64) {
    append_number(text, value);
  } else {
    append_number(text, static_cast<float>(value));
  }
}

}  // namespace

std::complex<double> load_element(DataType type, const void* from) {
  const DataType part = real_type(type);
  if (part == type) return load_real(type, from);
  return {load_real(part, from), load_real(part, static_cast<const char*>(from) + size_of(part))};
}

void append_element(std::string& text, DataType type, const void* from) {
  const std::complex<double> value = load_element(type, from);
  append_real(text, real_type(type), value.real());
  if (!is_complex(type)) return;
  if (!std::signbit(value.imag())) text += '+';
  append_real(text, real_type(type), value.imag());
  text += 'i';
}

std::string_view plural_name(DataType type) {
  using enum DataType;
  switch (type) {
    case f32: return "floats";
    case f64: return "doubles";
    case f16: return "halves";
    case bf16: return "bfloat16s";
    case c32: return "complex floats";
    case c64: return "complex doubles";
    case i8:
    case u8: return "8-bit integers";
    case i32: return "ints";
    case i64: return "64-bit integers";
    default: return "elements";
  }
}

}  // namespace shim

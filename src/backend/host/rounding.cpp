#include "backend/host/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backend/host/failure.hpp"

namespace shim::host {
namespace {

template <class T>
void store(T value, void* into) {
  std::memcpy(into, &value, sizeof value);
}

/// Encodes a 16-bit format that follows IEEE 754's rules.
std::uint16_t encode(double value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int infinity = (2 * bias + 1) << fraction_bits;
  int bits = 0;
  if (std::isnan(value)) return 0x7fff;
  if (std::isinf(value)) {
    bits = infinity;
  } else if (value != 0) {
    int exponent = 0;
    std::frexp(value, &exponent);
    exponent = std::max(exponent - 1, 1 - bias);
    // A double this large has no fraction, so the sum rounds.
    constexpr double whole = 0x1p52;
    const double units = (std::ldexp(std::abs(value), fraction_bits - exponent) + whole) - whole;
    // The leading bit of a normal number carries into the exponent.
    bits = std::min(infinity, ((exponent + bias - 1) << fraction_bits) + static_cast<int>(units));
  }
  return static_cast<std::uint16_t>(bits | (std::signbit(value) ? 0x8000 : 0));
}

std::int64_t to_integer(double value) {
  return static_cast<std::int64_t>(std::clamp(value, -0x1p62, 0x1p62));
}

void store_real(DataType type, double value, void* into) {
  switch (type) {
    case DataType::f32: return store(static_cast<float>(value), into);
    case DataType::f64: return store(value, into);
    case DataType::f16: return store(encode(value, 10), into);
    case DataType::bf16: return store(encode(value, 7), into);
    case DataType::i32: return store(static_cast<std::int32_t>(to_integer(value)), into);
    case DataType::i64: return store(to_integer(value), into);
    default: throw Failure(Status::not_supported, "it cannot write " + name_of(type));
  }
}

}  // namespace

void store_element(DataType type, std::complex<double> value, void* into) {
  const DataType part = real_type(type);
  store_real(part, value.real(), into);
  if (part != type) store_real(part, value.imag(), static_cast<char*>(into) + size_of(part));
}

}  // namespace shim::host

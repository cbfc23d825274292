#include "data/numbers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace shim {
namespace {

template <class Stored, class Convert>
void load_all(const char* from, std::span<double> into, Convert convert) {
  for (double& number : into) {
    Stored stored;
    std::memcpy(&stored, from, sizeof stored);
    from += sizeof stored;
    number = convert(stored);
  }
}

/// With no subnormal float on the way, which the program may have told the processor to flush.
float from_half(std::uint16_t bits) {
  const std::uint32_t magnitude = bits & 0x7fffU;
  const std::uint32_t new_bias = magnitude >= 0x7c00 ? 0x70000000 : 0x38000000;
  const float value = magnitude < 0x400 ? static_cast<float>(magnitude) * 0x1p-24F
                                        : std::bit_cast<float>((magnitude << 13U) + new_bias);
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) | (bits & 0x8000U) << 16U);
}

float from_bfloat(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

}  // namespace

void load_numbers(DataType type, const char* from, std::span<double> into) {
  const DataType part = real_type(type);
  switch (part) {
    case DataType::f64: return load_all<double>(from, into, [](double value) { return value; });
    case DataType::f32: return load_all<float>(from, into, [](float value) { return value; });
    case DataType::f16:
      return load_all<std::uint16_t>(from, into, [](auto bits) { return from_half(bits); });
    case DataType::bf16:
      return load_all<std::uint16_t>(from, into, [](auto bits) { return from_bfloat(bits); });
    default:
      for (std::size_t i = 0; i < into.size(); ++i)
        into[i] = load_element(part, from + i * size_of(part)).real();
  }
}

Statistics statistics_of(DataType type, std::string_view contents) {
  const auto each = static_cast<std::size_t>(size_of(real_type(type)));
  if (each == 0) return {};
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Statistics found{infinity, -infinity};
  std::array<double, 512> buffer{};
  while (contents.size() >= each) {
    const std::span numbers =
        std::span(buffer).first(std::min(buffer.size(), contents.size() / each));
    load_numbers(type, contents.data(), numbers);
    contents.remove_prefix(numbers.size() * each);
    for (const double number : numbers) {
      if (!std::isfinite(number)) [[unlikely]] {
        ++found.non_finite;
        continue;
      }
      found.least = std::min(found.least, number);
      found.greatest = std::max(found.greatest, number);
      found.sum += number;
      found.norm += number * number;
    }
  }
  found.norm = std::sqrt(found.norm);
  if (found.least > found.greatest) found.least = found.greatest = 0;
  return found;
}

}  // namespace shim

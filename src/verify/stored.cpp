#include "verify/stored.hpp"

#include <array>
#include <cstring>

#include "data/numbers.hpp"

namespace shim::verify {
namespace {

/// Loops go this many elements at a time, which compilers turn into vector instructions.
constexpr std::int64_t lanes = 8;
using Lanes = std::array<double, lanes>;

/// Consecutive real numbers of a type that the processor has.
template <class T>
struct Reals {
  const char* data;

  double operator[](std::int64_t i) const {
    T value;
    std::memcpy(&value, data + i * sizeof value, sizeof value);
    return value;
  }
};

/// Adds a run of column j, times x[j], to y.
template <class T>
void add_multiple(Reals<T> a, Run run, std::int64_t j, const Column& x, Column& y) {
  const double value = x.parts[j];
  const double size = x.sizes[j];
  double* values = &y.parts[run.first_row];
  double* sizes = &y.sizes[run.first_row];
  std::int64_t i = 0;
  for (; i + lanes <= run.length; i += lanes) {
    Lanes some;
#pragma GCC unroll 8
    for (std::int64_t lane = 0; lane < lanes; ++lane) some[lane] = a[i + lane];
#pragma GCC unroll 8
    for (std::int64_t lane = 0; lane < lanes; ++lane) values[i + lane] += some[lane] * value;
#pragma GCC unroll 8
    for (std::int64_t lane = 0; lane < lanes; ++lane) sizes[i + lane] += std::abs(some[lane]) * size;
  }
  for (; i < run.length; ++i) {
    values[i] += a[i] * value;
    sizes[i] += std::abs(a[i]) * size;
  }
}

/// Adds the product of a run of column j and x to y[j].
template <class T>
void add_product(Reals<T> a, Run run, std::int64_t j, const Column& x, Column& y) {
  const double* values = &x.parts[run.first_row];
  const double* sizes = &x.sizes[run.first_row];
  std::int64_t i = 0;
  if (run.length >= lanes) {
    Lanes value{};
    Lanes size{};
    for (; i + lanes <= run.length; i += lanes) {
#pragma GCC unroll 8
      for (std::int64_t lane = 0; lane < lanes; ++lane) {
        value[lane] += a[i + lane] * values[i + lane];
        size[lane] += std::abs(a[i + lane]) * sizes[i + lane];
      }
    }
    for (std::int64_t lane = 0; lane < lanes; ++lane) y.add(j, value[lane], size[lane]);
  }
  for (; i < run.length; ++i) y.add(j, a[i] * values[i], std::abs(a[i]) * sizes[i]);
}

/// One product of a stored matrix, or its transpose, and a column.
class Product {
 public:
  Product(const Stored& stored, const Column& x, bool transposed)
      : stored_(stored),
        x_(x),
        transposed_(transposed),
        y_(x.blank(transposed ? stored.shape.cols : stored.shape.rows)) {}

  Column over(const Footprint& kept) && {
    // Most columns are taken out with an x that has just one number.
    std::int64_t first = 0;
    std::int64_t end = x_.length();
    while (first < end && x_.sizes[first] == 0) ++first;
    while (first < end && x_.sizes[end - 1] == 0) --end;

    std::int64_t offset = 0;
    for (std::int64_t j = 0; j < (transposed_ ? kept.cols : end); ++j) {
      const Run whole = stored_.shape.column(j);
      const Run part = kept.column(j);
      const std::int64_t from = std::max(part.first_row, transposed_ ? first : 0);
      const std::int64_t to = std::min(part.first_row + part.length, transposed_ ? end : kept.rows);
      if (from < to && (transposed_ || j >= first))
        take({offset + from - whole.first_row, to - from, from}, j);
      offset += whole.length;
    }
    // Any element may have been flushed to zero, and so may any product.
    double weight = 1;
    for (std::int64_t i = first; i < end; ++i) weight += x_.sizes[i];
    y_.allow_for_range(x_.floor * weight);
    return std::move(y_);
  }

 private:
  void take(Run run, std::int64_t j) {
    const char* data = stored_.data + run.offset * size_of(stored_.type);
    if (!x_.is_complex && stored_.type == DataType::f32) return take(Reals<float>{data}, run, j);
    if (!x_.is_complex && stored_.type == DataType::f64) return take(Reals<double>{data}, run, j);
    const bool has_two_parts = is_complex(stored_.type);
    widened_.resize(has_two_parts ? 2 * run.length : run.length);
    load_numbers(stored_.type, data, widened_);
    if (!x_.is_complex)
      return take(Reals<double>{reinterpret_cast<const char*>(widened_.data())}, run, j);
    for (std::int64_t i = 0; i < run.length; ++i) {
      const Number a = has_two_parts ? Number(widened_[2 * i], widened_[2 * i + 1]) : widened_[i];
      const std::int64_t from = transposed_ ? run.first_row + i : j;
      y_.add(transposed_ ? j : run.first_row + i, a * x_[from], magnitude(a) * x_.sizes[from]);
    }
  }

  template <class T>
  void take(Reals<T> a, Run run, std::int64_t j) {
    (transposed_ ? add_product<T> : add_multiple<T>)(a, run, j, x_, y_);
  }

  const Stored& stored_;
  const Column& x_;
  bool transposed_;
  Column y_;
  std::vector<double> widened_;
};

}  // namespace

Matrix Stored::matrix(std::int64_t below, std::int64_t above) const {
  if (data == nullptr) return zeros(shape.rows, shape.cols);
  Footprint kept = shape;
  kept.diagonals(std::min(below, shape.below), std::min(above, shape.above));
  const std::int64_t width = std::min(kept.below + kept.above + 1, std::max(kept.rows, kept.cols));
  const auto rows = static_cast<double>(kept.rows);
  const auto cols = static_cast<double>(kept.cols);
  constexpr double overhead = 8;  // of each row and column
  const double column_cost = overhead * (rows + cols);
  return {{kept.rows, kept.cols, width, 0,
           std::min(rows, static_cast<double>(width)) * cols + column_cost, column_cost},
          [stored = *this, kept](const Column& x, bool transposed) {
            return Product(stored, x, transposed).over(kept);
          }};
}

std::vector<Number> Stored::elements() const {
  std::vector<Number> all(shape.rows * shape.cols);
  for (std::size_t i = 0; data != nullptr && i < all.size(); ++i)
    all[i] = load_element(type, data + i * size_of(type));
  return all;
}

std::vector<Number> Stored::main_diagonal() const {
  std::vector<Number> all(std::min(shape.rows, shape.cols));
  std::int64_t offset = 0;
  for (std::int64_t j = 0; data != nullptr && j < std::ssize(all); ++j) {
    const Run run = shape.column(j);
    all[j] = load_element(type, data + (offset + j - run.first_row) * size_of(type));
    offset += run.length;
  }
  return all;
}

}  // namespace shim::verify

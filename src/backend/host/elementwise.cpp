#include "backend/host/elementwise.hpp"

#include <cstring>

namespace shim::host {
namespace {

std::byte* element_at(const Problem& p, Role operand, std::int64_t offset) {
  return static_cast<std::byte*>(p[operand].data) + offset * size_of(p.type);
}

}  // namespace

Operand block_at(const Problem& p, Role matrix, std::int64_t row, std::int64_t column) {
  const std::int64_t ld = p[matrix].step;
  return {element_at(p, matrix, row + column * ld), ld};
}

void scale(const Problem& p, Role operand, Number factor) {
  if (factor == 1.0) return;
  const Footprint layout = p.layout(operand);
  p.with_type([&]<class T>(T zero) {
    const T by = number_as<T>(factor);
    T* data = static_cast<T*>(p[operand].data);
    for (std::int64_t j = 0; j < layout.cols; ++j) {
      const Run run = layout.column(j);
      for (T& element : std::span(data + run.offset, static_cast<std::size_t>(run.length)))
        element = by == zero ? zero : by * element;
    }
  });
}

void copy_elements(const Problem& p, Role from, Role to) {
  const Footprint source = p.layout(from);
  const Footprint target = p.layout(to);
  for (std::int64_t j = 0; j < source.cols; ++j) {
    const Run run = source.column(j);
    std::memmove(element_at(p, to, target.column(j).offset), element_at(p, from, run.offset),
                 static_cast<std::size_t>(run.length * size_of(p.type)));
  }
}

void drop_imaginary_diagonal(const Problem& p, Role matrix) {
  p.with_type([&]<class T>(T) {
    const Strided<T> diagonal({p[matrix].data, p[matrix].step + 1}, p.n);
    for (std::int64_t i = 0; i < p.n; ++i) diagonal[i] = std::real(diagonal[i]);
  });
}

}  // namespace shim::host

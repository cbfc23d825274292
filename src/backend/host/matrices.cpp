// Products and sums of matrices.
#include "backend/host/families.hpp"
#include "backend/host/openblas.hpp"

namespace shim::host {
namespace {

using R = Role;

/// Multiplies an output by beta, which when zero clears it unread. A vector is one row. OpenBLAS is
/// not asked, since some of its kernels read the inputs, or the output, whatever the scalars are.
void apply_beta(const Problem& p, Role output, std::int64_t rows, std::int64_t cols) {
  p.with_type([&]<class T>(T zero) {
    const T beta = number_as<T>(p.scalar(R::beta));
    if (beta == T{1}) return;
    for (std::int64_t j = 0; j < cols; ++j) {
      T* column = static_cast<T*>(p[output].data) + j * std::abs(p[output].step);
      for (std::int64_t i = 0; i < rows; ++i) column[i] = beta == zero ? zero : beta * column[i];
    }
  });
}

/// The elements of factor * op(matrix), which are zero, and unread, if the factor is.
template <class T>
auto scaled_elements(const Problem& p, Role factor, Role trans, Role matrix) {
  return [scale = number_as<T>(p.scalar(factor)), operation = p.call.choice<Operation>(trans),
          data = static_cast<const T*>(p[matrix].data),
          ld = p[matrix].step](std::int64_t i, std::int64_t j) {
    if (scale == T{}) return T{};
    if (operation == Operation::none) return scale * data[i + j * ld];
    const T element = data[j + i * ld];
    return scale * (operation == Operation::transpose ? element : number_as<T>(std::conj(element)));
  };
}

}  // namespace

void gemv(const Problem& p) {
  static constinit Blas blas("sgemv_", "dgemv_", "cgemv_", "zgemv_");
  apply_beta(p, R::y, 1, p.call.transposed() ? p.n : p.m);
  if (p.scalar(R::alpha) == 0.0) return;
  const Call::Value alpha = p.blas_scalar(p.scalar(R::alpha));
  const Call::Value one = p.blas_scalar(1);
  blas.call(p.type, p.letter(R::transa), p.m, p.n, &alpha, p[R::a].data, p[R::a].step, p[R::x].data,
            p[R::x].step, &one, p[R::y].data, p[R::y].step);
}

void gemm(const Problem& p) {
  static constinit Blas blas("sgemm_", "dgemm_", "cgemm_", "zgemm_");
  if (p.k == 0 || p.scalar(R::alpha) == 0.0) return apply_beta(p, R::c, p.m, p.n);
  const Call::Value alpha = p.blas_scalar(p.scalar(R::alpha));
  const Call::Value beta = p.blas_scalar(p.scalar(R::beta));
  blas.call(p.type, p.letter(R::transa), p.letter(R::transb), p.m, p.n, p.k, &alpha, p[R::a].data,
            p[R::a].step, p[R::b].data, p[R::b].step, &beta, p[R::c].data, p[R::c].step);
}

/// BLAS has no such operation.
void geam(const Problem& p) {
  p.with_type([&]<class T>(T) {
    const auto a = scaled_elements<T>(p, R::alpha, R::transa, R::a);
    const auto b = scaled_elements<T>(p, R::beta, R::transb, R::b);
    for (std::int64_t j = 0; j < p.n; ++j) {
      T* column = static_cast<T*>(p[R::c].data) + j * p[R::c].step;
      for (std::int64_t i = 0; i < p.m; ++i) column[i] = a(i, j) + b(i, j);
    }
  });
}

}  // namespace shim::host

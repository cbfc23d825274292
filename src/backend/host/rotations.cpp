// Plane rotations, plain and modified: making them, and applying them.
#include "backend/host/elementwise.hpp"
#include "backend/host/families.hpp"
#include "backend/host/openblas.hpp"

namespace shim::host {
namespace {

using R = Role;

/// A 2 x 2 matrix, by rows.
void transform(const Problem& p, Number h11, Number h12, Number h21, Number h22) {
  for_each_pair(p, [&]<class T>(T& x, T& y) {
    const T new_x = number_as<T>(h11) * x + number_as<T>(h12) * y;
    y = number_as<T>(h21) * x + number_as<T>(h22) * y;
    x = new_x;
  });
}

/// A modified rotation is a flag and a matrix by columns. The flag says which of the four are
/// stored; the others are implied.
bool is_stored(double flag, int index) {
  const bool on_diagonal = index == 1 || index == 4;
  return flag != -2 && (flag < 0 || on_diagonal == (flag > 0));
}

}  // namespace

void rot(const Problem& p) {
  const double cosine = p.scalar(R::cosine).real();
  const Number sine = p.scalar(R::sine);
  transform(p, cosine, sine, -std::conj(sine), cosine);
}

void rotm(const Problem& p) {
  const double flag = p.scalar(R::param).real();
  if (flag == -2) return;
  const auto entry = [&](int index, Number implied) {
    return is_stored(flag, index) ? p.scalar(R::param, index) : implied;
  };
  transform(p, entry(1, 1), entry(3, 1), entry(2, -1), entry(4, 1));
}

void rotg(const Problem& p) {
  static constinit Blas blas("srotg_", "drotg_", "crotg_", "zrotg_");
  p.with_type([&]<class T>(T sine) {
    T a = number_as<T>(p.scalar(R::a));
    T b = number_as<T>(p.scalar(R::b));
    auto cosine = std::real(T{});
    blas.call(p.type, &a, &b, &cosine, &sine);
    set_scalar(p.call, R::a, Number(a));
    if (!is_complex(p.type)) set_scalar(p.call, R::b, Number(b));
    set_scalar(p.call, R::cosine, cosine);
    set_scalar(p.call, R::sine, Number(sine));
  });
}

void rotmg(const Problem& p) {
  static constinit Blas blas("srotmg_", "drotmg_", "", "");
  p.with_type([&]<class T>(T) {
    T d1 = number_as<T>(p.scalar(R::a));
    T d2 = number_as<T>(p.scalar(R::b));
    T x1 = number_as<T>(p.scalar(R::x));
    std::array<T, 5> param{};
    blas.call(p.type, &d1, &d2, &x1, p.blas_scalar(R::y), param.data());
    set_scalar(p.call, R::a, Number(d1));
    set_scalar(p.call, R::b, Number(d2));
    set_scalar(p.call, R::x, Number(x1));
    for (int i = 0; i < std::ssize(param); ++i) {
      if (i == 0 || is_stored(std::real(param[0]), i))
        set_scalar(p.call, R::param, Number(param[i]), i);
    }
  });
}

}  // namespace shim::host

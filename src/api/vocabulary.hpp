// The parameters that parameter lists are made of, named as NVIDIA's headers name them.
#pragma once

#include "api/param_list.hpp"

namespace shim::param_lists {

constexpr Param address(const char* name, Role role = Role::none) {
  return {.name = name, .role = role, .kind = Kind::address, .width = Width::pointer};
}
constexpr Param string(const char* name) { return address(name).with(&Param::kind, Kind::text); }
constexpr Param integer(const char* name, Role role = Role::none) {
  return {.name = name, .role = role};
}
constexpr Param integer64(const char* name, Role role = Role::none) {
  return {.name = name, .role = role, .width = Width::int64};
}
constexpr Param size(const char* name, Role role) {
  return {.name = name, .role = role, .kind = Kind::size};
}
constexpr Param choice(const char* name, Enumeration enumeration, Role role = Role::none) {
  return {.name = name, .role = role, .kind = Kind::choice, .enumeration = enumeration};
}
constexpr Param data_type(const char* name, Role role = Role::none) {
  return choice(name, Enumeration::data_type, role);
}
constexpr Param scalar(const char* name, Role role, Access access = Access::read,
                       Role typed_by = Role::type_scalar) {
  return {.name = name,
          .role = role,
          .kind = Kind::scalar,
          .width = Width::pointer,
          .element = Element::scalar,
          .typed_by = typed_by,
          .access = access};
}
constexpr Param operand(const char* name, Role role, Element element = Element::input) {
  return {.name = name,
          .role = role,
          .kind = Kind::operand,
          .width = Width::pointer,
          .element = element,
          .typed_by = type_role(role)};
}

constexpr Param out(const Param& param) { return param.with(&Param::passing, Passing::output); }
constexpr Param real(const Param& param) { return param.with(&Param::element, Element::real); }
constexpr Param batch_of(const Param& param, const char* name) {
  return param.named(name).with(&Param::kind, Kind::operand_array);
}

inline constexpr Param handle = address("handle", Role::handle);
inline constexpr Param stream = address("stream", Role::stream);

inline constexpr Param transa = choice("transa", Enumeration::operation, Role::transa);
inline constexpr Param transb = choice("transb", Enumeration::operation, Role::transb);
inline constexpr Param trans = transa.named("trans");
inline constexpr Param uplo = choice("uplo", Enumeration::fill, Role::uplo);
inline constexpr Param side = choice("side", Enumeration::side, Role::side);
inline constexpr Param diag = choice("diag", Enumeration::diagonal, Role::diag);

inline constexpr Param m = size("m", Role::m);
inline constexpr Param n = size("n", Role::n);
inline constexpr Param k = size("k", Role::k);
inline constexpr Param kl = size("kl", Role::kl);
inline constexpr Param ku = size("ku", Role::ku);
inline constexpr Param nrhs = k.named("nrhs");
inline constexpr Param batchCount = size("batchCount", Role::batch);
inline constexpr Param batchSize = batchCount.named("batchSize");
inline constexpr Param elemSize = integer("elemSize", Role::element_size);

inline constexpr Param alpha = scalar("alpha", Role::alpha);
inline constexpr Param beta = scalar("beta", Role::beta);
inline constexpr Param result = scalar("result", Role::result, Access::write);

inline constexpr Param A = operand("A", Role::a);
inline constexpr Param AP = A.named("AP");
inline constexpr Param B = operand("B", Role::b);
inline constexpr Param C = operand("C", Role::c, Element::output);
inline constexpr Param x = operand("x", Role::x);
inline constexpr Param y = operand("y", Role::y, Element::output);
inline constexpr Param Aarray = batch_of(A, "Aarray");
inline constexpr Param Barray = batch_of(B, "Barray");
inline constexpr Param Carray = batch_of(C, "Carray");
inline constexpr Param info = operand("info", Role::info, Element::int32);

inline constexpr Param lda = integer("lda", Role::lda);
inline constexpr Param ldb = integer("ldb", Role::ldb);
inline constexpr Param ldc = integer("ldc", Role::ldc);
inline constexpr Param incx = integer("incx", Role::incx);
inline constexpr Param incy = integer("incy", Role::incy);
inline constexpr Param strideA = integer64("strideA", Role::stride_a);
inline constexpr Param strideB = integer64("strideB", Role::stride_b);
inline constexpr Param strideC = integer64("strideC", Role::stride_c);

inline constexpr Param Atype = data_type("Atype", Role::type_a);
inline constexpr Param Btype = data_type("Btype", Role::type_b);
inline constexpr Param Ctype = data_type("Ctype", Role::type_c);
inline constexpr Param xType = data_type("xType", Role::type_x);
inline constexpr Param yType = data_type("yType", Role::type_y);
inline constexpr Param computeType =
    choice("computeType", Enumeration::compute_type, Role::compute);
inline constexpr Param algo = choice("algo", Enumeration::algo, Role::algo);

}  // namespace shim::param_lists

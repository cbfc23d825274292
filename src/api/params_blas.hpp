// The parameter lists of the routines that compute or transfer.
#pragma once

#include "api/vocabulary.hpp"

namespace shim::param_lists {

using F = Family;

// Transfers

inline constexpr ParamList get_vector{F::get_vector, {n, elemSize, x, incx, y, incy}};
inline constexpr ParamList set_vector = get_vector.as(F::set_vector).with({y.named("devicePtr")});
inline constexpr ParamList set_vector_async = set_vector.with({x.named("hostPtr")}).plus(stream);
inline constexpr ParamList get_vector_async =
    get_vector.with({x.named("devicePtr"), y.named("hostPtr")}).plus(stream);
inline constexpr ParamList set_matrix{F::set_matrix,
                                      {m.named("rows"), n.named("cols"), elemSize, A, lda, B, ldb}};
inline constexpr ParamList get_matrix = set_matrix.as(F::get_matrix);
inline constexpr ParamList set_matrix_async = set_matrix.plus(stream);
inline constexpr ParamList get_matrix_async = get_matrix.plus(stream);

// Level 1

inline constexpr Param executionType = data_type("executionType", Role::type_execution);
inline constexpr Param executiontype = executionType.named("executiontype");
inline constexpr Param resultType = data_type("resultType", Role::type_scalar);
inline constexpr Param alphaType = resultType.named("alphaType");
inline constexpr Param csType = resultType.named("csType");
inline constexpr Param paramType = resultType.named("paramType");
inline constexpr Param index = result.with(&Param::element, Element::int32);
inline constexpr Param cosine = real(scalar("c", Role::cosine));
inline constexpr Param sine = scalar("s", Role::sine);
inline constexpr Param param = scalar("param", Role::param);

constexpr Param written(const Param& input) { return input.with(&Param::access, Access::write); }

inline constexpr ParamList nrm2{F::nrm2, {handle, n, x, incx, real(result)}};
inline constexpr ParamList nrm2_ex{F::nrm2,
                                   {handle, n, x, xType, incx, result, resultType, executionType}};
inline constexpr ParamList asum = nrm2.as(F::asum);
inline constexpr ParamList asum_ex = nrm2_ex.as(F::asum).with({executiontype});
inline constexpr ParamList iamax{F::iamax, {handle, n, x, incx, index}};
inline constexpr ParamList iamax_ex{F::iamax, {handle, n, x, xType, incx, index}};
inline constexpr ParamList iamin = iamax.as(F::iamin);
inline constexpr ParamList iamin_ex = iamax_ex.as(F::iamin);
inline constexpr ParamList dot{F::dot, {handle, n, x, incx, y, incy, result}};
inline constexpr ParamList dot_ex{
    F::dot, {handle, n, x, xType, incx, y, yType, incy, result, resultType, executionType}};
inline constexpr ParamList dotc = dot.as(F::dotc);
inline constexpr ParamList dotc_ex = dot_ex.as(F::dotc);
inline constexpr ParamList scal{F::scal, {handle, n, alpha, x, incx}};
inline constexpr ParamList scal_ex{F::scal,
                                   {handle, n, alpha, alphaType, x, xType, incx, executionType}};
inline constexpr ParamList axpy{F::axpy, {handle, n, alpha, x, incx, y, incy}};
inline constexpr ParamList axpy_ex{
    F::axpy, {handle, n, alpha, alphaType, x, xType, incx, y, yType, incy, executiontype}};
inline constexpr ParamList copy{F::copy, {handle, n, x, incx, y, incy}};
inline constexpr ParamList copy_ex{F::copy, {handle, n, x, xType, incx, y, yType, incy}};
inline constexpr ParamList swap = copy.as(F::swap);
inline constexpr ParamList swap_ex = copy_ex.as(F::swap);

inline constexpr ParamList rot{F::rot, {handle, n, x, incx, y, incy, cosine, sine}};
inline constexpr ParamList rot_ex{
    F::rot, {handle, n, x, xType, incx, y, yType, incy, cosine, sine, csType, executiontype}};
inline constexpr ParamList rotm{F::rotm, {handle, n, x, incx, y, incy, param}};
inline constexpr ParamList rotm_ex{
    F::rotm, {handle, n, x, xType, incx, y, yType, incy, param, paramType, executiontype}};

inline constexpr Param rotg_a = scalar("a", Role::a, Access::update, Role::type_a);
inline constexpr Param rotg_b = scalar("b", Role::b, Access::update, Role::type_a);
inline constexpr ParamList rotg{F::rotg, {handle, rotg_a, rotg_b, written(cosine), written(sine)}};
inline constexpr ParamList rotg_ex{F::rotg,
                                   {handle, rotg_a, rotg_b, Atype.named("abType"), written(cosine),
                                    written(sine), csType, executiontype}};

inline constexpr Param d1 = scalar("d1", Role::a, Access::update, Role::type_a);
inline constexpr Param d2 = scalar("d2", Role::b, Access::update, Role::type_b);
inline constexpr Param x1 = scalar("x1", Role::x, Access::update, Role::type_x);
inline constexpr Param y1 = scalar("y1", Role::y, Access::read, Role::type_y);
inline constexpr ParamList rotmg{F::rotmg, {handle, d1, d2, x1, y1, written(param)}};
inline constexpr ParamList rotmg_ex{
    F::rotmg,
    {handle, d1, Atype.named("d1Type"), d2, Btype.named("d2Type"), x1, xType.named("x1Type"), y1,
     yType.named("y1Type"), written(param), paramType, executiontype}};

// The legacy rotations have names of their own, and the complex rotg takes b by value.
inline constexpr ParamList rot_sc_ss = rot.with({cosine.named("sc"), sine.named("ss")});
inline constexpr ParamList rot_sc_cs = rot.with({cosine.named("sc"), sine.named("cs")});
inline constexpr ParamList rotg_sa =
    rotg.with({rotg_a.named("sa"), rotg_b.named("sb"), written(cosine).named("sc"),
               written(sine).named("ss")});
inline constexpr ParamList rotg_ca =
    rotg_sa.with({rotg_a.named("ca"), scalar("cb", Role::b), written(sine).named("cs")});
inline constexpr ParamList rotm_sparam = rotm.with({param.named("sparam")});
inline constexpr ParamList rotmg_sd1 =
    rotmg.with({d1.named("sd1"), d2.named("sd2"), x1.named("sx1"), y1.named("sy1"),
                written(param).named("sparam")});

// Level 2

inline constexpr ParamList gemv{F::gemv,
                                {handle, trans, m, n, alpha, A, lda, x, incx, beta, y, incy}};
inline constexpr ParamList gemv_batched =
    gemv.with({Aarray, batch_of(x, "xarray"), batch_of(y, "yarray")}).plus(batchCount);
inline constexpr ParamList gemv_strided{
    F::gemv,
    {handle, trans, m, n, alpha, A, lda, strideA, x, incx, integer64("stridex", Role::stride_x),
     beta, y, incy, integer64("stridey", Role::stride_y), batchCount}};
inline constexpr ParamList gbmv{
    F::gbmv, {handle, trans, m, n, kl, ku, alpha, A, lda, x, incx, beta, y, incy}};
inline constexpr ParamList symv{F::symv, {handle, uplo, n, alpha, A, lda, x, incx, beta, y, incy}};
inline constexpr ParamList hemv = symv.as(F::hemv);
inline constexpr ParamList sbmv{F::sbmv,
                                {handle, uplo, n, k, alpha, A, lda, x, incx, beta, y, incy}};
inline constexpr ParamList hbmv = sbmv.as(F::hbmv);
inline constexpr ParamList spmv{F::spmv, {handle, uplo, n, alpha, AP, x, incx, beta, y, incy}};
inline constexpr ParamList hpmv = spmv.as(F::hpmv);
inline constexpr ParamList trmv{F::trmv, {handle, uplo, trans, diag, n, A, lda, x, incx}};
inline constexpr ParamList trsv = trmv.as(F::trsv);
inline constexpr ParamList tbmv{F::tbmv, {handle, uplo, trans, diag, n, k, A, lda, x, incx}};
inline constexpr ParamList tbsv = tbmv.as(F::tbsv);
inline constexpr ParamList tpmv{F::tpmv, {handle, uplo, trans, diag, n, AP, x, incx}};
inline constexpr ParamList tpsv = tpmv.as(F::tpsv);
inline constexpr ParamList ger{F::ger, {handle, m, n, alpha, x, incx, y, incy, A, lda}};
inline constexpr ParamList gerc = ger.as(F::gerc);
inline constexpr ParamList syr{F::syr, {handle, uplo, n, alpha, x, incx, A, lda}};
inline constexpr ParamList her = syr.as(F::her).with({real(alpha)});
inline constexpr ParamList spr{F::spr, {handle, uplo, n, alpha, x, incx, AP}};
inline constexpr ParamList hpr = spr.as(F::hpr).with({real(alpha)});
inline constexpr ParamList syr2{F::syr2, {handle, uplo, n, alpha, x, incx, y, incy, A, lda}};
inline constexpr ParamList her2 = syr2.as(F::her2);
inline constexpr ParamList spr2{F::spr2, {handle, uplo, n, alpha, x, incx, y, incy, AP}};
inline constexpr ParamList hpr2 = spr2.as(F::hpr2);

// Level 3

inline constexpr ParamList gemm{
    F::gemm, {handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc}};
inline constexpr ParamList gemm_typed{
    F::gemm,
    {handle, transa, transb, m, n, k, alpha, A, Atype, lda, B, Btype, ldb, beta, C, Ctype, ldc}};
inline constexpr ParamList gemm_ex = gemm_typed.plus(computeType).plus(algo);
inline constexpr ParamList gemm_batched = gemm.with({Aarray, Barray, Carray}).plus(batchCount);
inline constexpr ParamList gemm_batched_typed =
    gemm_typed.with({Aarray, Barray, Carray}).plus(batchCount).plus(computeType);
inline constexpr ParamList gemm_batched_ex = gemm_batched_typed.plus(algo);
inline constexpr ParamList gemm_strided{F::gemm,
                                        {handle, transa, transb, m, n, k, alpha, A, lda, strideA, B,
                                         ldb, strideB, beta, C, ldc, strideC, batchCount}};
inline constexpr ParamList gemm_strided_ex{
    F::gemm,
    {handle, transa, transb,  m,    n, k,     alpha, A,       Atype,      lda,         strideA, B,
     Btype,  ldb,    strideB, beta, C, Ctype, ldc,   strideC, batchCount, computeType, algo}};

/// The grouped spelling of a batched list: a host array in place of each flag, size and scalar.
constexpr ParamList grouped(const ParamList& batched) {
  ParamList params(batched.family, {});
  for (Param each : batched.list()) {
    const bool shared = each.role == Role::handle || each.kind == Kind::operand_array ||
                        each.enumeration == Enumeration::data_type || each.role == Role::compute;
    if (each.role == Role::batch) {
      params.add(size("group_count", Role::group_count));
      each = each.named("group_size");
    } else if (!shared) {
      for (const char letter : std::string_view("_array"))
        each.name.letters.at(each.name.length++) = letter;
    }
    if (!shared) each.passing = Passing::array;
    params.add(each);
  }
  return params;
}
inline constexpr ParamList gemm_grouped = grouped(gemm_batched);
inline constexpr ParamList gemm_grouped_ex = grouped(gemm_batched_typed);

inline constexpr ParamList symm{F::symm,
                                {handle, side, uplo, m, n, alpha, A, lda, B, ldb, beta, C, ldc}};
inline constexpr ParamList hemm = symm.as(F::hemm);
inline constexpr ParamList spmm{F::spmm,
                                {handle, side, uplo, m, n, alpha, AP, B, ldb, beta, C, ldc}};
inline constexpr ParamList syrk{F::syrk, {handle, uplo, trans, n, k, alpha, A, lda, beta, C, ldc}};
inline constexpr ParamList syrk_typed{
    F::syrk, {handle, uplo, trans, n, k, alpha, A, Atype, lda, beta, C, Ctype, ldc}};
inline constexpr ParamList herk = syrk.as(F::herk).with({real(alpha), real(beta)});
inline constexpr ParamList herk_typed = syrk_typed.as(F::herk).with({real(alpha), real(beta)});
inline constexpr ParamList syr2k{F::syr2k,
                                 {handle, uplo, trans, n, k, alpha, A, lda, B, ldb, beta, C, ldc}};
inline constexpr ParamList her2k = syr2k.as(F::her2k).with({real(beta)});
inline constexpr ParamList syrkx = syr2k.as(F::syrkx);
inline constexpr ParamList herkx = her2k.as(F::herkx);
inline constexpr ParamList trsm{F::trsm,
                                {handle, side, uplo, trans, diag, m, n, alpha, A, lda, B, ldb}};
inline constexpr ParamList trsm_batched =
    trsm.with({batch_of(A, "A"), batch_of(B, "B")}).plus(batchCount);
inline constexpr ParamList trsm_transa = trsm.with({transa});
inline constexpr ParamList trmm = trsm.as(F::trmm).plus(C).plus(ldc);
inline constexpr ParamList trmm_in_place = trsm_transa.as(F::trmm);

// Extensions

inline constexpr ParamList geam{
    F::geam, {handle, transa, transb, m, n, alpha, A, lda, beta, B, ldb, C, ldc}};
inline constexpr ParamList dgmm{F::dgmm,
                                {handle, side.named("mode"), m, n, A, lda, x, incx, C, ldc}};
inline constexpr ParamList tpttr{F::tpttr, {handle, uplo, n, operand("AP", Role::b), A, lda}};
inline constexpr ParamList trttp{F::trttp, {handle, uplo, n, A, lda, operand("AP", Role::b)}};
inline constexpr ParamList uint8_gemm{
    F::uint8_gemm,
    {handle, transa, transb, choice("transc", Enumeration::operation, Role::value), m, n, k, A,
     integer("A_bias"), lda, B, integer("B_bias"), ldb, C, integer("C_bias"), ldc,
     integer("C_mult"), integer("C_shift")}};

// Batched factorisations

inline constexpr Param pivots = operand("P", Role::pivots, Element::int32);
inline constexpr ParamList getrf{F::getrf,
                                 {handle, n, batch_of(A, "A"), lda, pivots, info, batchSize}};
inline constexpr ParamList getrs{
    F::getrs,
    {handle, trans, n, nrhs, Aarray, lda, pivots.named("devIpiv"), Barray, ldb, info, batchSize}};
inline constexpr ParamList getri{
    F::getri, {handle, n, batch_of(A, "A"), lda, pivots, batch_of(C, "C"), ldc, info, batchSize}};
inline constexpr ParamList matinv{
    F::matinv,
    {handle, n, batch_of(A, "A"), lda, batch_of(C, "Ainv"), ldc.named("lda_inv"), info, batchSize}};
inline constexpr ParamList geqrf{
    F::geqrf,
    {handle, m, n, Aarray, lda, batch_of(operand("", Role::tau), "TauArray"), info, batchSize}};
inline constexpr ParamList gels{
    F::gels,
    {handle, trans, m, n, nrhs, Aarray, lda, Carray, ldc, info,
     operand("devInfoArray", Role::device_info, Element::int32), batchSize}};

}  // namespace shim::param_lists

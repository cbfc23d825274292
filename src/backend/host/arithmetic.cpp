#include "backend/host/arithmetic.hpp"

#include "backend/host/families.hpp"
#include "backend/host/openblas.hpp"

namespace shim::host {
namespace {

Arithmetic arithmetic_of(Family family) {
  switch (family) {
    case Family::nrm2: return nrm2;
    case Family::asum: return asum;
    case Family::iamax: return iamax;
    case Family::iamin: return iamin;
    case Family::dot:
    case Family::dotc: return dot;
    case Family::scal: return scal;
    case Family::axpy: return axpy;
    case Family::copy: return copy;
    case Family::swap: return swap;
    case Family::gemv: return gemv;
    case Family::gemm: return gemm;
    case Family::geam: return geam;
    default: return nullptr;
  }
}

/// Violations knows which types go together only where a call names its compute type.
bool has_unchecked_types(const Shape& shape) {
  return (shape.has(Role::type_a) || shape.has(Role::type_x)) && !shape.has(Role::compute);
}

/// The narrowest type of BLAS's that holds every operand. Doubles keep sums of integers exact.
DataType working_type(const Call& call, const Contract& contract) {
  bool complex = false;
  bool wide = false;
  for (const Footprint& footprint : contract.footprints()) {
    const DataType type = call.type_of(footprint.role);
    complex = complex || is_complex(type);
    wide = wide || real_type(type) == DataType::f64 || type == DataType::i32;
  }
  if (complex) return wide ? DataType::c64 : DataType::c32;
  return wide ? DataType::f64 : DataType::f32;
}

}  // namespace

Arithmetic arithmetic_for(const Routine& routine) {
  const Shape& shape = *routine.shape;
  if (shape.api == Api::xt || has_unchecked_types(shape)) return nullptr;
  return arithmetic_of(shape.family);
}

void compute(const Call& call, const Contract& contract) {
  if (!contract.has_work()) {
    if (call.has(Role::result)) set_result(call, 0);
    return;
  }
  if (!is_level1(call.family())) {
    // A size that is too large is refused before anything is written.
    for (const Role size : {Role::m, Role::n, Role::k}) blas_integer(call[size]);
  }
  const Arithmetic solve = arithmetic_for(*call.routine);
  const DataType working = working_type(call, contract);
  for (std::int64_t batch = 0; batch < call.batches(); ++batch) {
    const Problem problem(call, contract, batch, working);
    solve(problem);
    problem.write_back();
  }
}

}  // namespace shim::host

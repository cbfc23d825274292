// Every symbol of cuBLAS, on its way to run_with_fault.
#include "api/signature.hpp"
#include "faults.hpp"

template <class Result, class... Params>
static Result arrive(shim::RoutineId id, Params... params) {
  shim::Call call(id, {});
  [[maybe_unused]] std::size_t at = 0;
  (shim::put_argument(call, at++, params), ...);
  shim::run_with_fault(call);
  return shim::get_result<Result>(call);
}

#include "../harness/every_export.inc"

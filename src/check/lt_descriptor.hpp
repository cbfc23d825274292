// What a cublasLtMatmul's descriptor holds besides an LtMatmul. Each question costs a call.
#pragma once

#include "check/inspection.hpp"

namespace shim {

/// `usual` also stands for an attribute that this cuBLASLt lacks.
template <class Value>
bool sets_attribute(const Inspection& inspection, Word id, Value usual) {
  Value value = usual;
  Word written = 0;
  inspection.backend.ask(
      RoutineId::cublasLtMatmulDescGetAttribute,
      {inspection.call[Role::descriptor], id, to_word(&value), sizeof value, to_word(&written)});
  return value != usual;
}

/// Whether the call may read memory that is neither in a footprint nor in a scalar's parcel.
bool has_unmodelled_input(const Inspection& inspection);

}  // namespace shim

// Calls as text, for the log and for findings.
#pragma once

#include <string>

#include "api/host_values.hpp"

namespace shim {

/// Appends `cublasSscal_v2(handle=0x55d0, n=4, alpha=2, x=0x7f00, incx=1)`.
void append_call(std::string& text, const Call& call, const HostValues& inputs);

/// Appends ` = CUBLAS_STATUS_SUCCESS, result=30`.
void append_outcome(std::string& text, const Call& call, const HostValues& outputs);

/// Appends `12.3 us`, in the unit that suits.
void append_duration(std::string& text, std::int64_t nanoseconds);

/// One argument as `lda=32`, or as `lda_array[2]=32` in a group.
std::string argument_text(const Call& call, Role role);

}  // namespace shim

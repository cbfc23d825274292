// How the processes under `cublas-shim run` tell it what happened: a letter each, in one file.
#pragma once

#include <string>

namespace shim {

inline constexpr const char* run_report_variable = "CUBLAS_SHIM_RUN_REPORT";

enum class RunEvent : char { first_call = 'c', error = 'e' };

/// Does nothing unless the process is under `run`.
void report_to_run(RunEvent event);

/// Where this run keeps the log's buffer, if it has one. Empty unless the process is under `run`.
std::string log_buffer_path();

}  // namespace shim

// What went wrong: failures, findings, and calls that never returned.
#pragma once

#include "tool/summary/report.hpp"
#include "trace/catalog.hpp"
#include "trace/recorded_call.hpp"

namespace shim::tool::summary {

inline bool has_incident(const trace::RecordedCall& call) {
  return !call.returned() || call.failed() || !call.findings.empty();
}

/// Every one is counted, and the first 256 kinds of each are listed.
void add_incidents(Report& report, const trace::RecordedCall& call, const trace::Catalog& catalog,
                   const Occurrence& where);

}  // namespace shim::tool::summary

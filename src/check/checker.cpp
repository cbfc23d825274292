#include "check/checker.hpp"

#include "api/groups.hpp"
#include "check/arguments.hpp"

namespace shim {
namespace {

void check_arguments(const Call& call, bool doubtful, std::vector<Finding>& findings) {
  const Contract contract(call);
  for (const Violation& violation : Violations(call, contract, doubtful)) {
    if (violation.doubtful == doubtful) findings.push_back(explain(violation, call, contract));
  }
}

void check_all_arguments(Inspection& inspection, bool doubtful) {
  const Call& call = inspection.call;
  check_arguments(call, doubtful, inspection.findings);
  if (!call.is_grouped() || !inspection.findings.empty()) return;
  for_each_group(call,
                 [&](const Call& group) { check_arguments(group, doubtful, inspection.findings); });
}

}  // namespace

bool Checker::concerns(const Routine& routine) {
  const Shape& shape = *routine.shape;
  return shape.has(Role::handle) || shape.sizes != 0 || shape.scalars != 0;
}

Status Checker::before(Inspection& inspection) {
  check_all_arguments(inspection, false);
  return inspection.findings.empty() ? Status::success : report_from(0, inspection);
}

void Checker::after_failure(Inspection& inspection) {
  if (!inspection.findings.empty()) return;
  check_all_arguments(inspection, true);
  if (inspection.findings.empty() && inspection.call.status == Status::not_supported) {
    if (auto finding = explain_refused_types(inspection.call))
      inspection.findings.push_back(*finding);
  }
  report_from(0, inspection);
}

Status Checker::report_from(std::size_t first, const Inspection& inspection) {
  Status refusal = Status::success;
  for (const Finding& finding : std::span(inspection.findings).subspan(first)) {
    reporter_.report(inspection, finding);
    if (refusal == Status::success) refusal = finding.fatal;
  }
  return refusal;
}

}  // namespace shim

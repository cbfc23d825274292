#include "check/checker.hpp"

#include "api/groups.hpp"
#include "check/arguments.hpp"
#include "check/batch_rules.hpp"
#include "check/blame.hpp"
#include "check/handle_rules.hpp"
#include "check/operand_rules.hpp"
#include "check/overlap_rules.hpp"
#include "check/value_rules.hpp"

namespace shim {
namespace {

bool has_error_from(std::size_t first, const Inspection& inspection) {
  return std::ranges::any_of(
      std::span(inspection.findings).subspan(first),
      [](const Finding& each) { return rule(each.rule).severity == Severity::error; });
}

[[gnu::cold]] void add_violation(Inspection& inspection, const Violation& violation,
                                 const Call& call, const Contract& contract) {
  inspection.add(explain(violation, call, contract));
}

/// Returns whether the arguments are legal.
[[gnu::always_inline]] inline bool check_arguments(Inspection& inspection, const Call& call,
                                                   const Contract& contract, bool doubtful) {
  const Violations violations(call, contract, doubtful);
  for (const Violation& violation : violations) {
    if (violation.doubtful == doubtful) add_violation(inspection, violation, call, contract);
  }
  return violations.empty();
}

/// cuBLASXt spreads its operands over the host and several GPUs, and a transfer's have no type.
bool may_scan(const Inspection& inspection) {
  const Call& call = inspection.call;
  return inspection.device != nullptr && computes(call.family()) && call.shape->api != Api::xt &&
         !inspection.is_capturing();
}

[[gnu::noinline]] void check_deeply(Inspection& inspection, const Call& call,
                                    const Contract& contract) {
  const Factors factors = read_factors(inspection, call);
  const Operands operands(call, contract, factors.alpha, factors.beta);
  const std::size_t known = inspection.findings.size();
  check_operands(inspection, call, operands);
  if (inspection.findings.size() == known) check_overlaps(inspection, call, operands);
  inspection.scanned = inspection.findings.size() == known && !inspection.faulted_before &&
                       check_batch_entries(inspection, call, operands) &&
                       inspection.findings.size() == known;
  if (inspection.scanned) scan_before(inspection, call, operands);
}

}  // namespace

bool Checker::concerns(const Routine& routine) const {
  const Shape& shape = *routine.shape;
  if (level_ >= CheckLevel::memory && shape.api == Api::legacy) return true;
  return shape.has(Role::handle) || shape.sizes != 0 || shape.scalars != 0;
}

/// `call` is the inspection's, or one group of it.
void Checker::check_problem(Inspection& inspection, const Call& call) const {
  const Contract contract(call);
  if (!check_arguments(inspection, call, contract, false) || level_ < CheckLevel::memory) return;
  if (call.is_grouped() || !has_operands(call.family())) return;

  const std::size_t known = inspection.findings.size();
  const Factors factors = check_scalars(inspection, call, contract);
  if (level_ == CheckLevel::deep && contract.has_work() && !has_error_from(0, inspection) &&
      may_scan(inspection)) {
    return check_deeply(inspection, call, contract);
  }
  const Operands operands(call, contract, factors.alpha, factors.beta);
  check_operands(inspection, call, operands);
  if (inspection.findings.size() == known || !has_error_from(known, inspection))
    check_overlaps(inspection, call, operands);
}

/// Returns whether the call's plan settles it, so that the rules need not see it.
bool Checker::vouch_for(Inspection& inspection) {
  const Call& call = inspection.call;
  const Plan* plan = level_ == CheckLevel::deep ? nullptr : plans_.find_or_add(call);
  if (plan == nullptr || !plan->legal || has_null_pointer(call, *plan)) return false;
  if (level_ == CheckLevel::args) return true;
  if (!plan->ordinary || !operands_look_sound(call, *plan, inspection.device)) return false;
  const ScalarSides sides = inspection.sides();
  if (!sides.alpha || !scalars_look_sound(call, plan->scalars, inspection.device, thread_state))
    check_scalars(inspection, call, Contract(call));
  return true;
}

Status Checker::before(Inspection& inspection) {
  const Call& call = inspection.call;
  if (level_ >= CheckLevel::memory) {
    if (call.shape->api == Api::legacy) {
      check_for_stray_handle(inspection);
    } else if (call.has(Role::handle) && call.family() != Family::create) {
      check_handle(inspection);
    }
    // With the wrong kind of handle, or none, the other arguments are not worth a word.
    if (!inspection.findings.empty() && inspection.findings.front().fatal) [[unlikely]]
      return report_from(0, inspection);
    if (call.has(Role::workspace)) check_workspace(inspection);
  }
  if (!vouch_for(inspection)) check_problem(inspection, call);
  if (call.is_grouped() && !has_error_from(0, inspection)) [[unlikely]] {
    for_each_group(call, [&](const Call& group) { check_problem(inspection, group); });
  }
  return inspection.findings.empty() ? Status::success : report_from(0, inspection);
}

void Checker::explain_failure(Inspection& inspection) const {
  const Call& call = inspection.call;
  const std::size_t known = inspection.findings.size();
  const auto check_doubts = [&](const Call& each) {
    check_arguments(inspection, each, Contract(each), true);
  };
  check_doubts(call);
  if (call.is_grouped() && inspection.findings.size() == known) for_each_group(call, check_doubts);
  if (inspection.findings.size() == known && level_ >= CheckLevel::memory) assign_blame(inspection);
  // The CPU back end refuses much that cuBLAS takes, and says so itself.
  const bool from_cublas = inspection.device == nullptr || !inspection.device->is_emulated();
  if (inspection.findings.size() == known && call.status == Status::not_supported && from_cublas) {
    if (auto finding = explain_refused_types(call)) inspection.add(*finding);
  }
}

void Checker::check_outcome(Inspection& inspection) {
  const std::size_t known = inspection.findings.size();
  if (inspection.call.status != Status::success) {
    if (!has_error_from(0, inspection)) explain_failure(inspection);
  } else if (!inspection.scanned) {
    if (level_ >= CheckLevel::memory) check_handle_habits(inspection);
  } else if (!has_error_from(0, inspection)) {
    for_each_group(inspection.call, [&](const Call& each) {
      const Contract contract(each);
      if (!contract.has_work() || inspection.findings.size() > known) return;
      const Factors factors = read_factors(inspection, each);
      scan_after(inspection, each, Operands(each, contract, factors.alpha, factors.beta));
    });
  }
  if (inspection.findings.size() > known) report_from(known, inspection);
}

void Checker::report_late(Inspection& inspection, std::vector<Finding> findings) {
  const std::size_t known = inspection.findings.size();
  for (Finding& finding : findings) inspection.add(std::move(finding));
  report_from(known, inspection);
}

Status Checker::report_from(std::size_t first, Inspection& inspection) {
  Status refusal = Status::success;
  for (Finding& finding : std::span(inspection.findings).subspan(first)) {
    finding.is_suppressed = !reporter_.report(inspection, finding);
    const bool heeded = !finding.is_suppressed && rule(finding.rule).severity == Severity::error;
    const bool refused = on_error_ != OnError::forward &&
                         (finding.fatal || (heeded && on_error_ == OnError::refuse));
    if (refused && refusal == Status::success) refusal = finding.refusal;
    if (heeded && on_error_ == OnError::abort) inspection.must_abort = true;
  }
  return refusal;
}

}  // namespace shim

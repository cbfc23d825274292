// The deep checks (--check deep) look for NaN and infinity in a call's operands. This file decides
// which operands to scan and when, and value_rules.cpp interprets the results.
//
// A scan is a kernel that is queued on the call's own stream, so the program normally does not wait
// for it. Inputs that the call overwrites are scanned before the call, and everything else after
// it. If the results are not ready when the call returns, the finding is reported later.
#include "base/cold_lock.hpp"
#include "base/messages.hpp"
#include "check/operand_rules.hpp"
#include "check/silent_rules.hpp"
#include "cuda/pending_scans.hpp"
#include "findings/current_mark.hpp"
#include "stacks/python_stack.hpp"

namespace shim {
namespace {

/// Reading an alpha or beta from device memory synchronises the stream. Unless `may_wait` allows
/// that, such a factor is left unknown.
Factors read_factors(const CallContext& context, const Call& call, bool may_wait) {
  const FactorReader read = [&](const Call& problem, Role role) {
    const DataType type = problem.type_of(role);
    if (size_of(type) == 0) return Factor::other;
    if (context.sides().on_host(role)) return factor_at(problem.address(role), type);
    if (!may_wait) return Factor::unknown;
    Call::Value scalar{};
    return context.device->read(&scalar, problem[role], size_of(type), context.stream())
               ? factor_at(&scalar, type)
               : Factor::other;
  };
  return {factor_of(call, Role::alpha, read), factor_of(call, Role::beta, read)};
}

/// Assumes that an unknown factor is not zero, so that every operand is read.
Operands operands_read(const Call& call, const Contract& contract, Factors factors) {
  const auto assumed = [](Factor of) { return of == Factor::unknown ? Factor::other : of; };
  return {call, contract, assumed(factors.alpha), assumed(factors.beta)};
}

bool is_overwritten(const Operand& input, const Operands& operands) {
  return std::ranges::any_of(operands, [&](const Operand& each) {
    // Two arrays of pointers may name the same matrices.
    return writes(each.footprint.access) &&
           (each.address == input.address ||
            (each.footprint.indirect && input.footprint.role == Role::c));
  });
}

bool is_addend(const Call& call, const Footprint& input) {
  return (input.read_unless_zero == Role::beta && input.role != Role::c_scale) ||
         input.role == Role::bias || call.family() == Family::lt_transform ||
         call.family() == Family::geam || call.family() == Family::axpy;
}

/// The order decides which input is blamed if several contain a NaN: first those that the call
/// overwrites, then the other operands, and then the scalars.
std::vector<OperandScan> choose_scans(const CallContext& context, const Call& call,
                                      const Operands& operands) {
  std::vector<OperandScan> chosen;
  chosen.reserve(operands.all().size() + 4);
  for (const Operand& operand : operands) {
    const Role role = operand.footprint.role;
    const DataType type = call.type_of(role);
    if (non_finite_mask(type) == 0) continue;
    OperandScan each{.data = {operand, type, call.group, {}, is_row_major(call, role)},
                     .is_output = true,
                     .has_negative_increment = call.lt == nullptr && call[step_role(role)] < 0};
    if (each.data.is_written()) {
      chosen.push_back(each);
      chosen.back().may_saturate = may_saturate(call, each.data) && !context.is_capturing();
    }
    each.is_output = false;
    each.is_before_call = is_overwritten(operand, operands);
    each.is_addend = is_addend(call, operand.footprint);
    if (each.data.is_read())
      chosen.insert(each.is_before_call ? chosen.begin() : chosen.end(), each);
  }
  std::vector<OperandData> scalars;
  add_scalars(call, context.sides(), Place::host, scalars);
  add_scalars(call, context.sides(), Place::device, scalars);
  for (OperandData& data : scalars) {
    constexpr std::array wanted{Role::alpha, Role::beta, Role::cosine, Role::sine, Role::result};
    const bool is_result = data.role() == Role::result;
    if (std::ranges::count(wanted, data.role()) != 0)
      chosen.push_back({std::move(data), is_result});
  }
  // Kernel launches are expensive, so the inputs are scanned in the same launch as the outputs,
  // after the call, if possible. They all go before the call if one of them has to anyway. They
  // also must if the call synchronises its stream: once it returns, the program may assume that
  // nothing reads the inputs any more, and overwrite them.
  if (may_wait(call) || std::ranges::any_of(chosen, &OperandScan::is_before_call)) {
    for (OperandScan& each : chosen) each.is_before_call = !each.is_output;
  }
  return chosen;
}

void queue_scans(const CallContext& context, CallScans& scans, bool is_before_call) {
  std::vector<Region> regions;
  std::vector<Scan*> places;
  for (OperandScan& each : scans.operands) {
    if (each.is_before_call != is_before_call) continue;
    std::optional<Region> region = region_of(each.data);
    if (region && each.may_saturate) region->wants_sums = 1;
    if (!region) {
      scans.has_every_input = false;
    } else if (each.data.operand.footprint.place == Place::host) {
      each.scan = scan_on_host(*region);
    } else {
      regions.push_back(*region);
      places.push_back(&each.scan);
    }
  }
  if (regions.empty()) return;
  std::vector<Scan> queued = context.device->scan(regions, context.stream(), scans.is_captured);
  for (std::size_t at = 0; at < queued.size(); ++at) {
    if ((*places[at] = std::move(queued[at])) != nullptr) continue;
    scans.has_every_input = false;
    say_once("a scan for NaN could not run on the GPU, so some values go unchecked");
  }
}

}  // namespace

std::vector<Scan> CallScans::all() const {
  std::vector<Scan> scans(operands.size());
  std::ranges::transform(operands, scans.begin(), &OperandScan::scan);
  return scans;
}

bool check_deeply(CallContext& context, const Call& call, const Contract& contract) {
  const std::size_t known = context.findings.size();
  CallScans scans{
      .purpose = backward_purpose(),
      .is_a_transposed = (call.lt != nullptr ? call.lt->transa : call.choice(Role::transa)) != 0,
      .is_b_transposed = (call.lt != nullptr ? call.lt->transb : call.choice(Role::transb)) != 0,
      .is_captured = context.is_capturing()};
  const bool is_indirect = std::ranges::any_of(contract.footprints(), &Footprint::indirect);
  const bool may_be_singular = may_be_reported_singular(call);
  if (scans.is_captured && (may_be_singular || call.group >= 0)) return false;
  scans.waits = !scans.is_captured &&
                (context.waits_for_scans || may_be_singular || context.device->is_emulated());

  const auto check_with = [&](bool may_wait) {
    scans.factors = read_factors(context, call, may_wait);
    Operands operands = operands_read(call, contract, scans.factors);
    operands.add_workspace(context.workspace());
    check_operands(context, call, operands);
    check_overlaps(context, call, operands);
    return context.findings.size() == known;
  };
  bool has_valid_operands = check_with(scans.waits || (is_indirect && !scans.is_captured));
  const bool has_unknown_factor =
      scans.factors.alpha == Factor::unknown || scans.factors.beta == Factor::unknown;
  // An operand that looks wrong is fine if a factor of zero leaves it unread. To be sure, drop the
  // findings, wait for the real factors and check again. A stream that is being captured cannot be
  // waited for.
  if (has_unknown_factor && (!has_valid_operands || is_indirect)) {
    context.findings.erase(context.findings.begin() + static_cast<std::ptrdiff_t>(known),
                           context.findings.end());
    if (scans.is_captured) return false;
    has_valid_operands = check_with(true);
  }
  const Operands operands = operands_read(call, contract, scans.factors);
  // If the operands are valid, a finding from here on comes from data that only the deep checks
  // read. The default checks would let the call run and report its races, so those are still
  // reported even if the call is refused.
  context.is_refused_for_its_data = has_valid_operands;
  if (!has_valid_operands || context.faulted_before ||
      (!scans.is_captured && !check_batch_entries(context, call, operands)) ||
      context.findings.size() != known)
    return true;

  scans.operands = choose_scans(context, call, operands);
  // The scan does not cover rotm's `param` array.
  scans.has_every_input = !call.has(Role::param) && contract.is_exact();
  scans.has_output_scale = call.lt != nullptr && call.lt->d_scale != 0;
  if (!scans.is_captured) check_layouts(context, call, operands);
  if (call.family() == Family::gemm && call[Role::k] == 0) scans.factors.alpha = Factor::zero;
  scans.is_no_op_if_alpha_is_zero =
      has_unknown_factor && Operands(call, contract, Factor::zero, Factor::one).all().empty();
  if (!scans.is_captured) queue_scans(context, scans, true);
  if (!scans.is_captured && call.family() == Family::trsm) remember_if_lu_factor(context, call);
  context.scans.push_back(std::make_shared<CallScans>(std::move(scans)));
  return true;
}

void scan_results(CallContext& context) {
  std::vector<std::shared_ptr<CallScans>> all = std::exchange(context.scans, {});
  if (all.empty() || context.has_error() || all.front()->is_captured) return;
  for (const std::shared_ptr<CallScans>& scans : all) queue_scans(context, *scans, false);
  if (all.front()->waits) context.device->synchronize(context.stream());
  if (context.stack == 0) context.stack = call_stack(context.caller, StackUse::call);
  follow_results(context, *all.front());
  for (const std::shared_ptr<CallScans>& scans : all) {
    scans->call = context.origin();
    scans->passes = passes_so_far();
    if (!scans->are_done()) {
      const ColdLock lock;
      scans->mark = current_mark();
      context.scans.push_back(scans);
      continue;
    }
    // A NaN is traced to its origin only if calls are judged in order. This call may have waited
    // for its stream, and so finished the scans of earlier calls that nobody has collected yet.
    pending_scans::collect();
    std::optional<Finding> finding = judge(*scans, [&](std::int64_t batch) {
      const bool is_singular = scans->waits && is_reported_singular(context, context.call, batch);
      if (is_singular && context.call.family() != Family::getrf) watch::note_use_of_failure();
      return is_singular;
    });
    put_in_context(*scans, finding);
    if (finding) return context.add(std::move(*finding));
  }
}

void capture_scans(CallContext& context, bool is_after) {
  if (!watch::is_on() || context.scans.empty() || !context.scans.front()->is_captured ||
      context.has_error() || context.call.status != Status::success)
    return;
  const std::shared_ptr<CallScans>& scans = context.scans.front();
  queue_scans(context, *scans, !is_after);
  if (!is_after) return;
  scans->call = context.origin();
  const auto all = watch::scans_of_capture(context.stream(), std::make_shared<GraphScans>());
  const ColdLock lock;  // several threads may add to one capture
  if (all != nullptr) all->calls.push_back(scans);
}

}  // namespace shim

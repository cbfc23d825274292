#include "verify/verification.hpp"

#include "api/groups.hpp"
#include "api/lt_matmul.hpp"
#include "base/floating_point.hpp"
#include "check/lt_descriptor.hpp"
#include "verify/wording.hpp"

namespace shim::verify {
namespace {

/// The elements that a call's check may read before it turns to sampling: some milliseconds' work.
constexpr double effort = 1 << 24;

/// Whether it is D = alpha * op(A) * op(B) + beta * C, with or without a bias.
Obstacle obstacle_in_descriptors(const Inspection& inspection) {
  const LtMatmul& lt = *inspection.call.lt;
  constexpr std::int32_t transc = 5, untransposed = 0, fill_mode = 6, full = 2;
  const bool has_bias = lt.epilogue == LtMatmul::bias_epilogue;
  for (const LtLayout& layout : lt.layouts) {
    // FP8 and narrower types come with scale factors.
    const auto type = static_cast<DataType>(layout.type);
    if (!format_of(type) && real_type(type) != DataType::i8) return obstacles::types;
    if (is_tiled_or_planar(layout) || (has_bias && layout.pointer_array != 0))
      return obstacles::options;
  }
  if (has_bias && !format_of(lt.type_of(Role::bias))) return obstacles::types;
  const bool is_plain = (has_bias || lt.epilogue == LtMatmul::plain_epilogue) &&
                        !lt.scales_by_vector() && !has_unmodelled_input(inspection) &&
                        !sets_attribute(inspection, transc, untransposed) &&
                        !sets_attribute(inspection, fill_mode, full);
  return is_plain ? Obstacle() : obstacles::options;
}

/// With a zero increment or stride, it is a race which of the values stays.
bool repeats_an_output(const Contract& contract) {
  return std::ranges::any_of(contract.footprints(), [](const Footprint& each) {
    return writes(each.access) && !each.empty() &&
           ((each.storage == Storage::vector && each.ld == 0 && each.cols > 1) ||
            (!each.indirect && each.stride == 0 && each.batches > 1));
  });
}

bool is_error(const Finding& finding) { return rule(finding.rule).severity == Severity::error; }

bool has_work(const Problem& problem, const Contract& contract) {
  if (contract.footprints().empty()) return true;  // it works on its scalars
  return std::ranges::any_of(contract.footprints(), [&](const Footprint& each) {
    return each.place != Place::host && problem.uses(each.role);
  });
}

}  // namespace

Verification::Verification(Tally& tally, const Inspection& inspection)
    : tally_(tally), inspection_{inspection.call,   inspection.backend, inspection.handles,
                                 inspection.caller, inspection.thread,  inspection.number,
                                 inspection.device, inspection.handle,  inspection.switched_mode} {
  // With no driver in the process, a library can only be working on host memory.
  if (inspection_.device == nullptr) inspection_.device = &host_device();
  const DefaultFloatingPoint environment;
  try {
    obstacle_ = std::ranges::any_of(inspection.findings, is_error) ? obstacles::faulty : begin();
  } catch (const std::bad_alloc&) {
    obstacle_ = obstacles::too_large;
  }
}

Obstacle Verification::begin() {
  if (inspection_.is_capturing()) return obstacles::captured;
  if (inspection_.call.lt != nullptr) {
    if (const Obstacle found = obstacle_in_descriptors(inspection_); !found.empty()) return found;
  }
  return snapshot_.take_inputs(inspection_);
}

/// `call` is the inspection's, or one group of it.
Verdict Verification::judge(const Call& call) {
  const Contract contract(call);
  const Accuracy accuracy = accuracy_of(inspection_, call);
  Verdict verdict;
  verdict.obstacle = repeats_an_output(contract) ? obstacles::repeated_output : accuracy.obstacle;
  if (!verdict.obstacle.empty() || !has_work(Problem(call, contract, snapshot_, 0), contract))
    return verdict;

  const std::int64_t batches =
      call.lt != nullptr ? contract.find(Role::d)->batches : call.batches();
  // A call that comes again is sampled in other places, and a run that comes again in the same.
  Judge judge(accuracy, effort / static_cast<double>(batches), inspection_.number);
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    const Problem problem(call, contract, snapshot_, batch);
    const Claim claim = claim_of(problem);
    if (!claim.nonsense) {
      verdict.merge(judge.judge(problem, claim));
    } else if (problem.has_non_finite_input()) {
      verdict.obstacle = obstacles::non_finite;
    } else {
      inspection_.add(wrong_result(call, *claim.nonsense));
      return verdict;
    }
  }
  if (verdict.beyond != 0) {
    inspection_.add(wrong_result(call, verdict));
  } else if (accuracy.reduced && is_worse_than_fp32(verdict) &&
             tally_.is_new_site(*call.routine, inspection_.caller)) {
    inspection_.add(reduced_precision(*accuracy.reduced, verdict));
  }
  return verdict;
}

std::vector<Finding> Verification::finish() {
  const DefaultFloatingPoint environment;
  Verdict verdict;
  verdict.obstacle = inspection_.call.status == Status::success ? obstacle_ : obstacles::faulty;
  try {
    if (verdict.obstacle.empty()) verdict.obstacle = snapshot_.take_outputs(inspection_);
    if (verdict.obstacle.empty())
      for_each_group(inspection_.call, [&](const Call& each) { verdict.merge(judge(each)); });
  } catch (const std::bad_alloc&) {
    verdict.obstacle = obstacles::too_large;
  }
  tally_.count(*inspection_.call.routine, verdict.obstacle, verdict.is_sampled);
  return std::move(inspection_.findings);
}

}  // namespace shim::verify

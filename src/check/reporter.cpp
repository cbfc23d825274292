#include "check/reporter.hpp"

#include "base/text.hpp"
#include "base/thread.hpp"

namespace shim {
namespace {

std::string as_text(const Inspection& inspection, const Finding& finding) {
  const Rule& broken = rule(finding.rule);
  std::string text = format("cublas-shim: {} [{}] {}, call {}", name_of(broken.severity), broken.id,
                            inspection.call.routine->source_name(), inspection.number);
  if (inspection.thread != 1) text += format(" of thread {}", inspection.thread);
  text += format("\n  {}\n", finding.message);
  if (!finding.hint.empty()) text += format("  hint: {}\n", finding.hint);
  return text;
}

std::string as_json(const Inspection& inspection, const Finding& finding) {
  const Rule& broken = rule(finding.rule);
  return format(
      R"({{"severity":"{}","rule":"{}","routine":"{}","argument":{},"message":{},"hint":{},"pid":{},"thread":{},"call":{}}})"
      "\n",
      name_of(broken.severity), broken.id, inspection.call.routine->name.view(),
      json_string(finding.argument), json_string(finding.message), json_string(finding.hint),
      process_id(), inspection.thread, inspection.number);
}

}  // namespace

Reporter::Reporter(const Options& options) {
  if (!options.findings.empty()) json_.emplace("findings", options.findings);
}

void Reporter::report(const Inspection& inspection, const Finding& finding) {
  standard_error().write(as_text(inspection, finding));
  if (json_) json_->write(as_json(inspection, finding));
}

}  // namespace shim

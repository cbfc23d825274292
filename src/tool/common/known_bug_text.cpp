#include "tool/common/known_bug_text.hpp"

#include "base/text.hpp"
#include "tool/common/formatting.hpp"

namespace shim::tool {
namespace {

using known_bugs::Bug;
using known_bugs::Evidence;
using known_bugs::Version;

std::string_view symptom_of(const Bug& bug) {
  constexpr std::array<std::string_view, 4> names{"wrong result", "fault or bad access",
                                                  "the process ends", "GPU hang"};
  return names.at(static_cast<std::size_t>(bug.symptom));
}

std::string versions_of(const Bug& bug) {
  if (bug.first == bug.last && bug.last.is_known()) return bug.last.text();
  std::vector<std::string> parts;
  if (bug.first.is_known()) parts.push_back("from " + bug.first.text());
  if (bug.last.is_known()) parts.push_back("up to " + bug.last.text());
  return parts.empty() ? "before the fix" : join(parts, " ");
}

std::string fixes_of(const Bug& bug) {
  std::vector<std::string> fixes;
  for (const Version& fix : bug.fixes) {
    if (fix.is_known()) fixes.push_back(fix.text());
  }
  return fixes.empty() ? "not known" : join(fixes, ", ");
}

std::string gpus_of(const Bug& bug) {
  return bug.gpus.empty() ? "any" : join(split(bug.gpus, ' '), ", ");
}

std::string_view finding_for(const Bug& bug) {
  if (bug.condition == nullptr) return "none";
  return bug.evidence == Evidence::reproduced ? "error"
         : bug.evidence == Evidence::exact    ? "warning"
                                              : "note";
}

std::string_view whether_reproduced(const Bug& bug) {
  return bug.evidence == Evidence::reproduced ? "yes" : "no";
}

}  // namespace

std::string known_bug_line(const Bug& bug, Version installed) {
  const Version fix = bug.fix_for(installed);
  return format("{:<17} {}{}", bug.id, bug.title,
                fix.is_known() ? format(" (fixed in {})", fix.text()) : "");
}

std::string known_bug_description(const Bug& bug) {
  std::string text = format(
      "{}\n\n- Symptom: {}\n- cuBLAS versions: {}\n- Fixed in: {}\n- Compute capability: {}\n"
      "- Reproduced: {}\n- Finding: {}\n",
      wrapped(format("{}. {}", bug.title, bug.description), 96), symptom_of(bug), versions_of(bug),
      fixes_of(bug), gpus_of(bug), whether_reproduced(bug), finding_for(bug));
  if (!bug.source.empty()) text += format("- Source: the release notes of {}\n", bug.source);
  if (!bug.workaround.empty())
    text += '\n' + wrapped(format("Workaround: {}", bug.workaround), 96) + '\n';
  return text;
}

std::string known_bugs_page() {
  std::string page = format(
      "# Known bugs of cuBLAS\n\n"
      "This page is the output of `cublas-shim explain --known-bugs`.\n\n"
      "These are bugs in cuBLAS itself that give wrong results, bad accesses or hangs. They come "
      "from\nNVIDIA's release notes for CUDA 11.0 to 13.4 Update 1 and for cuBLAS's patch releases "
      "up to 13.6.2,\nand from this project's tests. Nothing is listed for a cuBLAS after 13.8.0. "
      "\"Reproduced\" means seen\nwith cuBLAS {} on an H100 or an H200.\n\n"
      "The rule `known-bug` reports a call that triggers one, as [Checks](checks.md#known-bugs) "
      "describes,\nand `cublas-shim doctor` lists those of the installed version and GPU. Versions "
      "are those of cuBLAS,\nwhich differ from the toolkit's: CUDA 13.0 Update 2 has cuBLAS 13.1.0."
      " Where several versions have\na fix, all but the last are patch releases, and the versions "
      "between them still have the bug.\n\n"
      "`cublas-shim explain ID` describes a bug, with its source and any workaround.\n\n"
      "| Id | Bug | Versions | Fixed in | Compute capability | Reproduced | Finding |\n"
      "|---|---|---|---|---|---|---|\n",
      known_bugs::reproduced_on.version.text());
  for (const Bug& bug : known_bugs::table()) {
    page += format("| {} | {} | {} | {} | {} | {} | {} |\n", bug.id, bug.title, versions_of(bug),
                   fixes_of(bug), gpus_of(bug), whether_reproduced(bug), finding_for(bug));
  }
  return page;
}

}  // namespace shim::tool

#include "tool/verbs.hpp"

#include <algorithm>
#include <cctype>

namespace shim::tool {

// Each is defined in the file of its name.
// NOLINTBEGIN(readability-redundant-declaration): only when all sources are compiled as one
Verb run_verb();
Verb dump_verb();
Verb summary_verb();
Verb export_verb();
Verb diff_verb();
Verb replay_verb();
Verb repro_verb();
Verb explain_verb();
Verb doctor_verb();
// NOLINTEND(readability-redundant-declaration)

std::string Parameter::shown_name() const {
  std::string shown = name;
  if (!is_option()) std::ranges::transform(shown, shown.begin(), toupper);
  return shown;
}

std::vector<Verb> all_verbs() {
  std::vector<Verb> verbs;
  verbs.push_back(run_verb());
  verbs.push_back(dump_verb());
  verbs.push_back(summary_verb());
  verbs.push_back(export_verb());
  verbs.push_back(diff_verb());
  verbs.push_back(replay_verb());
  verbs.push_back(repro_verb());
  verbs.push_back(explain_verb());
  verbs.push_back(doctor_verb());
  return verbs;
}

}  // namespace shim::tool

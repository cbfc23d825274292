#include "tool/run_report_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/text.hpp"
#include "tool/verbs.hpp"

namespace shim::tool {

RunReportFile::RunReportFile() {
  std::error_code no_folder;
  path_ = std::filesystem::temp_directory_path(no_folder) / "cublas-shim-XXXXXX";
  const int descriptor = mkstemp(path_.data());
  if (descriptor < 0)
    throw Failure(format("cannot make a temporary file: {}. Set TMPDIR to a writable folder.",
                         error_text(errno)));
  close(descriptor);
  path_ = std::filesystem::absolute(path_);
  setenv(run_report_variable, path_.c_str(), 1);
}

RunReportFile::~RunReportFile() {
  unlink(path_.c_str());
  unsetenv(run_report_variable);
}

bool RunReportFile::saw(RunEvent event) const {
  return std::ranges::count(events(), event, &ReportedEvent::event) > 0;
}

}  // namespace shim::tool

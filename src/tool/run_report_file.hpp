// The file that a program's processes report to.
#pragma once

#include "base/run_report.hpp"

namespace shim::tool {

/// Processes that start while this lives will write to it.
class RunReportFile {
 public:
  RunReportFile();
  ~RunReportFile();
  RunReportFile(const RunReportFile&) = delete;
  RunReportFile& operator=(const RunReportFile&) = delete;

  [[nodiscard]] std::vector<ReportedEvent> events() const { return read_run_report(path_); }
  [[nodiscard]] bool saw(RunEvent event) const;

 private:
  std::string path_;
};

}  // namespace shim::tool

#include "base/run_report.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "base/files.hpp"

namespace shim {

void report_to_run(RunEvent event) {
  const char* path = secure_getenv(run_report_variable);
  const int descriptor = path == nullptr ? -1 : open_file(path, O_WRONLY | O_APPEND);
  if (descriptor < 0) return;
  const char letter = static_cast<char>(event);
  write_fully(descriptor, {&letter, 1});
  close(descriptor);
}

// Not beside the report, which may be on a disk, or on one that other machines share.
std::string log_buffer_path() {
  const char* report = secure_getenv(run_report_variable);
  const char* name = report == nullptr ? nullptr : std::strrchr(report, '/');
  return name == nullptr ? "" : std::string("/dev/shm") + name + ".log";
}

}  // namespace shim

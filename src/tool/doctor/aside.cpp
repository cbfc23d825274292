#include "tool/doctor/aside.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tool/verbs.hpp"

namespace shim::tool {
namespace {

constexpr unsigned patience_seconds = 60;

std::string take_contents(int descriptor) {
  std::string contents = read_file(format("/proc/self/fd/{}", descriptor)).value_or("");
  close(descriptor);
  return contents;
}

[[noreturn]] void answer_and_exit(const std::function<std::vector<std::string>()>& question,
                                  int fields, int printed) {
  dup2(printed, STDOUT_FILENO);
  dup2(printed, STDERR_FILENO);
  alarm(patience_seconds);
  try {
    for (const std::string& field : question()) write_fully(fields, field + '\0');
    _exit(0);
  } catch (const std::exception& error) {
    write_fully(fields, error.what());
    _exit(1);
  }
}

}  // namespace

Reply ask_aside(const std::function<std::vector<std::string>()>& question) {
  const int fields = memfd_create("fields", MFD_CLOEXEC);
  const int printed = memfd_create("printed", MFD_CLOEXEC);
  const sighandler_t inherited = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fields >= 0 && printed >= 0 ? fork() : -1;
  if (child < 0) throw Failure("cannot start a process: " + error_text(errno));
  if (child == 0) answer_and_exit(question, fields, printed);
  int status = 0;
  waitpid(child, &status, 0);
  std::signal(SIGCHLD, inherited);

  Reply answer{{}, take_contents(printed), ""};
  const std::string all = take_contents(fields);
  if (WIFSIGNALED(status)) {
    answer.failure = WTERMSIG(status) == SIGALRM
                         ? format("it gave no answer in {} seconds", patience_seconds)
                         : format("it crashed ({})", strsignal(WTERMSIG(status)));
  } else if (status != 0) {
    answer.failure = all.empty() ? format("it exited with {}", WEXITSTATUS(status)) : all;
  } else {
    for (std::size_t at = 0; at < all.size(); at += answer.fields.back().size() + 1)
      answer.fields.emplace_back(&all[at]);
  }
  return answer;
}

}  // namespace shim::tool

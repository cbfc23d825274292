#include "tool/common/sites.hpp"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "stacks/folding.hpp"
#include "stacks/module_file.hpp"

namespace shim::tool {
namespace {

constexpr std::size_t max_symbolizers = 128;
constexpr unsigned lookup_timeout_seconds = 30;

struct Answer {
  std::string function, file;
  int line = 0;

  void fields(auto& visit) { visit(function, file, line); }
};

bool is_unchanged(const trace::Site& site) {
  struct stat status {};
  return stat(site.module.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         status.st_size == site.module_size &&
         status.st_mtim.tv_sec == site.module_time / 1'000'000'000 &&
         status.st_mtim.tv_nsec == site.module_time % 1'000'000'000;
}

[[noreturn]] void serve_lookups(int socket, const std::string& module) noexcept {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
  const ModuleFile file(module);
  for (std::uint64_t offset = 0; recv(socket, &offset, sizeof offset, 0) > 0;) {
    alarm(lookup_timeout_seconds);
    const Frame frame = file.frames_at({"", "", 0, module, offset}).front();
    alarm(0);
    const std::string bytes = trace::encoded(Answer{frame.function, frame.file, frame.line});
    send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

/// Reads one module in a child process, so that a malformed module cannot crash the subcommand.
class Sites::Symbolizer {
 public:
  explicit Symbolizer(std::string path) : module(std::move(path)) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
    child_ = fork();
    close(ends[child_ == 0 ? 0 : 1]);
    if (child_ == 0) serve_lookups(ends[1], module);
    socket_ = ends[0];
  }
  ~Symbolizer() {
    close(socket_);
    if (child_ > 0 && kill(child_, SIGKILL) == 0) waitpid(child_, nullptr, 0);
  }
  Symbolizer(const Symbolizer&) = delete;
  Symbolizer& operator=(const Symbolizer&) = delete;

  [[nodiscard]] Answer ask(std::uint64_t offset) const {
    if (send(socket_, &offset, sizeof offset, MSG_NOSIGNAL) < 0) return {};
    std::string bytes(3 * trace::longest_text, '\0');
    bytes.resize(std::max<ssize_t>(recv(socket_, bytes.data(), bytes.size(), 0), 0));
    Answer answer;
    return trace::decode(bytes, answer) ? answer : Answer{};
  }

  const std::string module;

 private:
  pid_t child_ = -1;
  int socket_ = -1;
};

Sites::Sites() = default;
Sites::~Sites() = default;

Frame Sites::frame(const trace::Site& site) {
  if (const auto found = known_.find(site); found != known_.end()) return found->second;
  Answer answer;
  if (is_unchanged(site)) {
    auto symbolizer = std::ranges::find(symbolizers_, site.module, &Symbolizer::module);
    if (symbolizer == symbolizers_.end())
      symbolizer = symbolizers_.emplace(symbolizers_.end(), site.module);
    symbolizers_.splice(symbolizers_.begin(), symbolizers_, symbolizer);
    if (symbolizers_.size() > max_symbolizers) symbolizers_.pop_back();
    answer = symbolizer->ask(site.offset);
  }
  return known_[site] = {answer.function.empty() ? site.function : answer.function, answer.file,
                         answer.line, site.module, site.offset};
}

std::vector<Frame> Sites::frames(const trace::Stack* stack) {
  if (stack == nullptr) return {};
  std::vector<Frame> native, python;
  for (const trace::Site* site : stack->native) {
    if (native.empty() || native.back().function != "main") native.push_back(frame(*site));
  }
  for (const trace::PythonFrameEntry* each : stack->python)
    python.push_back({each->function, each->file, each->line, "", 0, true});
  return with_interpreter_replaced(native, python);
}

std::string Sites::text(const trace::Site* site) {
  return site == nullptr ? "an unknown place" : frame(*site).text();
}

}  // namespace shim::tool

#include "worker.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <system_error>

namespace bench {
namespace {

template <class T>
bool send_value(int socket, T value) {
  return send(socket, &value, sizeof value, MSG_NOSIGNAL) == sizeof value;
}

template <class T>
bool receive_value(int socket, T& value) {
  return recv(socket, &value, sizeof value, MSG_WAITALL) == sizeof value;
}

}  // namespace

Worker::Worker(std::vector<std::string> launcher) {
  launcher.push_back(std::filesystem::read_symlink("/proc/self/exe"));
  launcher.emplace_back(worker_flag);
  std::vector<char*> words;
  for (std::string& word : launcher) {
    command_ += (words.empty() ? "" : " ") + word;
    words.push_back(word.data());
  }
  words.push_back(nullptr);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "socketpair");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  const int error = posix_spawnp(&process_, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  throw std::system_error(error, std::generic_category(), "cannot start " + command_);
}

Worker::~Worker() {
  close(socket_);
  waitpid(process_, nullptr, 0);
}

Timing Worker::time(const Workload& workload) const {
  const auto row = static_cast<std::size_t>(&workload - workloads().data());
  Timing nanoseconds{};
  if (!send_value(socket_, row) || !receive_value(socket_, nanoseconds))
    throw std::runtime_error("no answer from " + command_);
  return nanoseconds;
}

void serve() {
  std::optional<Fixture> fixture;
  for (std::size_t row = 0; receive_value(STDIN_FILENO, row);) {
    const Workload& workload = workloads()[row];
    if (!fixture) fixture.emplace(workload.target);
    send_value(STDIN_FILENO, workload.run(*fixture, workload.calls));
  }
}

}  // namespace bench

#include "trace/locked_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "base/files.hpp"
#include "base/lazy.hpp"
#include "base/run_events.hpp"
#include "base/text.hpp"
#include "trace/format.hpp"

namespace shim::trace {
namespace {

struct Ancestor {
  std::string id, parent, started;
};

Ancestor ancestor(const std::string& id) {
  constexpr std::size_t parent_field = 1, start_field = 19;  // counted from after the name
  const std::string line = read_file(format("/proc/{}/stat", id)).value_or("");
  const std::vector<std::string> fields = split(line.substr(line.rfind(')') + 1), ' ');
  if (fields.size() <= start_field) return {id, "", ""};
  return {id, fields[parent_field], fields[start_field]};
}

bool was_started_with(const std::string& id, const char* variable) {
  const std::string variables = '\0' + read_file(format("/proc/{}/environ", id)).value_or("");
  return variables.find(format("{}{}=", '\0', variable)) != std::string::npos;
}

bool is_rank(const std::string& id) {
  return std::ranges::any_of(rank_variables,
                             [&](const char* variable) { return was_started_with(id, variable); });
}

/// Walks up from this process through its parents while `climbs_past` is true, and returns an id
/// for the process where it stops. The id is never 0. It is a hash of the boot id, the process id
/// and the start time, so that it differs between hosts and after a process id is reused.
std::uint64_t id_of_topmost(auto climbs_past) {
  Ancestor root = ancestor(std::to_string(getpid()));
  while (!root.parent.empty() && root.parent != "0" && climbs_past(root))
    root = ancestor(root.parent);
  const std::string boot = read_file("/proc/sys/kernel/random/boot_id").value_or(host_name());
  return checksum(format("{} {} {}", boot, root.id, root.started)) | 1U;
}

/// `cublas-shim run` gives its processes a key. With a bare LD_PRELOAD there is none, so the job is
/// identified by the topmost ancestor that was started with tracing on.
std::uint64_t current_job() {
  if (const char* run = std::getenv(run_key_variable)) return checksum(run);
  return id_of_topmost(
      [](const Ancestor& each) { return was_started_with(each.parent, "CUBLAS_SHIM_TRACE"); });
}

bool is_empty_or_a_trace(int descriptor) {
  std::array<char, file_magic.size()> first{};
  const ssize_t size = pread(descriptor, first.data(), first.size(), 0);
  return size >= 0 && std::equal(first.begin(), first.begin() + size, file_magic.begin());
}

enum class Writer : std::uint8_t { none, related, unrelated };

/// A writer is related if it is of this job, or is another rank of this launch. The same rank does
/// not count: a batch script has a rank too, and its successive commands should replace each
/// other's traces as they would in a shell.
Writer writer_of(int descriptor, const Origin& origin) {
  FileHeader header;
  if (pread(descriptor, &header, sizeof header, 0) != sizeof header || header.magic != file_magic)
    return Writer::none;
  const bool is_other_rank =
      header.launcher != 0 && header.launcher == origin.launcher && header.rank != origin.rank;
  return header.job == origin.job || is_other_rank ? Writer::related : Writer::unrelated;
}

/// Where the file system has no locks, any file that was there before may be in use.
///
/// A writer's lock lasts as long as its mapping of the file. Linux 6.18 can free the mappings of a
/// threaded process a moment after its parent has seen it exit, when the next command is already
/// running. So this waits for the lock on an earlier command's trace. The writer may really be
/// alive, so a process waits only two seconds for all files together.
bool take_lock(int descriptor, bool is_new, const Origin& origin) {
  static constinit std::atomic<int> milliseconds_left = 2000;
  while (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return is_new;
    if (writer_of(descriptor, origin) != Writer::unrelated || milliseconds_left.fetch_sub(5) <= 0) {
      errno = EWOULDBLOCK;
      return false;
    }
    usleep(5000);
  }
  return true;
}

/// Another command may have removed the file as an old trace, just before this process locked it.
bool was_removed(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && status.st_nlink == 0;
}

/// Returns false if the file belongs to another process, so that the caller tries another name.
bool try_to_lock(LockedFile& locked, const Origin& origin) {
  constexpr int flags = O_RDWR | O_CREAT | O_NONBLOCK;
  int descriptor = open_file(locked.path, flags | O_EXCL);
  const bool is_new = descriptor >= 0;
  if (!is_new) descriptor = open_file(locked.path, flags);
  struct stat status {};
  const bool is_open = descriptor >= 0 && fstat(descriptor, &status) == 0;
  if (is_open && S_ISREG(status.st_mode)) {
    if (!take_lock(descriptor, is_new, origin) || was_removed(descriptor) ||
        writer_of(descriptor, origin) == Writer::related) {
      close(descriptor);
      return false;
    }
    if (!is_empty_or_a_trace(descriptor)) {
      locked.problem =
          "it contains something other than a trace, so remove it or choose another name";
      close(descriptor);
      return true;
    }
    if (ftruncate(descriptor, 0) == 0) {
      locked.descriptor = descriptor;
      return true;
    }
  }
  const bool is_special = is_open && !S_ISREG(status.st_mode);
  locked.problem = is_special ? "it is not a regular file" : error_text(errno);
  if (descriptor >= 0) close(descriptor);
  return true;
}

}  // namespace

Origin current_origin() {
  static constinit Lazy<Origin> inherited;
  Origin origin = inherited.get([] {
    const auto is_launched = [](const Ancestor& each) { return is_rank(each.id); };
    return new Origin{current_job(), process_rank() ? id_of_topmost(is_launched) : 0};
  });
  origin.rank = process_rank().value_or(0);
  return origin;
}

LockedFile lock_trace_file(const std::string& pattern, const Origin& origin) {
  const std::string name = expand_file_name(pattern);
  LockedFile locked{name, -1, {}};
  // After exec, or on another host, even the name with the process id may be taken.
  for (int attempt = 1; !try_to_lock(locked, origin); ++attempt)
    locked.path = attempt == 1 ? format("{}.{}", name, getpid())
                               : format("{}.{}.{}", name, getpid(), attempt);
  return locked;
}

std::string discard_old_trace(const std::string& path, const Origin& origin, Disposal disposal) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
    return "";
  const int descriptor = open_file(path, O_RDWR);
  if (descriptor < 0) return error_text(errno);
  const auto is_old = [&] {
    return is_empty_or_a_trace(descriptor) && writer_of(descriptor, origin) != Writer::related;
  };
  std::string problem;
  // is_old() is tested before locking as well as after. Locking a file that is not old, even
  // briefly, could make a related process that is opening it pick another name.
  if (is_old() && !take_lock(descriptor, false, origin)) {
    problem = errno == EWOULDBLOCK ? "another process is still writing it" : error_text(errno);
  } else if (is_old() &&
             (disposal == Disposal::empty ? ftruncate(descriptor, 0) : unlink(path.c_str())) != 0) {
    problem = error_text(errno);
  }
  close(descriptor);
  return problem;
}

}  // namespace shim::trace

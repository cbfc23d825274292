#include "tool/progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"

namespace shim::tool {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds patience{400}, between_updates{100};
constexpr std::size_t longest_subject = 60;  // a line that wraps could not be erased
constexpr std::string_view erase_line = "\r\x1b[K";

Clock::time_point due = Clock::now() + patience;
bool is_shown = false;

}  // namespace

void show_progress(std::string_view subject, double done) {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  if (!on_terminal || Clock::now() < due) return;
  due = Clock::now() + between_updates;
  is_shown = true;
  subject.remove_prefix(subject.size() - std::min(subject.size(), longest_subject));
  write_fully(STDERR_FILENO, format("{}{}: {:.0f}%", erase_line, printable(subject),
                                    100 * std::clamp(done, 0.0, 1.0)));
}

void erase_progress() {
  if (std::exchange(is_shown, false)) write_fully(STDERR_FILENO, erase_line);
}

void hide_progress() {
  erase_progress();
  due = Clock::now() + patience;
}

}  // namespace shim::tool

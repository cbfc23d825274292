#include "stacks/module_file.hpp"

#include <backtrace.h>
#include <link.h>

#include <algorithm>
#include <array>

/// libbacktrace takes the file that it is given for the running program. It asks dl_iterate_phdr
/// for that program's load address, and then reads the debug information of every other loaded
/// module too, which can take longer than the rest of a short run. So the build points it to this
/// function instead. It lists only the program, at address 0, which makes each address an offset
/// in the file.
extern "C" int shim_list_one_module(int (*visit)(dl_phdr_info*, std::size_t, void*), void* data) {
  dl_phdr_info program{};
  program.dlpi_name = "";
  return visit(&program, sizeof program, data);
}

namespace shim {
namespace {

void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

/// libbacktrace's strings last as long as its state, so its callbacks need not allocate.
struct Lines {
  struct Line {
    const char *file, *function;
    int number;
  };
  std::array<Line, 12> found{};
  std::size_t count = 0;
  const char* symbol = nullptr;
};

Lines lines_in(backtrace_state* state, std::uintptr_t offset) {
  Lines lines;
  if (state == nullptr) return lines;
  const auto keep_line = [](void* data, std::uintptr_t /*pc*/, const char* file, int number,
                            const char* function) {
    auto& into = *static_cast<Lines*>(data);
    if (file != nullptr) into.found[into.count++] = {file, function, number};
    return into.count == into.found.size() ? 1 : 0;
  };
  const auto keep_symbol = [](void* data, std::uintptr_t /*pc*/, const char* name,
                              std::uintptr_t /*start*/, std::uintptr_t /*size*/) {
    static_cast<Lines*>(data)->symbol = name;
  };
  backtrace_pcinfo(state, offset, keep_line, ignore_error, &lines);
  backtrace_syminfo(state, offset, keep_symbol, ignore_error, &lines);
  return lines;
}

}  // namespace

ModuleFile::ModuleFile(std::string path)
    : path_(std::move(path)),
      state_(backtrace_create_state(path_.c_str(), 0, ignore_error, nullptr)) {}

std::vector<Frame> ModuleFile::frames_at(Frame frame) const {
  const Lines lines = lines_in(state_, frame.offset);
  if (lines.symbol != nullptr) frame.function = readable_name(lines.symbol);
  std::vector<Frame> frames(std::max<std::size_t>(lines.count, 1), frame);
  for (std::size_t i = 0; i < lines.count; ++i) {
    if (lines.found[i].function != nullptr)
      frames[i].function = readable_name(lines.found[i].function);
    frames[i].file = lines.found[i].file;
    frames[i].line = lines.found[i].number;
  }
  return frames;
}

}  // namespace shim

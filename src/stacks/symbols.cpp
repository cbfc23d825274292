#include "stacks/symbols.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include <cstdlib>
#include <map>
#include <memory>

#include "base/files.hpp"
#include "base/lazy.hpp"
#include "base/loader.hpp"
#include "base/text.hpp"
#include "stacks/folding.hpp"
#include "stacks/module_file.hpp"
#include "stacks/python_stack.hpp"
#include "stacks/rust_names.hpp"
#include "stacks/unloaded_modules.hpp"

namespace shim {
namespace {

constexpr std::size_t most_frames = 12;

/// Returns the reader for a loaded module's file, or null. Call it under the ColdLock.
///
/// A program may rebuild a library and load it again, so the key identifies the file's contents. A
/// reader can never be freed, so their number is limited. Beyond the limit, frames in new modules
/// have no source lines.
const ModuleFile* reader_of(const std::string& path) {
  constexpr std::size_t most_files = 512;
  static constinit Lazy<std::map<std::string, ModuleFile>> all;
  std::map<std::string, ModuleFile>& files = all.get();
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return nullptr;
  const std::string key =
      format("{} {} {} {}", path, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  if (files.size() == most_files && !files.contains(key)) return nullptr;
  return &files.try_emplace(key, path).first->second;
}

/// A return address may already belong to the next source line. One byte earlier is inside the call
/// instruction.
const char* call_before(const void* return_address) {
  return static_cast<const char*>(return_address) - 1;
}

struct Place {
  Frame frame;
  std::string file_to_read;  // empty unless a loaded module contains the instruction
};

Place place_in_module(const char* instruction) {
  Frame frame;
  Dl_info info{};
  link_map* module = nullptr;
  frame.offset = reinterpret_cast<std::uintptr_t>(instruction);
  if (dladdr1(instruction, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) {
    if (const std::optional<Module> unloaded = unloaded_module_holding(instruction)) {
      frame.offset -= unloaded->bias;
      frame.module = unloaded->path;
    }
    return {frame, ""};
  }
  const bool is_program = module->l_name[0] == '\0';
  frame.offset -= module->l_addr;
  frame.module = is_program ? program_path() : module->l_name;
  frame.function = readable_name(info.dli_sname);
  return {frame, is_program ? "/proc/self/exe" : frame.module};
}

std::vector<Frame> native_frames_in(StackId id) {
  std::vector<Frame> stack;
  for (const void* address : return_addresses(id)) {
    for (Frame& frame : frames_at(address)) {
      stack.push_back(std::move(frame));
      if (stack.back().function == "main" || stack.size() == most_frames) return stack;
    }
  }
  return stack;
}

}  // namespace

std::string readable_name(const char* symbol) {
  if (symbol == nullptr) return {};
  if (std::optional<std::string> name = rust_name(symbol)) return *std::move(name);
  if (!std::string_view(symbol).starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  std::string name = plain != nullptr ? plain.get() : symbol;
  int depth = 0;
  for (std::size_t at = name.rfind(')'); at < name.size(); --at) {
    depth += name[at] == ')' ? 1 : name[at] == '(' ? -1 : 0;
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

std::string shortened(const std::string& function) {
  constexpr std::size_t longest = 80;
  if (function.size() <= longest) return function;
  std::string name;
  int depth = 0;
  for (const char letter : function) {
    if (letter == '>' && depth > 0 && --depth == 0) name += "...";
    if (depth == 0) name += letter;
    if (letter == '<' && !name.ends_with("operator<") && !name.ends_with("operator<<")) ++depth;
  }
  return name.size() <= longest ? name : "..." + name.substr(name.size() - longest + 3);
}

std::string Frame::text() const {
  const std::string place = file.empty() ? format("{}+{:#x}", base_name(module), offset)
                                         : format("{}:{}", base_name(file), line);
  return printable(function.empty() ? place : format("{} ({})", shortened(function), place));
}

Frame module_frame_at(const void* return_address) {
  return place_in_module(call_before(return_address)).frame;
}

std::vector<Frame> frames_at(const void* return_address) {
  // An address never changes its meaning: see unloaded_modules.hpp.
  static constinit Lazy<std::map<const void*, std::vector<Frame>>> known;
  {
    const ColdLock lock;
    if (const auto found = known.get().find(return_address); found != known.get().end())
      return found->second;
  }
  const auto [frame, path] = place_in_module(call_before(return_address));
  if (path.empty()) return {frame};
  const ColdLock lock;
  const ModuleFile* file = reader_of(path);
  return known.get()[return_address] =
             file != nullptr ? file->frames_at(frame) : std::vector{frame};
}

std::vector<Frame> frames_in(StackId id) {
  const PythonStack stack = python_stack(id);
  std::vector<Frame> python;
  for (const PythonFrame* each : stack.frames)
    python.push_back({each->function, each->file, each->line, "", 0, true});
  return with_interpreter_replaced(native_frames_in(stack.native), python);
}

}  // namespace shim

#include "backend/library_search.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>

#include "base/lazy.hpp"

namespace shim {
namespace {

constexpr std::string_view shim_soname = "libcublas_shim.so";

void add_new(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

/// A link replacement tells which version the program wants. Failing that, its runtime hints.
std::vector<std::string> wanted_sonames(const std::vector<Module>& modules) {
  std::vector<std::string> sonames;
  for (const Module& module : modules) {
    if (names_part(module.soname, Part::blas)) add_new(sonames, module.soname);
  }
  if (!sonames.empty()) return sonames;
  constexpr std::string_view runtime = "libcudart.so.";
  for (const Module& module : modules) {
    if (module.soname.starts_with(runtime))
      add_new(sonames, "libcublas.so." + module.soname.substr(runtime.size(), 2));
  }
  for (const char* soname :
       {"libcublas.so.13", "libcublas.so.12", "libcublas.so.11", "libcublas.so"})
    add_new(sonames, soname);
  return sonames;
}

std::vector<std::string> toolkit_folders() {
  std::vector<std::string> folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* root = secure_getenv(variable)) add_new(folders, std::string(root) + "/lib64");
  }
  add_new(folders, "/usr/local/cuda/lib64");
  return folders;
}

}  // namespace

bool names_part(std::string_view soname, Part part) {
  const std::string_view stem = part == Part::lt ? "libcublasLt" : "libcublas";
  // Python wheels rename the libraries that they bundle, as in libcublas-5c1ba8f1.so.12.
  return soname.starts_with(stem) && (soname.substr(stem.size()).starts_with(".so") ||
                                      soname.substr(stem.size()).starts_with('-'));
}

bool needs_shim(const Module& module) {
  return std::ranges::find(module.needed, shim_soname) != module.needed.end();
}

Library* library_of(const Module& module) {
  static constinit Lazy<std::vector<Library*>> libraries;
  void* handle = dlopen(module.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  const ColdLock lock;
  for (Library* library : libraries.get()) {
    if (library->handle() == handle) return library;
  }
  return libraries.get().emplace_back(new Library(handle, module));
}

Library* load_library(const std::string& path, Part part, std::string& problem) {
  // Global, so that a program linked to a link replacement finds symbols newer than the shim.
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  if (handle == nullptr) {
    problem = dlerror();
    return nullptr;
  }
  const char* probe = part == Part::lt ? "cublasLtCreate" : "cublasCreate_v2";
  const std::vector<Module> modules = loaded_modules();
  const Module* module = module_holding(modules, find_symbol(handle, probe));
  Library* library = nullptr;
  if (module == nullptr) {
    problem = path + " does not export " + probe;
  } else if (module->soname == shim_soname) {
    problem = path + " is the shim itself";
  } else {
    library = library_of(*module);
  }
  if (library == nullptr) dlclose(handle);
  return library;
}

Library* library_linked_by(const std::vector<Module>& modules, const void* code, Part part) {
  const Module* caller = module_holding(modules, code);
  if (caller == nullptr) return nullptr;
  for (const Module& module : modules) {
    const bool needed = std::ranges::find(caller->needed, module.soname) != caller->needed.end();
    if (needed && is_real(module, part)) return library_of(module);
  }
  return nullptr;
}

std::vector<std::string> candidate_paths(const std::vector<Module>& modules, const void* caller) {
  std::vector<std::string> folders;
  for (const Module* module : {module_holding(modules, caller), modules.data()}) {
    if (module == nullptr) continue;
    for (const std::string& folder : search_folders(*module)) add_new(folders, folder);
  }
  // The loader reads its cache after the folders that were asked for, and before the system's.
  const auto system = std::ranges::stable_partition(folders, [](const std::string& folder) {
                        return !folder.starts_with("/lib") && !folder.starts_with("/usr/lib");
                      }).begin();
  std::vector<std::string> late(system, folders.end());
  folders.erase(system, folders.end());
  for (const std::string& folder : toolkit_folders()) add_new(late, folder);

  std::vector<std::string> paths;
  for (const std::string& soname : wanted_sonames(modules)) {
    const std::string file = '/' + soname;
    for (const std::string& folder : folders) add_new(paths, folder + file);
    for (const std::string& path : cached_libraries(soname)) add_new(paths, path);
    for (const std::string& folder : late) add_new(paths, folder + file);
  }
  return paths;
}

}  // namespace shim

#include "base/loader.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <span>

#include "base/cold_lock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,modernize-avoid-c-arrays): the linker defines these
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], _etext[];
// NOLINTEND(bugprone-reserved-identifier,modernize-avoid-c-arrays)

namespace shim {
namespace {

template <class T>
const T* at_address(std::uintptr_t address) {
  return reinterpret_cast<const T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void read_dynamic_section(const ElfW(Dyn) * entries, Module& module) {
  std::uintptr_t strings = 0;
  for (const auto* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
  }
  if (strings == 0) return;
  if (strings < module.bias) strings += module.bias;  // a read-only section is left unrelocated
  for (const auto* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_SONAME) module.soname = at_address<char>(strings + entry->d_un.d_val);
    if (entry->d_tag == DT_NEEDED)
      module.needed.emplace_back(at_address<char>(strings + entry->d_un.d_val));
  }
}

Module describe(const dl_phdr_info& info) {
  Module module{info.dlpi_name, {}, {}, {UINTPTR_MAX, 0}, info.dlpi_addr};
  for (const ElfW(Phdr) & segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    const std::uintptr_t start = module.bias + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC) read_dynamic_section(at_address<ElfW(Dyn)>(start), module);
    if (segment.p_type != PT_LOAD) continue;
    module.range = {std::min(module.range.begin, start),
                    std::max(module.range.end, start + segment.p_memsz)};
  }
  return module;
}

}  // namespace

void* find_symbol(void* handle, const char* name) {
  void* address = libc_dlsym()(handle, name);
  if (address == nullptr) dlerror();
  return address;
}

AddressRange own_code() {
  return {reinterpret_cast<std::uintptr_t>(__ehdr_start), reinterpret_cast<std::uintptr_t>(_etext)};
}

// The loader's list has a lock that a forked child inherits as it is. Under the ColdLock, no fork
// can happen while the shim holds it.
std::vector<Module> loaded_modules() {
  const ColdLock lock;
  std::vector<Module> modules;
  const int failed = dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
        try {
          static_cast<std::vector<Module>*>(list)->push_back(describe(*info));
          return 0;
        } catch (const std::bad_alloc&) {  // it must not unwind through the loader's lock
          return 1;
        }
      },
      &modules);
  if (failed != 0) throw std::bad_alloc();
  return modules;
}

const Module* module_holding(const std::vector<Module>& modules, const void* address) {
  const auto found = std::ranges::find_if(
      modules, [=](const Module& each) { return each.range.contains(address); });
  return found == modules.end() ? nullptr : &*found;
}

std::uint64_t modules_ever_loaded() {
  const ColdLock lock;
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* into) {
        *static_cast<std::uint64_t*>(into) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

std::vector<std::string> search_folders(const Module& module) {
  std::vector<std::string> folders;
  void* handle =
      dlopen(module.path.empty() ? nullptr : module.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return folders;
  Dl_serinfo sizes{};
  if (dlinfo(handle, RTLD_DI_SERINFOSIZE, &sizes) == 0) {
    std::vector<Dl_serinfo> storage(sizes.dls_size / sizeof sizes + 1, sizes);
    if (dlinfo(handle, RTLD_DI_SERINFO, storage.data()) == 0) {
      for (const Dl_serpath& each : std::span(storage[0].dls_serpath, sizes.dls_cnt))
        folders.emplace_back(each.dls_name);
    }
  }
  dlclose(handle);
  return folders;
}

std::vector<std::string> cached_libraries(const std::string& soname) {
  // Every version of the cache's format holds the paths as plain C strings.
  std::vector<std::string> paths = split(read_file("/etc/ld.so.cache").value_or(""), '\0');
  std::erase_if(paths, [&](const std::string& path) {
    return !path.starts_with('/') || !path.ends_with('/' + soname);
  });
  return paths;
}

}  // namespace shim

#include "backend/host/openblas.hpp"

#include <dlfcn.h>

#include "api/elements.hpp"
#include "backend/host/failure.hpp"
#include "base/loader.hpp"
#include "base/text.hpp"

namespace shim::host {
namespace {

constexpr const char* soname = "libopenblas.so.0";

/// Local and deep binding keep OpenBLAS and a program's own BLAS out of each other's calls. The
/// sanitizers end a process that asks for deep binding.
int binding() {
  const bool sanitized = find_symbol(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != nullptr;
  return RTLD_LAZY | RTLD_LOCAL | (sanitized ? 0 : RTLD_DEEPBIND);
}

/// The loader counts the openings, and none is ever closed.
void* open_library() {
  void* library = dlopen(soname, binding());
  if (library == nullptr) {
    throw Failure(Status::not_initialized,
                  format("it needs OpenBLAS, which did not load ({}). On Debian or Ubuntu, install "
                         "libopenblas0",
                         printable(dlerror())));  // NOLINT(concurrency-mt-unsafe): per thread
  }
  const char* (*configuration)() = nullptr;
  if (find_function(library, "openblas_get_config", configuration) &&
      std::string_view(configuration()).find("USE64BITINT") != std::string_view::npos) {
    throw Failure(
        Status::not_initialized,
        format("this {} takes 64-bit integers; the usual 32-bit build is needed", soname));
  }
  return library;
}

}  // namespace

std::int32_t blas_integer(std::int64_t value) {
  if (value > blas_limit || value < -blas_limit) {
    throw Failure(Status::not_supported,
                  format("{} is beyond the 32-bit integers of OpenBLAS", value));
  }
  return static_cast<std::int32_t>(value);
}

void* Blas::function_for(DataType type) {
  const std::size_t form = (is_complex(type) ? 2 : 0) + (real_type(type) == DataType::f64 ? 1 : 0);
  void* function = functions_[form].load(std::memory_order_acquire);
  if (function != nullptr) return function;
  function = find_symbol(open_library(), names_[form]);
  if (function == nullptr)
    throw Failure(Status::not_supported, format("{} has no {}", soname, names_[form]));
  functions_[form].store(function, std::memory_order_release);
  return function;
}

}  // namespace shim::host

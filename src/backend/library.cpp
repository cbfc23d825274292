#include "backend/library.hpp"

#include "backend/invoke.hpp"
#include "base/line_writer.hpp"
#include "base/text.hpp"

namespace shim {

void* Library::function_for(const Routine& routine) {
  std::atomic<void*>& known = functions_[routine.index()];
  void* function = known.load(std::memory_order_relaxed);
  if (function == nullptr) [[unlikely]] {
    function = find_symbol(handle_, routine.name.c_str());
    known.store(function, std::memory_order_relaxed);
  }
  return function;
}

void Library::execute(Call& call) {
  void* function = function_for(*call.routine);
  if (function == nullptr) [[unlikely]] {
    say_once(
        format("{} has no {}, which is from another version of cuBLAS; returning "
               "CUBLAS_STATUS_NOT_SUPPORTED",
               printable(module_.path), call.routine->name.view()));
    return refuse(call, Status::not_supported);
  }
  invoke(function, call);

  if (call.shape->api != Api::legacy ||
      owed_error_.load(std::memory_order_relaxed) == Status::success)
    return;
  if (call.routine->id == RoutineId::cublasGetError) {
    const Status owed = owed_error_.exchange(Status::success);
    if (call.status == Status::success) call.status = owed;
  } else if (hides_status(*call.shape)) {
    owed_error_ = Status::success;  // as in cuBLAS, each call replaces the status of the last
  }
}

void Library::fetch_legacy_status(Call& call) {
  if (call.status != Status::success) return;  // it never reached the library
  call.status = ask(RoutineId::cublasGetError, {});
  if (call.status != Status::success) owed_error_ = call.status;
}

void Library::refuse(Call& call, Status status) {
  Backend::refuse(call, status);
  if (hides_status(*call.shape)) owed_error_ = status;
}

}  // namespace shim

// A call's way through the shim: checks, entry record, back end, handle state, exit record.
#include <cerrno>
#include <cstdlib>

#include "api/lt_matmul.hpp"
#include "backend/invoke.hpp"
#include "base/thread.hpp"
#include "device/stand_in.hpp"
#include "shim/entry.hpp"
#include "shim/lookup.hpp"
#include "shim/pointer_mode_switch.hpp"
#include "shim/process.hpp"
#include "shim/recording.hpp"
#include "verify/verification.hpp"

namespace shim {
namespace {

class Passage {
 public:
  Passage(Process& process, Backend& backend, Call& call, const void* caller, int& program_errno,
          ThreadState& thread)
      : process_(process),
        backend_(backend),
        call_(call),
        errno_(program_errno),
        inspection_{call, backend, process.handles, caller, thread.number, ++thread.calls} {}

  void run() {
    if (process_.follows_handles) identify();
    if (call_.family() == Family::lt_matmul) return run_lt_matmul();
    if (process_.options.pointer_mode == PointerModeChoice::automatic) return run_in_fitting_mode();
    run_checked();
  }

 private:
  void identify() {
    if (call_.family() != Family::create)
      inspection_.handle = process_.handles.find(call_[Role::handle]);
    inspection_.device = process_.known_device();
    // Creating a handle loads the driver, so only a call without one can bring news of it.
    if (inspection_.device == nullptr && inspection_.handle == nullptr)
      guarded([this] { inspection_.device = process_.look_for_device(); });
  }

  [[gnu::noinline]] void run_lt_matmul() {
    LtMatmul descriptors;
    const bool exists = backend_.function_for(*call_.routine) != nullptr;
    if (exists && read_descriptors(call_, backend_, descriptors)) call_.lt = &descriptors;
    run_checked();
    call_.lt = nullptr;
  }

  [[gnu::noinline]] void run_in_fitting_mode() {
    std::optional<PointerModeSwitch> mode;
    if (PointerModeSwitch::applies_to(inspection_)) mode.emplace(inspection_);
    run_checked();
  }

  [[gnu::always_inline]] void run_checked() {
    if (process_.checker) guarded([this] { refusal_ = process_.checker->before(inspection_); });
    const bool refused = refusal_ != Status::success;
    if (call_.family() == Family::destroy && inspection_.handle != nullptr && !refused) {
      process_.handles.note_destroy(*inspection_.handle, inspection_.caller);
    }
    if (process_.watched[call_.routine->index()])
      return process_.verified && computes(call_.family()) ? execute_verified()
                                                           : execute_recorded();
    execute();
    follow_up();
    if (inspection_.must_abort) std::abort();
  }

  void follow_up() {
    if (refusal_ != Status::success) return;
    if (process_.follows_handles && !computes(call_.family()))
      guarded([this] { note_housekeeping(); });
    if (process_.checker) guarded([this] { process_.checker->after(inspection_); });
  }

  void note_housekeeping() {
    // cublasDestroy waits for the GPU, and the context may not be there much longer.
    if (call_.family() == Family::destroy) Tracer::collect_gpu_times();
    if (inspection_.device == nullptr && call_.family() != Family::set_state)
      inspection_.device = process_.look_for_device();
    if (call_.status == Status::success)
      process_.handles.note_success(call_, inspection_.caller, inspection_.device);
  }

  void execute() {
    if (inspection_.must_abort) [[unlikely]]
      std::abort();
    if (refusal_ != Status::success) return backend_.refuse(call_, refusal_);
    errno = errno_;
    backend_.execute(call_);
    errno_ = errno;
  }

  [[gnu::noinline]] void execute_recorded(verify::Verification* verification = nullptr) {
    Recording recording(process_, backend_, inspection_, refusal_ != Status::success);
    execute();
    recording.end();
    follow_up();
    if (verification != nullptr) conclude(*verification);
    recording.add_late_findings();
    if (inspection_.must_abort) std::abort();
  }

  [[gnu::noinline]] void execute_verified() {
    verify::Verification verification(*process_.verified, inspection_);
    if (process_.recorded[call_.routine->index()]) return execute_recorded(&verification);
    execute();
    if (hides_status(*call_.shape)) backend_.fetch_legacy_status(call_);
    follow_up();
    conclude(verification);
    if (inspection_.must_abort) std::abort();
  }

  [[gnu::noinline]] void conclude(verify::Verification& verification) {
    guarded([&] { process_.checker->report_late(inspection_, verification.finish()); });
  }

  Process& process_;
  Backend& backend_;
  Call& call_;
  int& errno_;
  Inspection inspection_;
  Status refusal_ = Status::success;
};

void open_shortcut(const Router& router, Backend& backend, const Routine& routine) {
  if (router.has_several_copies()) return;
  shortcuts[routine.index()] = backend.function_for(routine);
  if (router.has_several_copies()) close_shortcuts();  // another thread found one meanwhile
}

/// cuBLAS calls cuBLASLt through the dynamic linker. After a tail call, it is the shim that
/// appears to be the caller.
bool is_nested(Process& process, const Call& call, const void* caller) {
  return call.shape->api == Api::lt &&
         (process.own_code.contains(caller) || process.router.is_inside_cublas(caller));
}

void notice_new_copies(Router& router) {
  router.notice_new_modules();
  if (router.has_several_copies()) close_shortcuts();
}

/// With no memory to look for the right library, the loader's own choice is the best there is.
[[gnu::cold]] void forward_blindly(Call& call) {
  const bool is_overridden = std::getenv("CUBLAS_SHIM_LIBRARY") != nullptr || stand_in() != nullptr;
  void* function = is_overridden ? nullptr : look_up_past_shim(nullptr, call.routine->name.c_str());
  if (function == nullptr) return MissingLibrary().refuse(call, Status::alloc_failed);
  invoke(function, call);
}

[[gnu::noinline]] void go_the_whole_way(Call& call, const void* caller) {
  int program_errno = errno;
  Process* process = nullptr;
  Backend* backend = nullptr;
  guarded([&] {
    process = &the_process.get();
    if (call.family() == Family::create) notice_new_copies(process->router);
    backend = &process->router.backend_for(call, caller);
  });
  if (backend == nullptr) [[unlikely]]
    return forward_blindly(call);

  const bool ignored = process->ignored[call.routine->index()];
  if (ignored || is_nested(*process, call, caller)) {
    if (ignored) open_shortcut(process->router, *backend, *call.routine);
    errno = program_errno;
    return backend->execute(call);
  }
  Passage(*process, *backend, call, caller, program_errno, this_thread()).run();
  errno = program_errno;
}

[[gnu::cold]] void explain_failure(Process& process, Backend& backend, Call& call,
                                   const void* caller) {
  const int program_errno = errno;
  Inspection inspection{
      call, backend, process.handles, caller, this_thread().number, thread_state.calls};
  guarded([&] { process.checker->after(inspection); });
  if (inspection.must_abort) std::abort();
  errno = program_errno;
}

}  // namespace

void dispatch(Call& call, const void* caller) {
  // With only arguments to check, a shape that was legal before needs none of the machinery.
  Process* process = the_process.if_made();
  const bool plain = process != nullptr && !process->follows_handles && process->checker &&
                     process->checker->is_plainly_legal(call);
  Backend* backend = plain ? process->router.only_backend(Part::blas) : nullptr;
  if (backend == nullptr) return go_the_whole_way(call, caller);
  ++thread_state.calls;
  backend->execute(call);
  if (call.status != Status::success) explain_failure(*process, *backend, call, caller);
}

}  // namespace shim

// Between two launches little of the shim stays in the processor's nearest caches, so a call costs
// about as many cycles as it takes instructions. This route takes less than half of the pipeline's.
//
// It only vouches for a call and traces it. At any doubt it leaves the call, untouched, to the
// pipeline.
#include "shim/express.hpp"

#include <cerrno>
#include <cstdlib>

#include "api/violations.hpp"
#include "backend/invoke.hpp"
#include "check/glance.hpp"
#include "shim/entry.hpp"
#include "shim/tracer.hpp"

namespace shim {
namespace {

enum class HandleUse : std::uint8_t { none, passed, followed };

/// All that a routine's calls need to know of the options, in one cache line.
struct alignas(64) Route {
  std::atomic<void*> target;  // the first argument of `invoke`; null while the route is closed
  Invoke invoke;
  Backend* backend;
  Process* process;
  PlainScalars scalars;        // if the routine's name fixes them
  std::uint32_t legal_values;  // how many a setter has; 0 for all
  CheckLevel level;
  HandleUse handle;
  bool is_traced;
  std::optional<Setting> setting;  // that it sets, if that is followed
};

constinit std::array<Route, routine_count> routes{};
constinit std::array<std::atomic<bool>, routine_count> considered{};

/// Whether the pipeline would do no more for it than check it and trace it.
bool may_go_express(const Options& options, const Shape& shape) {
  if (options.logs() || options.nvtx || options.check == CheckLevel::deep ||
      options.pointer_mode == PointerModeChoice::automatic)
    return false;
  if (has_operands(shape.family)) {
    return shape.has_plans() && !options.gpu_time && !options.verify &&
           options.capture == CaptureChoice::off;
  }
  const bool has_other_limits = std::ranges::any_of(shape.params(), [](const Param& param) {
    return param.role != Role::value && legal_values_of(param) != 0;
  });
  return (shape.api == Api::v2 || shape.api == Api::lt) && shape.family != Family::create &&
         shape.family != Family::destroy && shape.host_inputs == 0 && !has_other_limits;
}

/// A failure may have an explanation.
[[gnu::cold, gnu::noinline]] void explain_failure(const Route& route, Call& call,
                                                  const void* caller, HandleState* handle,
                                                  Tracer::Track* track) {
  const int program_errno = errno;
  Process& process = *route.process;
  Inspection inspection{call,
                        *route.backend,
                        process.handles,
                        caller,
                        thread_state.number,
                        thread_state.calls,
                        process.known_device(),
                        handle};
  guarded([&] {
    process.checker->after(inspection);
    Tracer::Flight flight{track};
    if (track != nullptr && !inspection.findings.empty()) Tracer::add_findings(flight, inspection);
  });
  if (inspection.must_abort) std::abort();
  errno = program_errno;
}

/// Keeps the compiler from working an address out again at each use.
template <class T>
T* found_once(T* address) {
  asm("" : "+r"(address));
  return address;
}

/// Where a thread's variables are. To find each by itself would take a call into the loader.
struct OwnThread {
  ThreadState* state;
  Expectation* expectation;
  Tracer::Track* const* track;
};
thread_local constinit OwnThread own_thread{};

[[gnu::hot, gnu::noinline]] bool memory_looks_sound(const Call& call, const Plan& plan,
                                                    HandleState& handle, Device* device,
                                                    const OwnThread& thread) {
  int& program_errno = errno;
  const int kept = program_errno;
  const bool sound = plan.ordinary && operands_look_sound(call, plan, device) &&
                     handle_looks_sound(handle, device, thread.state->number, *thread.expectation);
  program_errno = kept;
  return sound;
}

/// Gives the call's scalars, whose size is 0 if there is a doubt.
[[gnu::hot, gnu::noinline, gnu::flatten]] PlainScalars glance_at_computation(
    const Route& route, const Call& call, HandleState* handle, const OwnThread& thread) {
  const Plan* plan = nullptr;
  if (route.level != CheckLevel::off) {
    plan = route.process->checker->plans().find(call);
    if (plan == nullptr || !plan->legal) return {};
    if (route.level == CheckLevel::args && has_null_pointer(call, *plan)) return {};
  }
  if (handle == nullptr) return {.size = 1};  // nothing will read them
  const PlainScalars scalars = plan != nullptr           ? plan->scalars
                               : route.scalars.size != 0 ? route.scalars
                                                         : PlainScalars::of(call);
  Device* device = route.process->known_device();
  const bool sound =
      (*handle)[Setting::pointer_mode].value == static_cast<Word>(PointerMode::host) &&
      scalars_look_sound(call, scalars, device, *thread.state) &&
      (route.level != CheckLevel::memory ||
       memory_looks_sound(call, *plan, *handle, device, thread));
  return sound ? scalars : PlainScalars{};
}

bool housekeeping_looks_sound(const Route& route, const Call& call) {
  constexpr Word strictest_workspace_alignment = 256;
  return (route.legal_values == 0 ||
          static_cast<std::uint64_t>(call[Role::value]) < route.legal_values) &&
         call[Role::workspace] % strictest_workspace_alignment == 0;
}

/// Returns false if it has left the call to the pipeline.
bool go_express(Call& call, const void* caller, const Route& route, void* target) {
  OwnThread* own = found_once(&own_thread);
  if (own->state == nullptr) [[unlikely]] {
    if (thread_state.number != 0)
      *own = {&thread_state, &expectation, Tracer::place_of_own_track()};
    return false;
  }
  HandleState* handle = nullptr;
  if (route.handle == HandleUse::followed) {
    handle = route.process->handles.find(call.args[0]);
    if (handle == nullptr || handle->life != Life::live) return false;
  } else if (route.handle == HandleUse::passed && call.args[0] == 0) {
    return false;
  }
  PlainScalars scalars;
  if (computes(call.family())) {
    scalars = glance_at_computation(route, call, handle, *own);
    if (scalars.size == 0) return false;
  } else if (route.handle != HandleUse::none && !housekeeping_looks_sound(route, call)) {
    return false;
  }

  Tracer::Track* track = nullptr;
  if (route.is_traced && !Tracer::is_paused()) {
    track = *own->track;
    if (track == nullptr ||
        !Tracer::begin_again(*track, call, caller, handle, *own->state, scalars))
      return false;
  }
  ++own->state->calls;
  route.invoke(target, call);
  if (track != nullptr) Tracer::end_again(*track, call);

  if (call.status != Status::success) [[unlikely]] {
    if (route.level != CheckLevel::off) explain_failure(route, call, caller, handle, track);
  } else if (route.setting) {
    handle->note_setting(*route.setting, call, caller, own->state->number, *own->expectation);
  }
  return true;
}

}  // namespace

[[gnu::hot, gnu::flatten]] void dispatch(Call& call, const void* caller) {
  const Route& route = *found_once(&routes[call.routine->index()]);
  if (void* target = route.target.load(std::memory_order_acquire)) {
    if (route.process->is_nested(call, caller)) return route.invoke(target, call);
    if (go_express(call, caller, route, target)) return;
  }
  run_pipeline(call, caller);
}

void open_route(Process& process, Backend& backend, const Routine& routine) {
  const std::size_t index = routine.index();
  if (considered[index].load(std::memory_order_relaxed)) return;
  if (process.router.only_backend(part_of(routine)) != &backend || considered[index].exchange(true))
    return;
  const Options& options = process.options;
  const Shape& shape = *routine.shape;
  void* target = backend.function_for(routine);
  if (process.ignored[index]) {
    shortcuts[index] = target;
  } else if (may_go_express(options, shape)) {
    Route& route = routes[index];
    route.invoke = invoker_of(routine);
    if (target == nullptr) {
      target = &backend;
      route.invoke = [](void* executor, Call& call) {
        static_cast<Backend*>(executor)->execute(call);
      };
    }
    route.backend = &backend;
    route.process = &process;
    if (routine.precision.scalar != DataType::none)
      route.scalars = PlainScalars::of(Call(routine.id, {}));
    route.legal_values = shape.has(Role::value) ? legal_values_of(shape.param(Role::value)) : 0;
    route.level = options.check;
    route.handle = !shape.has(Role::handle)  ? HandleUse::none
                   : process.follows_handles ? HandleUse::followed
                                             : HandleUse::passed;
    route.is_traced = process.recorded[index];
    if (process.follows_handles) route.setting = setting_of(routine.id);
    route.target = target;
  }
  if (process.router.has_several_copies()) close_routes();  // another thread found one meanwhile
}

void close_routes() {
  for (std::atomic<void*>& shortcut : shortcuts) shortcut = nullptr;
  for (Route& route : routes) route.target = nullptr;
}

}  // namespace shim

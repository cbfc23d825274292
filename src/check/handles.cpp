#include "check/handles.hpp"

#include "base/cold_lock.hpp"

namespace shim {

HandleState& Handles::find_or_add(Word handle) {
  if (HandleState* known = find(handle)) return *known;
  const ColdLock lock;
  if (HandleState* known = find(handle)) return *known;
  std::atomic<HandleState*>& bucket = buckets_[bucket_of(handle)];
  auto* state = new HandleState{handle, bucket.load()};
  bucket.store(state, std::memory_order_release);
  return *state;
}

void Handles::update(const Call& call) {
  if (call.status != Status::success) return;
  if (call.routine->id == RoutineId::cublasCreate_v2) {
    find_or_add(*call.address<Word>(Role::handle)).pointer_mode = PointerMode::host;
  } else if (call.routine->id == RoutineId::cublasSetPointerMode_v2) {
    find_or_add(call[Role::handle]).pointer_mode = call.choice<PointerMode>(Role::value);
  }
}

}  // namespace shim

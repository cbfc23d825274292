#include "base/cold_lock.hpp"

#include <pthread.h>

#include <mutex>

namespace shim {
namespace {

std::mutex mutex;
pthread_once_t fork_handlers = PTHREAD_ONCE_INIT;
thread_local int depth = 0;  // not a recursive mutex, whose owner changes identity in a child

void enter() {
  if (depth++ == 0) mutex.lock();
}

void leave() {
  if (--depth == 0) mutex.unlock();
}

}  // namespace

ColdLock::ColdLock() {
  pthread_once(&fork_handlers, [] { pthread_atfork(enter, leave, leave); });
  enter();
}

ColdLock::~ColdLock() { leave(); }

}  // namespace shim

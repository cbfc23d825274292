/* Takes the steps that its arguments name, in order. A step is NAME=VALUE.
   A thread's calls to cublasSscal are told apart by alpha, which counts them from 1. */
#include <cublas.h>
#include <cublas_shim.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MUST(call) must((int)(call), #call)

enum { THREADS = 4, FLOATS = 4096 };

static char** rest; /* the steps to come */
static cublasHandle_t handle;
static float* x;
static _Thread_local int count;
static pthread_barrier_t barrier;

static void must(int status, const char* call) {
  if (status == 0) return;
  fprintf(stderr, "%s gave %d\n", call, status);
  _exit(99);
}

static int number(const char* value) { return (int)strtol(value, NULL, 10); }

static void create(void) {
  if (handle != NULL) return;
  MUST(cublasCreate(&handle));
  MUST(cudaMalloc((void**)&x, 3 * FLOATS * sizeof *x));
  MUST(cudaMemset(x, 0, 3 * FLOATS * sizeof *x));
}

static void scale(cublasHandle_t with, int n) {
  const float alpha = (float)++count;
  MUST(cublasSscal(with, n, &alpha, x, 1));
}

static void calls(const char* how_many) {
  create();
  for (int i = number(how_many); i > 0; --i) scale(handle, 1);
}

/* No two in a row have the same sizes, scalars or operands. */
static void gemms(const char* how_many) {
  create();
  for (int i = number(how_many); i > 0; --i) {
    const int m = 1 + i % 13, n = 1 + i % 11, k = 1 + i % 7, shift = i * 389 % 2048;
    const float alpha = 1.0F / (float)i, beta = (float)i;
    MUST(cublasSgemm(handle, i % 2, i / 2 % 2, m, n, k, &alpha, x + shift, 16 + i % 5,
                     x + FLOATS + shift, 16 + i % 9, &beta, x + 2 * FLOATS + shift, 16 + i % 3));
  }
}

/* y overlaps x: an error that cuBLAS survives. */
static void overlap(const char* alpha) {
  const float factor = (float)number(alpha);
  create();
  cublasSaxpy(handle, 2, &factor, x, 1, x + 1, 1);
}

/* Threads */

static void* own_calls(void* how_many) {
  cublasHandle_t own = NULL;
  MUST(cublasCreate(&own));
  pthread_barrier_wait(&barrier);
  for (int i = number(how_many); i > 0; --i) scale(own, 0);
  return NULL;
}

static void* shared_calls(void* how_many) {
  calls(how_many);
  return NULL;
}

static void run_threads(int threads, void* (*work)(void*), const char* value) {
  pthread_t started[THREADS];
  for (int i = 0; i < threads; ++i) MUST(pthread_create(&started[i], NULL, work, (void*)value));
  for (int i = 0; i < threads; ++i) pthread_join(started[i], NULL);
}

static void threads(const char* calls_each) {
  create();
  pthread_barrier_init(&barrier, NULL, THREADS);
  run_threads(THREADS, own_calls, calls_each);
}

static void in_thread(const char* how_many) { run_threads(1, shared_calls, how_many); }

static void short_threads(const char* how_many) {
  struct rusage usage;
  for (int i = number(how_many); i > 0; --i) in_thread("1");
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld\n", usage.ru_maxrss);
}

/* Deaths */

static _Thread_local const char* ending;

static void die(const char* how) {
  if (strcmp(how, "exit") == 0) _exit(3);
  signal(SIGSEGV, SIG_DFL);
  kill(getpid(), strcmp(how, "kill") == 0 ? SIGKILL : SIGSEGV);
  if (strcmp(how, "kill") == 0) pause();
}

static void on_fault(int signal_number) {
  (void)signal_number;
  if (ending != NULL) return die(ending);
  pthread_barrier_wait(&barrier);
  for (;;) pause();
}

/* cuBLAS faults as it writes its answer, so the call is in flight for as long as on_fault likes. */
static void* fault_in_call(void* how) {
  static const int read_only = 1;
  ending = how;
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, NULL);
  cublasGetVersion(handle, (int*)&read_only);
  return NULL;
}

static void die_in_call(const char* how) { fault_in_call((void*)how); }

static void stuck_threads(const char* how_many) {
  pthread_t thread;
  pthread_barrier_init(&barrier, NULL, 1 + number(how_many));
  for (int i = number(how_many); i > 0; --i) pthread_create(&thread, NULL, fault_in_call, NULL);
  pthread_barrier_wait(&barrier);
}

/* Thread i passes n = -i, and keeps the count of its returned calls in word i of $COUNTS. */
static volatile int* counts;

static void* call_for_ever(void* own_count) {
  const int i = (int)((volatile int*)own_count - counts);
  cublasHandle_t own = NULL;
  MUST(cublasCreate(&own));
  pthread_barrier_wait(&barrier);
  for (;; counts[i] = count) scale(own, -i);
  return NULL;
}

static void killed_after(const char* microseconds) {
  const int file = open(getenv("COUNTS"), O_RDWR | O_CREAT, 0666);
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  timer_t timer;
  pthread_t thread;
  create();
  MUST(ftruncate(file, THREADS * sizeof *counts));
  counts = mmap(NULL, THREADS * sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  pthread_barrier_init(&barrier, NULL, THREADS + 1);
  for (int i = 0; i < THREADS; ++i) pthread_create(&thread, NULL, call_for_ever, (int*)counts + i);
  MUST(timer_create(CLOCK_MONOTONIC, &event, &timer));
  pthread_barrier_wait(&barrier);
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000L * number(microseconds)},
                0);
  for (;;) pause();
}

/* Processes */

static void await(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  MUST(status);
}

static void forked(const char* how_many) {
  const pid_t child = fork();
  if (child != 0) return await(child);
  if (number(how_many) > 0) calls(how_many);
  exit(0);
}

/* Each child makes one call, while another thread of the parent is busy tracing. */
static void forks_meanwhile(const char* how_many) {
  pthread_t busy;
  create();
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_create(&busy, NULL, own_calls, "20000");
  pthread_barrier_wait(&barrier);
  for (int i = number(how_many); i > 0; --i) forked("1");
  pthread_join(busy, NULL);
}

/* The steps to come are the new program's. */
static void become(const char* name) {
  rest[-1] = (char*)name;
  MUST(execv("/proc/self/exe", rest - 1));
}

static void spawn(const char* step) {
  const pid_t child = fork();
  if (child != 0) return await(child);
  MUST(execl("/proc/self/exe", "child", step, NULL));
}

/* Surroundings */

static void wait_for_input(const char* prompt) {
  puts(prompt);
  fflush(stdout);
  getchar();
}

static void limit_files(const char* bytes) {
  MUST(setrlimit(RLIMIT_FSIZE, &(struct rlimit){number(bytes), number(bytes)}));
}

/* As a daemon might: every other descriptor's number goes to a file of the program's own. */
static void reuse_descriptors(const char* path) {
  const int own = open(path, O_RDWR | O_CREAT, 0666);
  for (int each = 3; each < 64; ++each) dup2(own, each);
}

static void keeps_errno(const char* label) {
  errno = EDOM;
  cublasShimMark(label);
  MUST(errno != EDOM);
}

static void tracing(const char* state) {
  strcmp(state, "on") == 0 ? cublasShimTraceStart() : cublasShimTraceStop();
}

static void mark(const char* label) { cublasShimMark(strcmp(label, "NULL") == 0 ? NULL : label); }

static void call_once(void) { calls("1"); }

static void at_exit(const char* how_many) {
  for (int i = number(how_many); i > 0; --i) atexit(call_once);
}

#define STEP(name) \
  { #name "=", name }
static const struct {
  const char* name;
  void (*take)(const char* value);
} steps[] = {STEP(calls),
             STEP(gemms),
             STEP(overlap),
             STEP(threads),
             STEP(in_thread),
             STEP(short_threads),
             STEP(die),
             STEP(die_in_call),
             STEP(stuck_threads),
             STEP(killed_after),
             STEP(forked),
             STEP(forks_meanwhile),
             STEP(become),
             STEP(spawn),
             STEP(wait_for_input),
             STEP(limit_files),
             STEP(reuse_descriptors),
             STEP(keeps_errno),
             STEP(tracing),
             STEP(mark),
             STEP(at_exit)};

int main(int argc, char** argv) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  for (rest = argv + 1; rest < argv + argc;) {
    const char* step = *rest++;
    size_t at = 0;
    while (strncmp(steps[at].name, step, strlen(steps[at].name)) != 0)
      must(++at == sizeof steps / sizeof *steps, step);
    steps[at].take(step + strlen(steps[at].name));
  }
  return 0;
}

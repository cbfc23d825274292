/* Makes the mistakes that its arguments name, in order. After each it prints the last status, and
   whether memory changed. The tests find a line by the mark in its comment. */
#include <cublas.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LENGTH = 4, THREADS = 4, CALLS_A_THREAD = 50 };

static const float start[LENGTH] = {1, 2, 3, 4};
static const float one = 1;
static cublasHandle_t handle;
static float* x;
static _Thread_local cublasStatus_t status;

static inline __attribute__((always_inline)) void shift_add(int n) {
  status = cublasSaxpy(handle, n, &one, x, 1, x + 1, 1); /* line: shift_add */
}

/* An error that cuBLAS survives. */
static __attribute__((noinline)) void overlap(void) { shift_add(2); /* line: overlap */ }

/* An error that would crash: x is device memory, and the pointer mode is the host's. */
static void device_alpha(void) { status = cublasSscal(handle, LENGTH, x + 1, x, 1); }

static void warning(void) {
  const double alpha = 1;
  status = cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &alpha, x, CUDA_R_32F, 1, x,
                        CUDA_R_32F, 1, &one, x + 1, CUDA_R_32F, 1, CUBLAS_COMPUTE_32F,
                        CUBLAS_GEMM_DEFAULT);
}

static void correct(void) { status = cublasSaxpy(handle, 2, &one, x, 1, x + 2, 1); }

static void unrolled(void) {
#pragma GCC unroll 6
  for (int i = 0; i < 6; ++i) shift_add(2 + i % 2);
}

static void two_callers(void) {
  for (int i = 0; i < 3; ++i) overlap(); /* line: loop */
  overlap();                             /* line: after the loop */
  correct();
}

/* Its 625 paths to one mistake pass through its lines in 205 different orders. */
static __attribute__((noinline)) void branch(int depth) { /* NOLINT(misc-no-recursion) */
  if (depth == 0) {
    overlap();
  } else {
    branch(depth - 1);
    branch(depth - 1);
    branch(depth - 1);
    branch(depth - 1);
    branch(depth - 1);
  }
  correct();
}

static void many_callers(void) { branch(4); }

static void unmapped_alpha(void) {
  float* alpha = mmap(NULL, sizeof one, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *alpha = 1;
  for (int i = 0; i < 3; ++i) {
    if (i == 2) munmap(alpha, sizeof one);
    status = cublasSscal(handle, LENGTH, alpha, x, 1);
  }
}

static void* repeat(void* unused) {
  for (int i = 0; i < CALLS_A_THREAD; ++i) overlap();
  return unused;
}

static void threads(void) {
  pthread_t started[THREADS];
  for (int i = 0; i < THREADS; ++i) pthread_create(&started[i], NULL, repeat, NULL);
  for (int i = 0; i < THREADS; ++i) pthread_join(started[i], NULL);
}

static void in_child(void (*step)(void)) {
  int ending = 0;
  fflush(stdout);
  if (fork() == 0) {
    step();
    exit(0);
  }
  wait(&ending);
  printf("child exited with %d\n", WEXITSTATUS(ending));
}

static void faulty_child(void) { in_child(overlap); }
static void correct_child(void) { in_child(correct); }

/* Some of the forks come while the other thread's first finding is reading debug information. */
static void fork_meanwhile(void) {
  pthread_t other;
  int ending = 0;
  correct(); /* so that the back end is loaded */
  pthread_create(&other, NULL, repeat, NULL);
  for (int i = 0; i < 4; ++i) {
    usleep(500);
    if (fork() != 0) continue;
    alarm(30);
    overlap();
    _exit(0);
  }
  while (wait(&ending) > 0) printf("child ended with %d\n", ending);
  pthread_join(other, NULL);
}

static void at_exit(void) { atexit(overlap); }
static void give_up(void) { exit(5); }

static void plugin(void) {
  void (*step)(cublasHandle_t, float*, cublasStatus_t*) = NULL;
  *(void**)&step = dlsym(dlopen(getenv("PLUGIN"), RTLD_NOW), "plugin_step");
  step(handle, x, &status);
}

/* The first time it opens PLUGIN_0, then PLUGIN_1, and so on. */
static void brief_plugin(void) {
  static int opened;
  char variable[32];
  snprintf(variable, sizeof variable, "PLUGIN_%d", opened++);
  void* module = dlopen(getenv(variable), RTLD_NOW);
  void (*step)(cublasHandle_t, float*, cublasStatus_t*) = NULL;
  *(void**)&step = dlsym(module, "plugin_step");
  printf("plugin at %p\n", *(void**)&step);
  step(handle, x, &status);
  dlclose(module);
}

#define STEP(name) \
  { #name, name }
static const struct {
  const char* name;
  void (*run)(void);
} steps[] = {STEP(overlap),     STEP(device_alpha), STEP(warning),        STEP(correct),
             STEP(unrolled),    STEP(threads),      STEP(faulty_child),   STEP(correct_child),
             STEP(at_exit),     STEP(give_up),      STEP(plugin),         STEP(fork_meanwhile),
             STEP(two_callers), STEP(many_callers), STEP(unmapped_alpha), STEP(brief_plugin)};

int main(int argc, char** argv) {
  if (cublasCreate(&handle) != 0 || cudaMalloc((void**)&x, sizeof start) != 0) return 1;
  for (int i = 1; i < argc; ++i) {
    float now[LENGTH];
    size_t at = 0;
    int changed = 0;
    while (strcmp(steps[at].name, argv[i]) != 0) {
      if (++at == sizeof steps / sizeof *steps) return 1;
    }
    cublasSetVector(LENGTH, sizeof *x, start, 1, x, 1);
    steps[at].run(); /* line: main */
    cublasGetVector(LENGTH, sizeof *x, x, 1, now, 1);
    for (int j = 0; j < LENGTH; ++j) changed |= now[j] != start[j];
    printf("status %d, %s\n", (int)status, changed ? "changed" : "untouched");
  }
  return 0;
}

/* planted THREADS CHANGE: deterministic jobs, with one change planted in the last of them.
   THREADS lists the jobs of each thread: "0", "0,1,2" or "02,1". With a "+" in front the threads
   run at once, and otherwise in turn. The program marks the first call that the change touches. */
#include <cublas.h>
#include <cublas_shim.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#define MUST(call) must((int)(call), #call)

enum { N = 6, LD = 8, STEPS = 12, PLANTED_STEP = 7, MOST_THREADS = 8 };

static const float half = 0.5F, quarter = 0.25F;
static const char* change;
static char planted_job = '0';

struct Job {
  cublasHandle_t handle;
  float *A, *B, *C, *x;
  int is_planted; /* just now */
};

static void must(int status, const char* call) {
  if (status == 0) return;
  fprintf(stderr, "%s gave %d\n", call, status);
  exit(99);
}

static int plants(const struct Job* job, const char* name) {
  if (!job->is_planted || strcmp(change, name) != 0) return 0;
  cublasShimMark("planted");
  return 1;
}

static float* matrix(int seed, int count) {
  float values[LD * N];
  float* device = NULL;
  for (int i = 0; i < count; ++i) values[i] = (float)((i + seed) * 37 % 101 - 50) / 70;
  MUST(cudaMalloc((void**)&device, count * sizeof *device));
  MUST(cudaMemcpy(device, values, count * sizeof *device, cudaMemcpyHostToDevice));
  return device;
}

static void add_to(float* element, float amount) {
  float value = 0;
  MUST(cudaMemcpy(&value, element, sizeof value, cudaMemcpyDeviceToHost));
  value += amount;
  MUST(cudaMemcpy(element, &value, sizeof value, cudaMemcpyHostToDevice));
}

static void multiply(const struct Job* job) {
  if (plants(job, "math")) MUST(cublasSetMathMode(job->handle, CUBLAS_TF32_TENSOR_OP_MATH));
  if (plants(job, "atomics")) MUST(cublasSetAtomicsMode(job->handle, CUBLAS_ATOMICS_ALLOWED));
  if (plants(job, "input")) add_to(job->B + 2 + 4 * LD, 0.5F);
  if (plants(job, "rounding")) add_to(job->B + 2 + 4 * LD, 1e-6F);
  if (plants(job, "nan")) add_to(job->B + 2 + 4 * LD, NAN);
  if (plants(job, "padding")) add_to(job->B + N, 1);
  const int is_short = plants(job, "status");
  const int status =
      cublasSgemm(job->handle, plants(job, "flag") ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, N, N,
                  plants(job, "size") ? N - 1 : N, plants(job, "alpha") ? &quarter : &half, job->A,
                  LD, job->B, LD, &half, is_short ? matrix(0, N) : job->C, LD);
  MUST((status != 0) != is_short);
}

static void step(const struct Job* job) {
  float dot = 0;
  float copy[N];
  multiply(job);
  if (plants(job, "extra")) MUST(cublasSscal(job->handle, N, &half, matrix(0, N), 1));
  if (plants(job, "repeated")) MUST(cublasSaxpy(job->handle, N, &quarter, job->C, 1, job->x, 1));
  MUST(cublasSaxpy(job->handle, N, &half, job->C + 4 * LD, 1, job->x, 1));
  if (!plants(job, "missing"))
    MUST(cublasSdot(job->handle, N, job->x, 1, job->x, 1,
                    plants(job, "crash") ? (float*)&half : &dot));
  if (plants(job, "transfer")) add_to(job->x + 3, 2);
  MUST(cublasGetVector(N, sizeof *copy, job->x, 1, copy, 1));
}

static void* work(void* jobs) {
  struct Job job = {0};
  if (strcmp(change, "addresses") == 0) {
    matrix(0, N);
    MUST(cublasCreate(&job.handle));
    MUST(cublasDestroy(job.handle));
  }
  MUST(cublasCreate(&job.handle));
  for (const char* name = jobs; *name != '\0'; ++name) {
    job.A = matrix(*name, LD * N);
    job.B = matrix(*name + 20, LD * N);
    job.C = matrix(*name + 40, LD * N);
    job.x = matrix(*name + 60, N);
    for (int i = 0; i < STEPS; ++i) {
      job.is_planted = i == PLANTED_STEP && *name == planted_job;
      step(&job);
    }
  }
  MUST(cublasDestroy(job.handle));
  return NULL;
}

int main(int argc, char** argv) {
  pthread_t threads[MOST_THREADS];
  int running = 0;
  MUST(argc != 3);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  change = argv[2];
  for (const char* name = argv[1]; *name != '\0'; ++name) {
    if (*name > planted_job) planted_job = *name;
  }
  for (char* jobs = strtok(argv[1], "+,"); jobs != NULL; jobs = strtok(NULL, ",")) {
    MUST(running == MOST_THREADS || pthread_create(&threads[running++], NULL, work, jobs));
    if (argv[1][0] != '+') pthread_join(threads[--running], NULL);
  }
  while (running > 0) pthread_join(threads[--running], NULL);
  return 0;
}

/* Fits a curve to samples by least squares: it solves X'X w = X'y with conjugate gradients.
 * With --mistake, it gets a leading dimension wrong. Nothing here knows about the shim. */
#include <cublas.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SAMPLES = 64, TERMS = 6, MOST_STEPS = 50 };

static const double true_weights[TERMS] = {3, -1, 4, 1, -5, 9};
static const double one = 1, zero = 0;

#define CHECK(call) check((int)(call), __LINE__)

static void check(int status, int line) {
  if (status == 0) return;
  printf("The call on line %d failed with status %d.\n", line, status);
  exit(1);
}

/* Zeros, unless values are given. */
static double* on_device(int count, const double* values) {
  double* device;
  CHECK(cudaMalloc((void**)&device, count * sizeof(double)));
  CHECK(cudaMemset(device, 0, count * sizeof(double)));
  if (values != NULL) CHECK(cublasSetVector(count, sizeof(double), values, 1, device, 1));
  return device;
}

/* Column j of X is the Chebyshev polynomial of degree j, and y is their true mixture. */
static void take_samples(double* X, double* y) {
  for (int i = 0; i < SAMPLES; ++i) {
    const double angle = acos(2.0 * i / SAMPLES - 1);
    y[i] = 0;
    for (int j = 0; j < TERMS; ++j) {
      X[i + j * SAMPLES] = cos(j * angle);
      y[i] += true_weights[j] * X[i + j * SAMPLES];
    }
  }
}

/* Solves A w = r from w = 0, leaving the residual in r. Returns the number of steps. */
static int solve(cublasHandle_t handle, const double* A, double* r, double* w) {
  double *p = on_device(TERMS, NULL), *Ap = on_device(TERMS, NULL);
  double rr, pAp;
  int steps = 0;
  CHECK(cublasDcopy(handle, TERMS, r, 1, p, 1));
  CHECK(cublasDdot(handle, TERMS, r, 1, r, 1, &rr));
  for (; rr > 1e-18 && steps < MOST_STEPS; ++steps) {
    CHECK(cublasDgemv(handle, CUBLAS_OP_N, TERMS, TERMS, &one, A, TERMS, p, 1, &zero, Ap, 1));
    CHECK(cublasDdot(handle, TERMS, p, 1, Ap, 1, &pAp));
    const double forward = rr / pAp, back = -forward, previous_rr = rr;
    CHECK(cublasDaxpy(handle, TERMS, &forward, p, 1, w, 1));
    CHECK(cublasDaxpy(handle, TERMS, &back, Ap, 1, r, 1));
    CHECK(cublasDdot(handle, TERMS, r, 1, r, 1, &rr));
    const double kept = rr / previous_rr;
    CHECK(cublasDscal(handle, TERMS, &kept, p, 1));
    CHECK(cublasDaxpy(handle, TERMS, &one, r, 1, p, 1));
  }
  CHECK(cudaFree(p));
  CHECK(cudaFree(Ap));
  return steps;
}

static int report(const double* weights, int steps) {
  int right = 1;
  printf("Weights after %d steps:", steps);
  for (int j = 0; j < TERMS; ++j) {
    printf(" %.6f", weights[j]);
    right &= fabs(weights[j] - true_weights[j]) < 1e-8;
  }
  printf("\nThey are %s.\n", right ? "the true weights" : "WRONG");
  return right;
}

int main(int argc, char** argv) {
  /* The mistake: the length of a row, as C's own arrays would have it, and not of a column. */
  const int lda = argc > 1 && strcmp(argv[1], "--mistake") == 0 ? TERMS : SAMPLES;
  double host_X[SAMPLES * TERMS], host_y[SAMPLES], weights[TERMS];
  cublasHandle_t handle;
  take_samples(host_X, host_y);

  CHECK(cublasCreate(&handle));
  double *X = on_device(SAMPLES * TERMS, host_X), *y = on_device(SAMPLES, host_y);
  double* A = on_device(TERMS * TERMS, NULL);
  double *b = on_device(TERMS, NULL), *w = on_device(TERMS, NULL);
  CHECK(cublasDgemv(handle, CUBLAS_OP_T, SAMPLES, TERMS, &one, X, lda, y, 1, &zero, b, 1));
  CHECK(cublasDgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, TERMS, TERMS, SAMPLES, &one, X, lda, X, lda,
                    &zero, A, TERMS));
  const int steps = solve(handle, A, b, w);
  CHECK(cublasGetVector(TERMS, sizeof(double), w, 1, weights, 1));
  CHECK(cublasDestroy(handle));

  double* const buffers[] = {X, y, A, b, w};
  for (size_t i = 0; i < sizeof buffers / sizeof *buffers; ++i) CHECK(cudaFree(buffers[i]));
  return report(weights, steps) ? 0 : 1;
}

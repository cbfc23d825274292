/* Look-ups whose answers depend on who asks: only this module's own scope has a libcublasLt. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <stddef.h>
#include <stdio.h>

#pragma GCC visibility push(default)

size_t cublasLtGetVersion(void);
size_t keep_the_dependency(void) { return cublasLtGetVersion(); }

static void print_answer(void* handle, const char* name) {
  Dl_info where = {0};
  dlerror();
  const void* found = dlsym(handle, name);
  const int failed = dlerror() != NULL;
  if (found != NULL) dladdr(found, &where);
  printf("%s: %s, error %d\n", name, found != NULL ? where.dli_fname : "absent", failed);
}

void probe(void) {
  print_answer(RTLD_DEFAULT, "keep_the_dependency");
  print_answer(RTLD_DEFAULT, "puts");
  print_answer(RTLD_DEFAULT, "cublasSgemm_v2");
  print_answer(RTLD_DEFAULT, "cublasNoSuchRoutine");
  print_answer(RTLD_NEXT, "keep_the_dependency");
  print_answer(RTLD_NEXT, "cublasLtGetVersion");
  print_answer(dlopen(NULL, RTLD_LAZY), "cublasSgemm_v2");
  print_answer(dlopen("libm.so.6", RTLD_LAZY), "cos");
  print_answer(dlopen("libm.so.6", RTLD_LAZY), "cublasSgemm_v2");
  fflush(stdout);
}

/* Preloaded, it fails the shim's allocations: number FAIL_AT alone, or with FAIL_ALL also all later
 * ones. At exit it prints how many there were. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the C library's own names */
void* __libc_malloc(size_t size);
void* __libc_memalign(size_t alignment, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

static long allocations;

static int fails(const void* caller) {
  Dl_info module;
  if (dladdr(caller, &module) == 0 || strstr(module.dli_fname, "/libcublas_shim.so") == NULL)
    return 0;
  /* The C++ runtime's reserve for exceptions is taken as the library loads, and is not at stake. */
  if (allocations++ == 0) return 0;
  const char* text = getenv("FAIL_AT");
  const long at = text == NULL ? -1 : atol(text);
  if (at < 0 || allocations < at || (allocations > at && getenv("FAIL_ALL") == NULL)) return 0;
  errno = ENOMEM;
  return 1;
}

void* malloc(size_t size) {
  return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void* aligned_alloc(size_t alignment, size_t size) {
  return fails(__builtin_return_address(0)) ? NULL : __libc_memalign(alignment, size);
}

__attribute__((destructor)) static void print_count(void) {
  printf("%ld allocations\n", allocations);
}

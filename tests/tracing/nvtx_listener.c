/* A profiler's NVTX library, for NVTX_INJECTION64_PATH. It prints each range. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef void (*Function)(void);

enum { CALLBACKS = 1, CORE = 1, RANGE_PUSH = 9, RANGE_POP = 11 };

struct Callbacks {
  size_t size;
  int (*table_of)(int module, Function*** entries, unsigned* count);
};

static int push(const char* name) { return printf("push %s\n", name); }
static int pop(void) { return puts("pop"); }

__attribute__((visibility("default"))) int InitializeInjectionNvtx2(
    const void* (*exports)(uint32_t)) {
  const struct Callbacks* callbacks = exports(CALLBACKS);
  Function** entries = NULL;
  unsigned count = 0;
  if (callbacks->size < sizeof *callbacks || !callbacks->table_of(CORE, &entries, &count) ||
      count <= RANGE_POP)
    return 0;
  *entries[RANGE_PUSH] = (Function)push;
  *entries[RANGE_POP] = (Function)pop;
  return 1;
}

/* As much of libcuda.so.1 as a replay uses, on ordinary memory. Each sample that it times takes a
 * millisecond, and PRETEND_FAULT makes every wait fail. */
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)

int cuInit(unsigned flags) { return (int)flags; }
int cuCtxSetCurrent(void* context) { return context == NULL; }
int cuCtxSynchronize(void) { return getenv("PRETEND_FAULT") != NULL ? 700 : 0; }
int cuEventRecord(void* event, void* stream) { return event == NULL || stream != NULL; }
int cuEventSynchronize(void* event) { return event == NULL; }
int cuMemAlloc_v2(void** memory, size_t bytes) { return posix_memalign(memory, 256, bytes); }

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
  *context = context;
  return device;
}

int cuGetErrorName(int error, const char** name) {
  *name = "CUDA_ERROR_ILLEGAL_ADDRESS";
  return error != 700;
}

int cuEventCreate(void** event, unsigned flags) {
  *event = event;
  return (int)flags;
}

int cuEventElapsedTime(float* milliseconds, void* start, void* end) {
  *milliseconds = 1;
  return start == end;
}

int cuMemFree_v2(void* memory) {
  free(memory);
  return 0;
}

int cuMemcpy(void* into, const void* from, size_t bytes) {
  memcpy(into, from, bytes);
  return 0;
}

int cuMemsetD8_v2(void* memory, unsigned char byte, size_t bytes) {
  memset(memory, byte, bytes);
  return 0;
}

/* Devices and contexts. A context owns its streams, events and memory. */
#include <stdlib.h>

#include "objects.h"

/* NOLINTBEGIN(misc-unused-parameters): the signatures are the driver's */

enum { most_gpus = 2, deepest_stack = 256 };

static struct context primaries[most_gpus] = {{.object.is_alive = 1, .id = 1, .device = 0},
                                              {.object.is_alive = 1, .id = 2, .device = 1}};
static _Atomic uint64_t last_id = most_gpus;
static struct shelf contexts = {.size = sizeof(struct context)};

static _Thread_local struct context* stack[deepest_stack];
static _Thread_local int depth;

struct context* current_context(void) {
  return depth > 0 ? stack[depth - 1] : primaries;
}

static struct context* or_current(void* context) {
  return context != NULL ? context : current_context();
}

static int gpu_count(void) {
  const char* given = getenv("FAKE_GPUS");
  return given != NULL && atoi(given) >= most_gpus ? most_gpus : 1;
}

static int is_gpu(int device) { return device == 0 || (device > 0 && device < gpu_count()); }

int cuInit(unsigned flags) { return 0; }
int cuGetErrorName(int error, const char** name) { return ANSWER(name, "CUDA_ERROR_UNKNOWN"); }
int cuDriverGetVersion(int* version) { return ANSWER(version, 13000); }
int cuDeviceGetCount(int* count) { return ANSWER(count, gpu_count()); }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
  enum { max_pitch = 11, compute_capability_major = 75 };
  if (attribute == max_pitch) return ANSWER(value, INT32_MAX);
  const char* major = getenv("FAKE_CAPABILITY_MAJOR");
  return ANSWER(value, attribute == compute_capability_major && major != NULL ? atoi(major) : 0);
}
int cuDeviceGetName(char* name, int length, int device) { return invalid; }

int cuCtxPushCurrent_v2(void* context) {
  return context == NULL || depth == deepest_stack ? invalid : ANSWER(&stack[depth++], context);
}

int cuCtxPopCurrent_v2(void** context) {
  if (context != NULL) *context = current_context();
  depth -= depth > 0;
  return 0;
}

int cuCtxSetCurrent(void* context) {
  cuCtxPopCurrent_v2(NULL);
  return context == NULL ? 0 : cuCtxPushCurrent_v2(context);
}

int cuCtxGetCurrent(void** context) { return ANSWER(context, current_context()); }

int cuCtxGetId(void* context, uint64_t* id) {
  const struct context* asked = or_current(context);
  return asked->object.is_alive ? ANSWER(id, asked->id) : context_destroyed;
}

int cuCtxGetDevice_v2(int* device, void* context) {
  return ANSWER(device, or_current(context)->device);
}
int cuCtxGetDevice(int* device) { return cuCtxGetDevice_v2(device, NULL); }

int cuCtxSynchronize_v2(void* context) {
  return or_current(context)->captures > 0 ? during_capture : ON_GPU(0, 0);
}
int cuCtxSynchronize(void) { return cuCtxSynchronize_v2(NULL); }

int cuCtxCreate_v4(void** context, void* parameters, unsigned flags, int device) {
  if (!is_gpu(device)) return invalid_device;
  struct context* made = *context = begin_object(&contexts, NULL);
  made->id = ++last_id;
  made->device = device;
  made->captures = 0;
  return cuCtxPushCurrent_v2(made);
}

int cuCtxDestroy_v2(void* context) {
  if (context == NULL || ((struct object*)context)->shelf != &contexts) return invalid_context;
  if (context == current_context()) cuCtxPopCurrent_v2(NULL);
  return end_object(context) == 0 ? 0 : invalid_context;
}

/* A primary context keeps its address through a reset, and is ready again at once. */
int cuDevicePrimaryCtxReset_v2(int device) {
  if (!is_gpu(device)) return invalid_device;
  end_children(&primaries[device]);
  primaries[device].captures = 0;
  return ANSWER(&primaries[device].id, ++last_id);
}

/* Returns the new number of references. */
static int add_references(int device, int more) {
  lock_objects();
  const int now = primaries[device].references += more;
  unlock_objects();
  return now;
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
  if (!is_gpu(device)) return invalid_device;
  add_references(device, 1);
  return ANSWER(context, &primaries[device]);
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  if (!is_gpu(device) || add_references(device, 0) == 0) return invalid_context;
  return add_references(device, -1) == 0 ? cuDevicePrimaryCtxReset_v2(device) : 0;
}

int cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* is_active) {
  if (!is_gpu(device)) return invalid_device;
  return ANSWER(flags, 0) | ANSWER(is_active, add_references(device, 0) > 0);
}
/* NOLINTEND(misc-unused-parameters) */

/* Copies, fills and the other work on memory. None of it changes a byte, without fake_gpu. */
#include "objects.h"

/* NOLINTBEGIN(misc-unused-parameters): the signatures are the driver's */

int cuMemcpy(void* to, const void* from, size_t n) { return ON_GPU(0, AT to, AT from, n); }
int cuMemcpyAsync(void* to, const void* from, size_t n, void* s) {
  return ON_GPU(0, AT to, AT from, n);
}

#define TYPED_COPY(name)                                                                \
  int name##_v2(void* to, const void* from, size_t n) { return cuMemcpy(to, from, n); } \
  int name##Async_v2(void* to, const void* from, size_t n, void* s) {                   \
    return cuMemcpyAsync(to, from, n, s);                                               \
  }
TYPED_COPY(cuMemcpyHtoD)
TYPED_COPY(cuMemcpyDtoH)
TYPED_COPY(cuMemcpyDtoD)

int cuMemcpy2D_v2(const struct copy_2d* copy) { return 0; }
int cuMemcpy2DAsync_v2(const struct copy_2d* copy, void* s) {
  return ON_GPU(0, AT copy->to.host, copy->to.pitch, AT copy->from.device, copy->from.pitch,
                copy->width, copy->height);
}
int cuMemcpy3D_v2(const struct copy_3d* copy) { return 0; }
int cuMemcpy3DAsync_v2(const struct copy_3d* copy, void* s) { return 0; }
int cuMemcpyBatchAsync_v2(void** to, void** from, size_t* sizes, size_t count,
                          struct copy_attributes* how, size_t* firsts, size_t ways, void* s) {
  return 0;
}
int cuMemcpyWithAttributesAsync(void* to, const void* from, size_t n, struct copy_attributes* how,
                                void* s) {
  return 0;
}

int cuMemsetD8_v2(void* p, unsigned char c, size_t n) { return 0; }
int cuMemsetD8Async(void* p, unsigned char c, size_t n, void* s) { return 0; }
int cuMemsetD2D8_v2(void* p, size_t pitch, unsigned char c, size_t width, size_t height) {
  return 0;
}
int cuMemsetD2D8Async(void* p, size_t pitch, unsigned char c, size_t width, size_t height,
                      void* s) {
  return 0;
}

int cuMemPrefetchAsync_v2(void* p, size_t n, struct location to, unsigned flags, void* s) {
  return 0;
}
int cuStreamAttachMemAsync(void* s, void* p, size_t n, unsigned flags) { return 0; }

int cuFutureFillAndWait(void* p, size_t n, void* s) { return cuStreamSynchronize(s); }
/* NOLINTEND(misc-unused-parameters) */

// DRIVER_FUNCTION(whether the checks need it, name, parameters). Each returns 0 or an error code.

// Every driver that runs cuBLAS 11 has these.
DRIVER_FUNCTION(true, cuGetErrorName, (int error, const char** name))
DRIVER_FUNCTION(true, cuDriverGetVersion, (int* version))
DRIVER_FUNCTION(true, cuDeviceGetCount, (int* count))
DRIVER_FUNCTION(true, cuDeviceGetName, (char* name, int length, int device))
DRIVER_FUNCTION(true, cuDeviceGetAttribute, (int* value, int attribute, int device))
DRIVER_FUNCTION(true, cuCtxGetCurrent, (void** context))
DRIVER_FUNCTION(true, cuCtxGetDevice, (int* device))
DRIVER_FUNCTION(true, cuMemGetInfo_v2, (std::size_t* free, std::size_t* total))
DRIVER_FUNCTION(true, cuMemGetAddressRange_v2, (Address* begin, std::size_t* size, Address address))
DRIVER_FUNCTION(true, cuPointerGetAttribute, (void* value, int attribute, Address address))
DRIVER_FUNCTION(true, cuPointerGetAttributes, (unsigned count, const int* attributes, void** values,
                Address address))
DRIVER_FUNCTION(true, cuMemRetainAllocationHandle, (std::uint64_t* handle, Address address))
DRIVER_FUNCTION(true, cuMemRelease, (std::uint64_t handle))
DRIVER_FUNCTION(true, cuMemcpyAsync, (Address into, Address from, std::size_t bytes, void* stream))
DRIVER_FUNCTION(true, cuStreamIsCapturing, (void* stream, int* status))
DRIVER_FUNCTION(true, cuStreamSynchronize, (void* stream))
DRIVER_FUNCTION(true, cuThreadExchangeStreamCaptureMode, (int* mode))
DRIVER_FUNCTION(true, cuEventCreate, (void** event, unsigned flags))
DRIVER_FUNCTION(true, cuEventRecord, (void* event, void* stream))
DRIVER_FUNCTION(true, cuEventElapsedTime, (float* milliseconds, void* start, void* end))
DRIVER_FUNCTION(true, cuModuleLoadData, (void** module, const void* image))
DRIVER_FUNCTION(true, cuModuleGetFunction, (void** function, void* module, const char* name))
DRIVER_FUNCTION(true, cuModuleGetGlobal_v2, (Address* address, std::size_t* size, void* module,
                const char* name))
DRIVER_FUNCTION(true, cuLaunchKernel, (void* function, unsigned grid_x, unsigned grid_y,
                unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                unsigned shared_bytes, void* stream, void** arguments, void** extra))

// The checks do without these where a driver lacks them.
DRIVER_FUNCTION(false, cuInit, (unsigned flags))
DRIVER_FUNCTION(false, cuDevicePrimaryCtxRetain, (void** context, int device))
DRIVER_FUNCTION(false, cuDevicePrimaryCtxRelease_v2, (int device))
DRIVER_FUNCTION(false, cuMemAlloc_v2, (Address* address, std::size_t bytes))
DRIVER_FUNCTION(false, cuMemHostRegister_v2, (void* pages, std::size_t bytes, unsigned flags))
DRIVER_FUNCTION(false, cuMemHostGetDevicePointer_v2, (Address* address, void* pages, unsigned flags))
DRIVER_FUNCTION(false, cuCtxGetId, (void* context, std::uint64_t* id))
DRIVER_FUNCTION(false, cuDeviceGetMemPool, (void** pool, int device))
DRIVER_FUNCTION(false, cuMemPoolGetAttribute, (void* pool, int attribute, void* value))
DRIVER_FUNCTION(false, cuStreamGetGreenCtx, (void* stream, void** green_context))
DRIVER_FUNCTION(false, cuDevicePrimaryCtxGetState, (int device, unsigned* flags, int* is_active))
DRIVER_FUNCTION(false, cuKernelGetParamInfo, (void* kernel, std::size_t index, std::size_t* offset,
                std::size_t* size))
DRIVER_FUNCTION(false, cuFuncGetParamInfo, (void* function, std::size_t index, std::size_t* offset,
                std::size_t* size))
DRIVER_FUNCTION(false, cuKernelGetName, (const char** name, void* kernel))
DRIVER_FUNCTION(false, cuFuncGetName, (const char** name, void* function))
DRIVER_FUNCTION(false, cuMemcpy2DAsync_v2, (const Copy2d* copy, void* stream))
DRIVER_FUNCTION(false, cuMemsetD16Async, (Address into, unsigned short value, std::size_t count,
                void* stream))
DRIVER_FUNCTION(false, cuStreamCreate, (void** stream, unsigned flags))
DRIVER_FUNCTION(false, cuStreamDestroy_v2, (void* stream))
DRIVER_FUNCTION(false, cuStreamGetCaptureInfo_v2, (void* stream, int* status, std::uint64_t* id,
                void** graph, void* const** dependencies, std::size_t* count))
DRIVER_FUNCTION(false, cuLaunchHostFunc, (void* stream, void (*function)(void*), void* data))
DRIVER_FUNCTION(false, cuUserObjectCreate, (void** object, void* data, void (*destroy)(void*),
                unsigned references, unsigned flags))
DRIVER_FUNCTION(false, cuGraphRetainUserObject, (void* graph, void* object, unsigned references,
                unsigned flags))
DRIVER_FUNCTION(false, cuGraphNodeGetDependencies, (void* node, void** found, std::size_t* count))
// From CUDA 12.3 an edge can carry data, and the older forms fail on such an edge.
DRIVER_FUNCTION(false, cuStreamGetCaptureInfo_v3, (void* stream, int* status, std::uint64_t* id,
                void** graph, void* const** dependencies, const void** edges, std::size_t* count))
DRIVER_FUNCTION(false, cuGraphNodeGetDependencies_v2, (void* node, void** found,
                std::uint64_t* edges, std::size_t* count))

// Only a replay calls these.
DRIVER_FUNCTION(false, cuDeviceGet, (int* device, int ordinal))
DRIVER_FUNCTION(false, cuCtxSetCurrent, (void* context))
DRIVER_FUNCTION(false, cuCtxSynchronize, ())
DRIVER_FUNCTION(false, cuEventSynchronize, (void* event))
DRIVER_FUNCTION(false, cuMemFree_v2, (Address address))
DRIVER_FUNCTION(false, cuMemcpy, (Address into, Address from, std::size_t bytes))
DRIVER_FUNCTION(false, cuMemsetD8_v2, (Address into, unsigned char value, std::size_t bytes))

#undef DRIVER_FUNCTION

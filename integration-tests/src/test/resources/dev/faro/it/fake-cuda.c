// A libcuda.so.1 whose one GPU keeps its memory on the host. JCuda binds its calls lazily, so this
// needs only those that a test makes.
#include <stdlib.h>
#include <string.h>

int cuInit(unsigned flags) { return 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char *name, int size, int device) { return strncpy(name, "Fake", size), 0; }
int cuDeviceGetPCIBusId(char *id, int size, int device) {
  return strncpy(id, "0000:3b:00.0", size), 0;
}
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = malloc(1), 0; }
int cuDriverGetVersion(int *version) { return *version = 12060, 0; }
int cuCtxPushCurrent_v2(void *context) { return 0; }
int cuCtxPopCurrent_v2(void **context) { return *context = NULL, 0; }
int cuMemAlloc_v2(void **address, size_t bytes) { return *address = malloc(bytes), 0; }
int cuMemFree_v2(void *address) { return free(address), 0; }
int cuMemcpyAsync(void *to, void *from, size_t bytes, void *stream) {
  return memcpy(to, from, bytes), 0;
}
int cuStreamSynchronize(void *stream) { return 0; }

// The few calls of libcuda that the pytest plugin makes, and a "kernel" whose launch returns at once.

#include <unistd.h>

static int primary, is_active, queued_microseconds;
static void *current;

void launch(int microseconds) {
  is_active = 1;
  queued_microseconds += microseconds;
}

int cuCtxSynchronize(void) {
  if (current != &primary) return 201;  // CUDA_ERROR_INVALID_CONTEXT
  usleep(queued_microseconds);
  queued_microseconds = 0;
  return 0;
}

// Before the first launch, the driver is not initialised.
int cuDeviceGetCount(int *count) { *count = 2; return is_active ? 0 : 3; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) { *flags = 0; *active = device == 1; return 0; }
// Retaining the idle device's context would create it.
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &primary; return device == 1 ? 0 : 999; }
int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
int cuCtxGetCurrent(void **context) { *context = current; return 0; }
int cuCtxPushCurrent_v2(void *context) { current = context; return 0; }
int cuCtxPopCurrent_v2(void **context) { *context = current; current = 0; return 0; }

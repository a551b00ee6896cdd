#include "tests/guest/host.h"

#include <stdlib.h>

enum { MOST_KEPT = 64 };

HostDriver cuda;

static CUstream streams[MOST_KEPT];
static CUdeviceptr memories[MOST_KEPT];
static int stream_count, memory_count;

void host_expect(CUresult result, const char *function, const char *file, int line) {
    const char *name = "an unknown code";
    if (result == CUDA_SUCCESS) return;
    cuda.cuGetErrorName(result, &name);
    ck_abort_msg("%s:%d: %s failed with %s", file, line, function, name);
}

bool host_has_gpu(void) {
    const char *device = getenv("TKC_TEST_DEVICE");
    return device && strcmp(device, "cuda") == 0;
}

bool host_computes(void) { return host_has_gpu() || !tkc_context_has_gpu(api_context); }

/* Once the stand-in is loaded, tkc finds it by its name. */
void host_start(void) {
    static const char *const names[] = {HOST_FUNCTIONS(SYMBOL_NAME)};
    void *library = dlopen(host_has_gpu() ? "libcuda.so.1" : STAND_IN_PATH, RTLD_NOW | RTLD_LOCAL);
    ck_assert_msg(library, "%s", dlerror());
    const char *missing = bind_symbols(library, names, COUNT_OF(names), &cuda);
    ck_assert_msg(!missing, "the driver has no %s", missing);
    CUDA(cuInit, 0);
}

/* ---- Contexts ---- */

CUcontext host_enter(int ordinal) {
    CUdevice device;
    CUcontext context;
    CUDA(cuDeviceGet, &device, ordinal);
    CUDA(cuDevicePrimaryCtxRetain, &context, device);
    CUDA(cuCtxPushCurrent, context);
    return context;
}

void host_leave(void) {
    CUdevice device;
    CUDA(cuCtxGetDevice, &device);
    CUDA(cuCtxPopCurrent, &(CUcontext){0});
    CUDA(cuDevicePrimaryCtxRelease, device);
}

void host_open(void) {
    host_start();
    host_enter(0);
    api_open("cuda");
}

void host_close(void) {
    api_close();
    host_release();
    host_leave();
    ck_assert_ptr_null(host_current());
}

CUcontext host_current(void) {
    CUcontext context;
    CUDA(cuCtxGetCurrent, &context);
    return context;
}

/* ---- Streams and memory ---- */

static bool is_simulated(void) { return api_context && !tkc_context_has_gpu(api_context); }

CUstream host_stream(unsigned flags) {
    if (is_simulated()) return NULL;
    ck_assert_int_lt(stream_count, MOST_KEPT);
    CUDA(cuStreamCreate, &streams[stream_count], flags);
    return streams[stream_count++];
}

void *host_upload(const void *data, size_t bytes) {
    if (is_simulated()) return api_upload(data, bytes);
    ck_assert_int_lt(memory_count, MOST_KEPT);
    CUDA(cuMemAlloc, &memories[memory_count], bytes);
    void *memory = device_pointer(memories[memory_count++]);
    host_write(memory, data, bytes);
    return memory;
}

void host_release(void) {
    while (stream_count) CUDA(cuStreamDestroy, streams[--stream_count]);
    while (memory_count) CUDA(cuMemFree, memories[--memory_count]);
}

void host_write(void *device, const void *data, size_t bytes) {
    CUDA(cuMemcpyHtoDAsync, device_address(device), data, bytes, NULL);
    CUDA(cuStreamSynchronize, NULL);
}

void host_read(void *data, const void *device, size_t bytes) {
    if (is_simulated())
        memcpy(data, device, bytes);
    else
        CUDA(cuMemcpyDtoH, data, device_address(device), bytes);
}

/* ---- Threads ---- */

pthread_t host_begin(HostWork *work, void *state) {
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, work, state), 0);
    return thread;
}

tkc_error *host_join(pthread_t thread) {
    void *error;
    ck_assert_int_eq(pthread_join(thread, &error), 0);
    return error;
}

#include "tests/fake_cuda/fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr) */

FakeCuda fake_cuda = {.version = CUDA_VERSION,
                      .gpu_count = 2,
                      .arch = 90,
                      .multiprocessors = 66,
                      .shared_bytes = 200 << 10,
                      .largest_cluster = 16};

struct CUstream_st {
    bool is_capturing;
};

struct CUfunc_st {
    struct CUfunc_st *next;
    int dynamic_limit;
    bool may_be_unportable;
    char name[];
};

struct CUmod_st {
    CUfunction functions;
};

struct CUevent_st {
    int replays;
};

static atomic_int captures;
static _Thread_local int pushed_here;
static _Thread_local CUstreamCaptureMode capture_mode;
static bool pool_keeps_memory;

static void rule(bool is_kept, const char *function, const char *text) {
    if (is_kept) return;
    fprintf(stderr, "%s broke the rule %s\n", function, text);
    abort();
}

#define RULE(condition) rule(condition, __func__, #condition)

static bool must_fail(void) { return fake_cuda.calls_until_failure > 0 ? --fake_cuda.calls_until_failure == 0 : false; }

#define MAY_FAIL() \
    if (must_fail()) return CUDA_ERROR_UNKNOWN

#define IN_CONTEXT()       \
    RULE(pushed_here > 0); \
    MAY_FAIL()

static void *acquire(size_t bytes) {
    void *held = calloc(bytes, 1);
    RULE(held);
    fake_cuda.held++;
    return held;
}

static CUresult release(void *held) {
    RULE(held && pushed_here > 0);
    fake_cuda.held--;
    free(held);
    return CUDA_SUCCESS;
}

/* Stores a value through an out-parameter, and succeeds. */
#define GIVE(place, value) (*(place) = (value), CUDA_SUCCESS)

/* ---- Devices and contexts ---- */

CUresult cuInit(unsigned flags) {
    RULE(flags == 0);
    return fake_cuda.gpu_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version) { return GIVE(version, fake_cuda.version); }
CUresult cuGetErrorName(CUresult error, const char **name) { return GIVE(name, error ? "FAKE_ERROR" : "FAKE_OK"); }
CUresult cuGetErrorString(CUresult error, const char **text) { return GIVE(text, error ? "it failed" : "no error"); }
CUresult cuDeviceGetCount(int *count) { return GIVE(count, fake_cuda.gpu_count); }

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    RULE(ordinal >= 0 && ordinal < fake_cuda.gpu_count);
    MAY_FAIL();
    return GIVE(device, ordinal);
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
    MAY_FAIL();
    snprintf(name, (size_t)length, "Fake %d", device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = fake_cuda.arch / 10,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = fake_cuda.arch % 10,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = fake_cuda.multiprocessors,
        [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR] = 1 << 16,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = fake_cuda.shared_bytes,
        [CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH] = fake_cuda.arch >= 90 && fake_cuda.largest_cluster > 0,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 1536,
        [CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE] = 2500000,
        [CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH] = 4000,
        [CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE] = 1 << 20,
        [CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED] = 1,
    };
    RULE(device < fake_cuda.gpu_count);
    return GIVE(value, values[attribute]);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    RULE(device < fake_cuda.gpu_count);
    MAY_FAIL();
    fake_cuda.held++;
    return GIVE(context, (CUcontext)&fake_cuda);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    RULE(device < fake_cuda.gpu_count && pushed_here == 0);
    fake_cuda.held--;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) { return GIVE(context, pushed_here ? (CUcontext)&fake_cuda : NULL); }

CUresult cuCtxPushCurrent(CUcontext context) {
    RULE(context == (CUcontext)&fake_cuda);
    pushed_here++;
    fake_cuda.pushed++;
    fake_cuda.pushes++;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    RULE(pushed_here > 0);
    pushed_here--;
    fake_cuda.pushed--;
    return GIVE(context, (CUcontext)&fake_cuda);
}

/* ---- Memory ---- */

static bool capture_allows_it(void) { return !captures || capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED; }

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    IN_CONTEXT();
    RULE(bytes > 0 && capture_allows_it());
    return fake_cuda.is_full ? CUDA_ERROR_OUT_OF_MEMORY : GIVE(address, (CUdeviceptr)acquire(bytes));
}

CUresult cuMemFree(CUdeviceptr address) {
    RULE(capture_allows_it());
    return release((void *)address);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    IN_CONTEXT();
    RULE(stream ? !stream->is_capturing : !captures);
    fake_cuda.uploads++;
    memcpy((void *)to, from, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
    IN_CONTEXT();
    memcpy(to, (const void *)from, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties) {
    IN_CONTEXT();
    RULE(properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED);
    RULE(properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE);
    return GIVE(pool, acquire(1));
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value) {
    IN_CONTEXT();
    pool_keeps_memory = pool && attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD && *(cuuint64_t *)value == UINT64_MAX;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) { return release(pool); }

static CUstream workspace_stream;

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream) {
    IN_CONTEXT();
    RULE(bytes > 0 && pool && pool_keeps_memory && !fake_cuda.workspace && capture_allows_it());
    if (fake_cuda.is_full) return CUDA_ERROR_OUT_OF_MEMORY;
    workspace_stream = stream;
    fake_cuda.workspace = acquire(bytes);
    fake_cuda.workspace_bytes = bytes;
    return GIVE(address, (CUdeviceptr)fake_cuda.workspace);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    RULE((char *)address == fake_cuda.workspace && stream == workspace_stream);
    fake_cuda.workspace = NULL;
    return release((void *)address);
}

/* ---- Kernels ---- */

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    IN_CONTEXT();
    bool is_ptx = memcmp(image, "\177ELF", 4) != 0;
    if (fake_cuda.on_load) fake_cuda.on_load(image);
    if (is_ptx && !strstr(image, ".entry")) return CUDA_ERROR_INVALID_IMAGE;
    if (is_ptx && fake_cuda.refuses_ptx) return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    if (!is_ptx && fake_cuda.refuses_cubins) return CUDA_ERROR_NO_BINARY_FOR_GPU;
    fake_cuda.last_image_was_ptx = is_ptx;
    fake_cuda.modules_loaded++;
    return GIVE(module, acquire(sizeof **module));
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    IN_CONTEXT();
    *function = acquire(sizeof **function + strlen(name) + 1);
    memcpy((*function)->name, name, strlen(name) + 1);
    (*function)->next = module->functions;
    module->functions = *function;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    RULE(capture_allows_it());
    fake_cuda.modules_unloaded++;
    for (CUfunction next; module->functions; module->functions = next) {
        next = module->functions->next;
        release(module->functions);
    }
    return release(module);
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    IN_CONTEXT();
    RULE(function && attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    return GIVE(value, fake_cuda.static_bytes);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    IN_CONTEXT();
    fake_cuda.attributes_set++;
    if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
        return GIVE(&function->may_be_unportable, value != 0);
    RULE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    RULE(value + fake_cuda.static_bytes <= fake_cuda.shared_bytes);
    return GIVE(&function->dynamic_limit, value);
}

/* Gives the size of the launch's clusters. */
static unsigned check_config(const CUlaunchConfig *config, CUfunction function) {
    RULE(config->gridDimX > 0 && config->blockDimX > 0 && config->blockDimX <= 1024);
    RULE(config->gridDimY * config->gridDimZ * config->blockDimY * config->blockDimZ == 1);
    RULE(config->sharedMemBytes <= (unsigned)function->dynamic_limit);
    if (!config->numAttrs) return 1;
    RULE(config->numAttrs == 1 && config->attrs->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
    unsigned cluster = config->attrs->value.clusterDim.x;
    RULE(config->attrs->value.clusterDim.y * config->attrs->value.clusterDim.z == 1);
    RULE(config->gridDimX % cluster == 0 && (cluster <= 8 || function->may_be_unportable));
    return cluster;
}

CUresult cuOccupancyMaxActiveClusters(int *clusters, CUfunction function, const CUlaunchConfig *config) {
    IN_CONTEXT();
    return GIVE(clusters, fake_cuda.largest_cluster / (int)check_config(config, function));
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra) {
    IN_CONTEXT();
    unsigned cluster = check_config(config, function);
    RULE(cluster == 1 || cluster <= (unsigned)fake_cuda.largest_cluster);
    RULE(!extra && (!fake_cuda.workspace || config->hStream == workspace_stream));
    fake_cuda.launches++;
    if (fake_cuda.on_launch)
        fake_cuda.on_launch(&(FakeLaunch){function->name, config->gridDimX, config->blockDimX, config->hStream,
                                          arguments, cluster, config->sharedMemBytes});
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void **arguments,
                        void **extra) {
    CUlaunchConfig config = {blocks, grid_y, grid_z, threads, block_y, block_z, shared_bytes, stream, NULL, 0};
    return cuLaunchKernelEx(&config, function, arguments, extra);
}

/* ---- Streams, graphs and events ---- */

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    IN_CONTEXT();
    RULE(flags == CU_STREAM_NON_BLOCKING);
    return GIVE(stream, acquire(sizeof **stream));
}

CUresult cuStreamSynchronize(CUstream stream) {
    RULE(pushed_here > 0 && capture_allows_it() && (stream ? !stream->is_capturing : !captures));
    fake_cuda.waits++;
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    RULE(!stream->is_capturing);
    return release(stream);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    CUstreamCaptureMode previous = capture_mode;
    capture_mode = *mode;
    fake_cuda.relaxed += (*mode == CU_STREAM_CAPTURE_MODE_RELAXED) - (previous == CU_STREAM_CAPTURE_MODE_RELAXED);
    return GIVE(mode, previous);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    RULE(pushed_here > 0);
    return GIVE(status, stream->is_capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    IN_CONTEXT();
    RULE(stream && !stream->is_capturing && mode != CU_STREAM_CAPTURE_MODE_GLOBAL);
    captures++;
    return GIVE(&stream->is_capturing, true);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    RULE(stream->is_capturing);
    stream->is_capturing = false;
    captures--;
    IN_CONTEXT();
    return GIVE(graph, acquire(1));
}

CUresult cuGraphInstantiate(CUgraphExec *replay, CUgraph graph, unsigned long long flags) {
    IN_CONTEXT();
    RULE(graph && !flags);
    return GIVE(replay, acquire(1));
}

CUresult cuGraphLaunch(CUgraphExec replay, CUstream stream) {
    IN_CONTEXT();
    RULE(replay && !stream->is_capturing);
    fake_cuda.replays++;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec replay) { return release(replay); }
CUresult cuGraphDestroy(CUgraph graph) { return release(graph); }

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    IN_CONTEXT();
    RULE(!(flags & CU_EVENT_DISABLE_TIMING));
    return GIVE(event, acquire(sizeof **event));
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    IN_CONTEXT();
    RULE(!stream->is_capturing);
    return GIVE(&event->replays, fake_cuda.replays);
}

/* The first replay takes one millisecond, the second two, and so on. */
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    IN_CONTEXT();
    RULE(end->replays == start->replays + 1);
    return GIVE(milliseconds, (float)end->replays);
}

CUresult cuEventDestroy(CUevent event) { return release(event); }

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr) */

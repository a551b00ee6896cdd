/* Opening a GPU, describing it to the passes, and its memory. */
#include "runtime/cuda/gpu.h"

#include <stdlib.h>

#include "runtime/support/error.h"

enum { OLDEST_ARCH = 75 };

Status gpu_enter(const Gpu *gpu, Diagnostic *diagnostic, CUstreamCaptureMode *saved) {
    GPU_TRY(gpu, diagnostic, cuCtxPushCurrent, gpu->context);
    *saved = CU_STREAM_CAPTURE_MODE_RELAXED;
    gpu->driver.cuThreadExchangeStreamCaptureMode(saved);
    return TKC_OK;
}

void gpu_leave(const Gpu *gpu, CUstreamCaptureMode saved) {
    CUcontext popped;
    gpu->driver.cuThreadExchangeStreamCaptureMode(&saved);
    gpu->driver.cuCtxPopCurrent(&popped);
}

/* ---- Memory ---- */

Status allocation_status(const Gpu *gpu, CUresult result, const char *function, size_t bytes, Diagnostic *diagnostic) {
    if (result != CUDA_ERROR_OUT_OF_MEMORY) return driver_status(&gpu->driver, result, function, diagnostic);
    return REPORT(diagnostic, TKC_ERROR_MEMORY, NO_SPAN, "out of GPU memory: %zu bytes were needed", bytes);
}

Status gpu_allocate(const Gpu *gpu, size_t bytes, Diagnostic *diagnostic, void **memory) {
    CUdeviceptr address;
    TRY(allocation_status(gpu, gpu->driver.cuMemAlloc(&address, bytes), "cuMemAlloc", bytes, diagnostic));
    *memory = device_pointer(address);
    return TKC_OK;
}

/* A plain cuMemcpyHtoD may return while the bytes are still on their way, and another stream could overtake them. */
Status gpu_upload(const Gpu *gpu, void *to, const void *from, size_t bytes, CUstream stream, Diagnostic *diagnostic) {
    GPU_TRY(gpu, diagnostic, cuMemcpyHtoDAsync, device_address(to), from, bytes, stream);
    GPU_TRY(gpu, diagnostic, cuStreamSynchronize, stream);
    return TKC_OK;
}

static Status allocate(Device *device, size_t bytes, Diagnostic *diagnostic, void **memory) {
    const Gpu *gpu = (const Gpu *)device;
    CUstreamCaptureMode saved;
    TRY(gpu_enter(gpu, diagnostic, &saved));
    Status status = gpu_allocate(gpu, bytes, diagnostic, memory);
    gpu_leave(gpu, saved);
    return status;
}

static void release(Device *device, void *memory) {
    const Gpu *gpu = (const Gpu *)device;
    Diagnostic ignored;
    CUstreamCaptureMode saved;
    if (gpu_enter(gpu, &ignored, &saved) != TKC_OK) return;
    gpu->driver.cuMemFree(device_address(memory));
    gpu_leave(gpu, saved);
}

/* gpu_enter, for a copy on the default stream. */
static Status enter_to_copy(const Gpu *gpu, Diagnostic *diagnostic, CUstreamCaptureMode *saved) {
    bool is_captured;
    TRY(gpu_enter(gpu, diagnostic, saved));
    Status status = check_capture(gpu, NULL, diagnostic, &is_captured);
    if (status != TKC_OK) gpu_leave(gpu, *saved);
    return status;
}

static Status copy_in(Device *device, void *to, const void *from, size_t bytes, Diagnostic *diagnostic) {
    const Gpu *gpu = (const Gpu *)device;
    CUstreamCaptureMode saved;
    TRY(enter_to_copy(gpu, diagnostic, &saved));
    Status status = gpu_upload(gpu, to, from, bytes, NULL, diagnostic);
    gpu_leave(gpu, saved);
    return status;
}

static Status copy_out(Device *device, void *to, const void *from, size_t bytes, Diagnostic *diagnostic) {
    const Gpu *gpu = (const Gpu *)device;
    CUstreamCaptureMode saved;
    TRY(enter_to_copy(gpu, diagnostic, &saved));
    CUresult result = gpu->driver.cuMemcpyDtoH(to, device_address(from), bytes);
    gpu_leave(gpu, saved);
    return driver_status(&gpu->driver, result, "cuMemcpyDtoH", diagnostic);
}

/* ---- Opening and closing ---- */

/* It is 0 if the driver will not say. */
static int attribute(const Gpu *gpu, CUdevice_attribute which) {
    int value = 0;
    return gpu->driver.cuDeviceGetAttribute(&value, which, gpu->handle) == CUDA_SUCCESS ? value : 0;
}

/* Memory moves data on both edges of its clock, and a plain copy gets about nine tenths of that. */
static double copy_rate(const Gpu *gpu) {
    double hertz = 1e3 * attribute(gpu, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
    return 0.9 * 2 * hertz * attribute(gpu, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
}

/* A cluster lies within one of a GPU's groups of multiprocessors, and no attribute gives their sizes. There are at most
 * eight, made of pairs, so it takes this many in all to be sure of one group of 16. */
enum { MULTIPROCESSORS_FOR_MAX_CLUSTER = 8 * (MAX_CLUSTER - 2) + 1 };

static int largest_cluster(const Gpu *gpu, const Target *target) {
    if (!attribute(gpu, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH)) return 1;
    if (target->multiprocessors >= MULTIPROCESSORS_FOR_MAX_CLUSTER) return target->largest_cluster;
    return (int)smaller(target->largest_cluster, PORTABLE_CLUSTER);
}

static Target measure_target(const Gpu *gpu) {
    Target target = target_for_arch(10 * attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                                    attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    int multiprocessors = attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    target.instructions_per_second *= (double)multiprocessors / target.multiprocessors;
    target.multiprocessors = multiprocessors;
    target.threads_per_multiprocessor = attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    target.register_bytes = 4 * attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
    target.shared_bytes = attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    target.largest_cluster = largest_cluster(gpu, &target);
    double rate = copy_rate(gpu);
    if (rate > 0) target.bytes_per_second = rate;
    return target;
}

static Status find_gpu(Gpu *gpu, int ordinal, Diagnostic *diagnostic) {
    int count = 0;
    GPU_TRY(gpu, diagnostic, cuDeviceGetCount, &count);
    if (!count) return UNAVAILABLE(diagnostic, "there is no GPU: the driver sees none");
    if (ordinal >= count) return UNAVAILABLE(diagnostic, "there is no GPU %d: the driver sees %d", ordinal, count);
    if (ordinal != NONE || !current_gpu(gpu, &gpu->handle))
        GPU_TRY(gpu, diagnostic, cuDeviceGet, &gpu->handle, ordinal == NONE ? 0 : ordinal);
    GPU_TRY(gpu, diagnostic, cuDeviceGetName, gpu->name, sizeof gpu->name - 1, gpu->handle);
    gpu->device.target = measure_target(gpu);
    gpu->device.cache_bytes = (size_t)attribute(gpu, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    if (gpu->device.target.arch >= OLDEST_ARCH) return TKC_OK;
    return UNAVAILABLE(diagnostic, "the %s is sm_%d, but tkc needs sm_%d or later", gpu->name, gpu->device.target.arch,
                       OLDEST_ARCH);
}

/* A pool gives its memory back at every synchronisation, unless it is told to keep it. */
static Status create_pool(Gpu *gpu, Diagnostic *diagnostic) {
    if (!attribute(gpu, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)) return TKC_OK;
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = gpu->handle}};
    cuuint64_t kept_bytes = UINT64_MAX;
    CUmemoryPool pool;
    GPU_TRY(gpu, diagnostic, cuMemPoolCreate, &pool, &properties);
    gpu->pool = pool;
    GPU_TRY(gpu, diagnostic, cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept_bytes);
    return TKC_OK;
}

static Status start_gpu(Gpu *gpu, int ordinal, Diagnostic *diagnostic) {
    CUstreamCaptureMode saved;
    TRY(load_driver(&gpu->driver, diagnostic, &gpu->device.driver_version));
    TRY(start_driver(&gpu->driver, diagnostic));
    TRY(find_gpu(gpu, ordinal, diagnostic));
    TRY(choose_context(gpu, diagnostic));
    TRY(gpu_enter(gpu, diagnostic, &saved));
    Status status = create_pool(gpu, diagnostic);
    gpu_leave(gpu, saved);
    return status;
}

static void close_gpu(Device *device) {
    Gpu *gpu = (Gpu *)device;
    Diagnostic ignored;
    CUstreamCaptureMode saved;
    if (gpu->context && gpu_enter(gpu, &ignored, &saved) == TKC_OK) {
        if (gpu->pool) gpu->driver.cuMemPoolDestroy(gpu->pool);
        gpu_leave(gpu, saved);
    }
    if (gpu->is_retained) gpu->driver.cuDevicePrimaryCtxRelease(gpu->handle);
    free(gpu);
}

static const DeviceFunctions functions = {allocate,        release,           copy_in,          copy_out,
                                          gpu_load_table,  gpu_launch,        close_gpu,        gpu_check_fit,
                                          gpu_load_kernel, gpu_unload_kernel, gpu_check_cluster};

Status open_gpu(int ordinal, Diagnostic *diagnostic, Device **device) {
    Gpu *gpu = malloc(sizeof *gpu);
    if (!gpu) return OUT_OF_MEMORY(diagnostic);
    *gpu = (Gpu){.device = {.functions = &functions, .name = gpu->name, .is_gpu = true}};
    Status status = start_gpu(gpu, ordinal, diagnostic);
    if (status == TKC_OK)
        *device = &gpu->device;
    else
        close_gpu(&gpu->device);
    return status;
}

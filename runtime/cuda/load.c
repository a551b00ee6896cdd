/* Putting kernels and tables on the GPU, and taking them off. */
#include "runtime/cuda/gpu.h"
#include "runtime/support/error.h"

Status gpu_check_fit(const Device *device, const Plan *plan, Diagnostic *diagnostic) {
    const Gpu *gpu = (const Gpu *)device;
    if (plan->target.arch > device->target.arch)
        return UNAVAILABLE(diagnostic, "kernels for sm_%d cannot run on the %s, which is sm_%d", plan->target.arch,
                           gpu->name, device->target.arch);
    if (plan->workspace_bytes && !gpu->pool)
        return UNAVAILABLE(diagnostic, "this graph needs workspace, but the %s has no memory pools", gpu->name);
    FOR_EACH (const Kernel, kernel, plan->kernels)
        if (kernel->blocks > INT32_MAX)
            return UNAVAILABLE(diagnostic, "kernel '%s' needs more blocks than a launch can have", kernel->name);
    return TKC_OK;
}

/* ---- Kernels ---- */

/* Whether the driver finds fault with the code, rather than with the GPU or its memory. */
static bool is_refusal(CUresult result) {
    static const CUresult refusals[] = {
        CUDA_ERROR_INVALID_IMAGE,
        CUDA_ERROR_INVALID_SOURCE,
        CUDA_ERROR_NO_BINARY_FOR_GPU,
        CUDA_ERROR_INVALID_PTX,
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
        CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
        CUDA_ERROR_JIT_COMPILATION_DISABLED,
        CUDA_ERROR_NOT_FOUND,
    };
    for (int i = 0; i < COUNT_OF(refusals); i++)
        if (result == refusals[i]) return true;
    return false;
}

static Status loading_status(const Gpu *gpu, CUresult result, const char *function, Diagnostic *diagnostic) {
    Status status = driver_status(&gpu->driver, result, function, diagnostic);
    return is_refusal(result) ? TKC_ERROR_UNAVAILABLE : status;
}

/* Asking for the function makes a lazy driver load it now, rather than in its first launch. */
static Status load_module(const Gpu *gpu, const void *code, const char *name, Diagnostic *diagnostic,
                          LoadedKernel *kernel) {
    CUmodule module;
    CUfunction function;
    TRY(loading_status(gpu, gpu->driver.cuModuleLoadData(&module, code), "cuModuleLoadData", diagnostic));
    CUresult result = gpu->driver.cuModuleGetFunction(&function, module, name);
    if (result == CUDA_SUCCESS)
        *kernel = (LoadedKernel){module, function};
    else
        gpu->driver.cuModuleUnload(module);
    return loading_status(gpu, result, "cuModuleGetFunction", diagnostic);
}

Status gpu_load_kernel(Device *device, const void *code, const char *name, Diagnostic *diagnostic,
                       LoadedKernel *kernel) {
    const Gpu *gpu = (const Gpu *)device;
    CUstreamCaptureMode saved;
    TRY(gpu_enter(gpu, diagnostic, &saved));
    Status status = load_module(gpu, code, name, diagnostic, kernel);
    gpu_leave(gpu, saved);
    return status;
}

/* The driver lets queued launches finish first, here as in cuMemFree. Waiting for the context ourselves is no choice:
 * that would break a capture on any other thread. */
void gpu_unload_kernel(Device *device, LoadedKernel kernel) {
    const Gpu *gpu = (const Gpu *)device;
    Diagnostic ignored;
    CUstreamCaptureMode saved;
    if (gpu_enter(gpu, &ignored, &saved) != TKC_OK) return;
    gpu->driver.cuModuleUnload(kernel.module);
    gpu_leave(gpu, saved);
}

/* ---- Tables ---- */

/* The copy has a stream of its own, because waiting on the default one would break a capture. */
static Status upload_aside(const Gpu *gpu, void *memory, const void *table, size_t bytes, Diagnostic *diagnostic) {
    CUstream stream;
    GPU_TRY(gpu, diagnostic, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    Status status = gpu_upload(gpu, memory, table, bytes, stream, diagnostic);
    gpu->driver.cuStreamDestroy(stream);
    return status;
}

static Status copy_table(const Gpu *gpu, const void *table, size_t bytes, Diagnostic *diagnostic, void **memory) {
    TRY(gpu_allocate(gpu, bytes, diagnostic, memory));
    Status status = upload_aside(gpu, *memory, table, bytes, diagnostic);
    if (status != TKC_OK) gpu->driver.cuMemFree(device_address(*memory));
    return status;
}

Status gpu_load_table(Device *device, const void *table, size_t bytes, Diagnostic *diagnostic, void **memory) {
    const Gpu *gpu = (const Gpu *)device;
    CUstreamCaptureMode saved;
    TRY(gpu_enter(gpu, diagnostic, &saved));
    Status status = copy_table(gpu, table, bytes, diagnostic, memory);
    gpu_leave(gpu, saved);
    return status;
}

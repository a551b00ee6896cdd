/* Putting a plan's kernels and tables on the GPU.
 * Equal ones are shared among all the context's plans, and stay until it closes: a captured launch may need them. */
#include "codegen/cuda.h"
#include "runtime/cuda/gpu.h"
#include "runtime/support/error.h"

typedef struct {
    Gpu *gpu;
    const Plan *plan;
    Text source;
    const Loaded *loaded;
    Diagnostic *diagnostic;
} Loading;

/* The place of the handle for these bytes, which is NULL at first. Making room before the thing itself is made means
 * that running out of host memory loses nothing on the GPU. */
static void **place_for(Gpu *gpu, Residents *residents, const void *key, size_t bytes) {
    int *place = map_slot(&residents->places, key, bytes);
    if (*place == NONE) *place = PUSH(&gpu->arena, &residents->handles, NULL);
    return &residents->handles.items[*place];
}

static Status load_module(const Loading *loading, void **handle) {
    const Gpu *gpu = loading->gpu;
    tkc_output *code;
    Order order = {TKC_BACKEND_DEFAULT, loading->plan->kernels.items, loading->plan->kernels.count,
                   gpu->device.target.arch, CODE_LOADABLE};
    TRY(compile_kernels(gpu->compiler, &order, loading->diagnostic, &code));
    CUmodule module;
    CUresult result = gpu->driver.cuModuleLoadData(&module, code->data);
    tkc_output_free(code);
    if (result == CUDA_SUCCESS) *handle = module;
    return driver_status(&gpu->driver, result, "cuModuleLoadData", loading->diagnostic);
}

/* Asking for a function makes a lazy driver load it now, rather than in its first launch. */
static Status load_kernels(const Loading *loading) {
    Gpu *gpu = loading->gpu;
    if (!loading->plan->kernels.count) return TKC_OK;
    void **module = place_for(gpu, &gpu->modules, loading->source.data, loading->source.length);
    if (!*module) TRY(load_module(loading, module));
    for (int i = 0; i < loading->plan->kernels.count; i++) {
        CUfunction function;
        GPU_TRY(gpu, loading->diagnostic, cuModuleGetFunction, &function, *module,
                loading->plan->kernels.items[i].name);
        loading->loaded->functions[i] = function;
    }
    return TKC_OK;
}

/* The copy has a stream of its own, because waiting on the default one would break a capture. */
static Status upload_aside(const Gpu *gpu, void *memory, const Buffer *table, Diagnostic *diagnostic) {
    CUstream stream;
    GPU_TRY(gpu, diagnostic, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    Status status = gpu_upload(gpu, memory, table->table, table_bytes(table), stream, diagnostic);
    gpu->driver.cuStreamDestroy(stream);
    return status;
}

static Status load_table(const Gpu *gpu, const Buffer *table, Diagnostic *diagnostic, void **handle) {
    void *memory;
    TRY(gpu_allocate(gpu, table_bytes(table), diagnostic, &memory));
    Status status = upload_aside(gpu, memory, table, diagnostic);
    if (status == TKC_OK)
        *handle = memory;
    else
        gpu->driver.cuMemFree(device_address(memory));
    return status;
}

static Status load_all(void *state) {
    const Loading *loading = state;
    Gpu *gpu = loading->gpu;
    for (int i = 0; i < loading->plan->buffers.count; i++) {
        const Buffer *buffer = &loading->plan->buffers.items[i];
        if (buffer->kind != BUFFER_TABLE || !table_bytes(buffer)) continue;
        void **table = place_for(gpu, &gpu->tables, buffer->table, table_bytes(buffer));
        if (!*table) TRY(load_table(gpu, buffer, loading->diagnostic, table));
        loading->loaded->tables[i] = *table;
    }
    return load_kernels(loading);
}

static Status check_fit(const Gpu *gpu, const Plan *plan, Diagnostic *diagnostic) {
    if (plan->target.arch > gpu->device.target.arch)
        return UNAVAILABLE(diagnostic, "kernels for sm_%d cannot run on the %s, which is sm_%d", plan->target.arch,
                           gpu->name, gpu->device.target.arch);
    if (plan->workspace_bytes && !gpu->pool)
        return UNAVAILABLE(diagnostic, "this graph needs workspace, but the %s has no memory pools", gpu->name);
    FOR_EACH (const Kernel, kernel, plan->kernels)
        if (kernel->blocks > INT32_MAX)
            return UNAVAILABLE(diagnostic, "kernel '%s' needs more blocks than a launch can have", kernel->name);
    return TKC_OK;
}

/* The plan's arena is not touched once the lock is held, because running out there would jump past the unlock. */
Status gpu_load(Device *device, const Plan *plan, const Loaded *loaded, Diagnostic *diagnostic) {
    Gpu *gpu = (Gpu *)device;
    Loading loading = {gpu, plan, {.arena = plan->arena}, loaded, diagnostic};
    CUstreamCaptureMode saved;
    TRY(check_fit(gpu, plan, diagnostic));
    TRY(write_cuda(&loading.source, plan->kernels.items, plan->kernels.count, plan->target.arch, diagnostic));
    TRY(gpu_enter(gpu, diagnostic, &saved));
    pthread_mutex_lock(&gpu->lock);
    Status status = arena_guard(&gpu->arena, diagnostic, load_all, &loading);
    pthread_mutex_unlock(&gpu->lock);
    gpu_leave(gpu, saved);
    return status;
}

void gpu_unload_all(Gpu *gpu) {
    FOR_EACH (void *, module, gpu->modules.handles)
        if (*module) gpu->driver.cuModuleUnload(*module);
    FOR_EACH (void *, table, gpu->tables.handles)
        if (*table) gpu->driver.cuMemFree(device_address(*table));
}

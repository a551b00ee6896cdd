/* A device: memory, and something that runs a plan's kernels in it. Any thread may call any of its functions. */
#ifndef RUNTIME_DEVICE_H
#define RUNTIME_DEVICE_H

#include "ir/plan.h"

/* What a device made of a plan. The arrays live in the plan's arena, and what they point to lasts as long as the
 * device, because launches that are queued or captured outlive their plans. */
typedef struct {
    void **tables;    /* For each buffer that is a table, its address. */
    void **functions; /* For each kernel, the device's handle. */
} Loaded;

typedef struct {
    const Plan *plan;
    const Loaded *loaded;
    const tkc_tensor *inputs, *results;
    const Scalar *scalars; /* One for each parameter. */
    void *stream;
} Launch;

/* The address of a buffer's element 0 in this launch. */
static inline void *buffer_address(const Launch *launch, int index, char *workspace) {
    const Buffer *buffer = &launch->plan->buffers.items[index];
    switch (buffer->kind) {
    case BUFFER_PARAMETER: return launch->inputs[buffer->position].data;
    case BUFFER_RESULT: return launch->results[buffer->position].data;
    case BUFFER_TEMPORARY: return workspace && buffer->offset != NONE ? workspace + buffer->offset : NULL;
    case BUFFER_TABLE: break;
    }
    return launch->loaded->tables[index];
}

static inline size_t table_bytes(const Buffer *table) {
    return (size_t)(shape_size(table->shape) * type_size(table->type));
}

typedef struct Device Device;

typedef struct {
    Status (*allocate)(Device *device, size_t bytes, Diagnostic *diagnostic, void **memory);
    void (*release)(Device *device, void *memory);
    Status (*copy_in)(Device *device, void *to, const void *from, size_t bytes, Diagnostic *diagnostic);
    Status (*copy_out)(Device *device, void *to, const void *from, size_t bytes, Diagnostic *diagnostic);
    /* Fills in the arrays of `loaded`. It runs under the guard of the plan's arena. */
    Status (*load)(Device *device, const Plan *plan, const Loaded *loaded, Diagnostic *diagnostic);
    Status (*launch)(Device *device, const Launch *launch, Diagnostic *diagnostic);
    void (*close)(Device *device);
} DeviceFunctions;

/* Each kind of device starts its own struct with this one. */
struct Device {
    const DeviceFunctions *functions;
    const char *name;
    bool is_gpu;
    Target target;
    size_t cache_bytes;
};

Status open_cpu(bool sanitize, Diagnostic *diagnostic, Device **device);

/* The status is TKC_ERROR_UNAVAILABLE if there is no such GPU that tkc can use. The compiler outlives the device. */
struct Compiler;
Status open_gpu(int ordinal, struct Compiler *compiler, Diagnostic *diagnostic, Device **device);

#endif

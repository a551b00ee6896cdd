/* The "cuda" device: one GPU, in the primary context that PyTorch and the CUDA runtime share. */
#ifndef RUNTIME_CUDA_GPU_H
#define RUNTIME_CUDA_GPU_H

#include <pthread.h>

#include "runtime/compile/compiler.h"
#include "runtime/cuda/driver.h"
#include "runtime/device.h"

/* Things on the GPU, found by the bytes that they were made from. */
typedef struct {
    Map places;
    ARRAY(void *) handles;
} Residents;

typedef struct {
    Device device;
    Driver driver;
    Compiler *compiler;
    CUdevice handle;
    CUcontext context;
    CUmemoryPool pool; /* For workspace. It is NULL on the few GPUs that have no pools. */
    char name[256];

    /* Only loading a plan takes the lock; a launch never waits for a compiler. */
    pthread_mutex_t lock;
    Arena arena;
    Residents modules, tables;
} Gpu;

/* Calls one of the driver's functions, and returns from the function around it if that fails. */
#define GPU_TRY(gpu, diagnostic, function, ...) \
    TRY(driver_status(&(gpu)->driver, (gpu)->driver.function(__VA_ARGS__), #function, diagnostic))

/* Between these two the GPU's context is current, and afterwards the thread is as it was. A stream capture elsewhere
 * restricts nothing in between: what tkc does outside the caller's stream needs no replaying. */
Status gpu_enter(const Gpu *gpu, Diagnostic *diagnostic, CUstreamCaptureMode *saved);
void gpu_leave(const Gpu *gpu, CUstreamCaptureMode saved);

/* These three need the context to be current. gpu_upload returns once the bytes have arrived. */
Status gpu_allocate(const Gpu *gpu, size_t bytes, Diagnostic *diagnostic, void **memory);
Status gpu_upload(const Gpu *gpu, void *to, const void *from, size_t bytes, CUstream stream, Diagnostic *diagnostic);
void gpu_unload_all(Gpu *gpu);

/* The status of an allocation, with its size if the GPU ran out. */
Status allocation_status(const Gpu *gpu, CUresult result, const char *function, size_t bytes, Diagnostic *diagnostic);

/* Two of the device's functions. */
Status gpu_load(Device *device, const Plan *plan, const Loaded *loaded, Diagnostic *diagnostic);
Status gpu_launch(Device *device, const Launch *launch, Diagnostic *diagnostic);

#endif

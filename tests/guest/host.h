/* The CUDA program that tkc is a guest in, for the suites of this folder.
 *
 * With TKC_TEST_DEVICE=cuda it has the real driver. Otherwise it has the stand-in, which holds every call to the
 * driver's rules but runs no kernel, so that results go unchecked. */
#ifndef TESTS_GUEST_HOST_H
#define TESTS_GUEST_HOST_H

#include <pthread.h>

#include "runtime/cuda/driver.h"
#include "tests/support/api.h"

/* clang-format off */
#define HOST_FUNCTIONS(X)                                                                              \
    DRIVER_FUNCTIONS(X) X(cuCtxCreate) X(cuCtxDestroy) X(cuMemcpyDtoDAsync) X(cuLaunchHostFunc)        \
    X(cuGraphGetNodes) X(cuGraphNodeGetType)
/* clang-format on */

typedef struct {
    HOST_FUNCTIONS(SYMBOL_FIELD)
} HostDriver;

extern HostDriver cuda;

#define CUDA(function, ...) host_expect(cuda.function(__VA_ARGS__), #function, __FILE__, __LINE__)
void host_expect(CUresult result, const char *function, const char *file, int line);

bool host_has_gpu(void);

/* Whether api_context's runs write their results. */
bool host_computes(void);

/* Starts the driver, and makes no context. */
void host_start(void);

/* The first makes a GPU's primary context current. The second undoes that. */
CUcontext host_enter(int ordinal);
void host_leave(void);

/* A fixture: GPU 0's primary context is current, and api_context is in it. */
void host_open(void);
void host_close(void);

CUcontext host_current(void);

/* Streams and memory of the current context, which last until host_release. With no driver, memory is api_context's. */
CUstream host_stream(unsigned flags);
void *host_upload(const void *data, size_t bytes);
void host_release(void);

/* These wait for the default stream, and return once the bytes have arrived. */
void host_write(void *device, const void *data, size_t bytes);
void host_read(void *data, const void *device, size_t bytes);

/* Work for a thread of its own, which asserts nothing, but returns its first error. */
typedef void *HostWork(void *state);
pthread_t host_begin(HostWork *work, void *state);
tkc_error *host_join(pthread_t thread);

#endif

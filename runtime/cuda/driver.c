#include "runtime/cuda/driver.h"

#include "ir/support/arena.h"
#include "runtime/support/error.h"

enum { CUDA_MAJOR = CUDA_VERSION / 1000 };

static const char *error_name(const Driver *driver, CUresult result) {
    const char *name = NULL;
    return driver->cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "an unknown code";
}

static const char *error_meaning(const Driver *driver, CUresult result) {
    const char *meaning = NULL;
    return driver->cuGetErrorString(result, &meaning) == CUDA_SUCCESS ? meaning : "unknown error";
}

Status driver_status(const Driver *driver, CUresult result, const char *function, Diagnostic *diagnostic) {
    if (result == CUDA_SUCCESS) return TKC_OK;
    Status status = result == CUDA_ERROR_OUT_OF_MEMORY ? TKC_ERROR_MEMORY : TKC_ERROR_DEVICE;
    return REPORT(diagnostic, status, NO_SPAN, "the CUDA driver failed in %s: %s (%s)", function,
                  error_meaning(driver, result), error_name(driver, result));
}

Status load_driver(Driver *driver, Diagnostic *diagnostic, int *version) {
    static const char *const names[] = {DRIVER_FUNCTIONS(SYMBOL_NAME)};
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) return UNAVAILABLE(diagnostic, "there is no GPU: the NVIDIA driver cannot be loaded (%s)", dlerror());
    driver->cuDriverGetVersion = NULL;
    const char *missing = bind_symbols(library, names, COUNT_OF(names), driver);
    if (!driver->cuDriverGetVersion || driver->cuDriverGetVersion(version) != CUDA_SUCCESS)
        return UNAVAILABLE(diagnostic, "the NVIDIA driver does not tell its version");
    if (*version / 1000 < CUDA_MAJOR)
        return UNAVAILABLE(diagnostic,
                           "the NVIDIA driver is too old: it is for CUDA %d.%d, and tkc needs one for CUDA %d or later",
                           *version / 1000, *version % 1000 / 10, CUDA_MAJOR);
    return missing ? UNAVAILABLE(diagnostic, "the NVIDIA driver has no %s", missing) : TKC_OK;
}

Status start_driver(const Driver *driver, Diagnostic *diagnostic) {
    CUresult result = driver->cuInit(0);
    if (result == CUDA_SUCCESS) return TKC_OK;
    return UNAVAILABLE(diagnostic, "there is no GPU: %s (%s)", error_meaning(driver, result),
                       error_name(driver, result));
}

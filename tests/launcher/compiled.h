/* A job's launcher: generated, compiled by $CC, and opened in this process. */
#ifndef TESTS_LAUNCHER_COMPILED_H
#define TESTS_LAUNCHER_COMPILED_H

#include <cuda.h>

#include "tools/commands/job.h"

typedef struct {
    void *library;
    size_t workspace_bytes;
    CUresult (*load)(void **launcher);
    CUresult (*launch)(const void *launcher, const tkc_tensor *tensors, void *workspace, CUstream stream);
    void (*unload)(void *launcher);
    const char *(*last_error)(void);
} Compiled;

/* It leaves its files in the working directory. The driver must be open with RTLD_GLOBAL. */
Outcome compiled_open(Compiled *compiled, const Job *job);
void compiled_close(Compiled *compiled);

#endif

/* The measurements of bench_latency. Each time is in seconds. */
#ifndef BENCH_LATENCY_LATENCY_H
#define BENCH_LATENCY_LATENCY_H

#include "bench/samples.h"
#include "tools/report.h"

/* With no folder, the context has no disk cache. */
Outcome open_gpu_context(const char *cache_folder, tkc_context **context);

/* ---- In this process ---- */

typedef struct {
    double seconds;
    uint64_t compiles, disk_hits;
    bool has_compiler; /* Whether the process had one loaded by the end. */
} Loading;

/* From a workload's text to its kernels on the GPU. */
Outcome time_loading(tkc_context *context, tkc_backend backend, const char *path, Loading *loading);

/* The median time to prepare a new shape whose kernels are loaded, or NaN if every shape tried needs others. */
Outcome time_new_shape(tkc_context *context, const char *path, double *seconds);

/* The host's time for one launch of one small kernel. */
typedef struct {
    double bare;                 /* By cuLaunchKernel. */
    double run, run_with_switch; /* By tkc_run, with the GPU's context current and without. */
} Launching;

Outcome time_launching(tkc_context *context, Launching *launching);

/* ---- In fresh processes ---- */

/* As time_loading, in a process for each workload, with a cache folder of its own under `scratch`. */
Outcome time_fresh_loading(const char *scratch, tkc_backend backend, char *const *paths, size_t count,
                           Loading *loadings);

/* Removes those folders. */
void remove_scratch(const char *scratch, size_t count);

/* Such a process is this program, with this as its first argument. */
#define CHILD_FLAG "--child"
Outcome serve_as_child(char *const *arguments);

#endif

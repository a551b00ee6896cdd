/* tkc: a fusing JIT compiler for NVIDIA GPUs.
 *
 * The simple path is three calls: tkc_context_create, tkc_compile and tkc_run.
 *
 * Errors. A call that can fail returns NULL when it succeeds, and otherwise a tkc_error that the caller frees. The
 * library never prints, exits or aborts on a caller's mistake.
 *
 * Options. Zero is the default of every field, and NULL stands for a struct of defaults. Set `size` to the struct's
 * sizeof, so that a later library knows which fields you have. Strings and arrays are copied during the call.
 *
 * Threads. Any thread may use any handle, and several may use one at once, but none while it is being freed. */
#ifndef TKC_TKC_H
#define TKC_TKC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TKC_API __attribute__((visibility("default")))

/* The library's version, such as "0.1.0". */
TKC_API const char *tkc_version(void);

/* ---- Errors ---- */

typedef enum tkc_status {
    TKC_OK = 0,
    TKC_ERROR_SOURCE = 1,      /* The source is wrong, by itself or for these shapes. */
    TKC_ERROR_ARGUMENT = 2,    /* An argument of the call is wrong. */
    TKC_ERROR_MEMORY = 3,      /* The host or the device is out of memory. */
    TKC_ERROR_UNAVAILABLE = 4, /* A GPU, library or feature that the call needs is missing. */
    TKC_ERROR_DEVICE = 5,      /* The driver failed, or the simulator caught a fault. */
    TKC_ERROR_INTERNAL = 6,    /* A fault in tkc. */
    TKC_ERROR_NOT_CACHED = 7   /* A kernel would have to be compiled, and the context forbids that. */
} tkc_status;

typedef struct tkc_error {
    tkc_status status;
    int line, column;    /* In the source, from 1. Both are 0 when the error has no place there. */
    const char *message; /* One sentence. */
    const char *report;  /* For fputs: "file:line:column: error: message", the line, a caret and a newline. */
} tkc_error;

/* Freeing NULL does nothing, here and in every other tkc_*_free. */
TKC_API void tkc_error_free(tkc_error *error);

/* ---- Tensors ---- */

typedef enum tkc_type {
    TKC_BOOL = 0, /* One byte, 0 or 1. */
    TKC_I8 = 1,
    TKC_U8 = 2,
    TKC_I16 = 3,
    TKC_I32 = 4,
    TKC_U32 = 5,
    TKC_I64 = 6,
    TKC_F8E4M3 = 7,
    TKC_F8E5M2 = 8,
    TKC_F16 = 9,
    TKC_BF16 = 10,
    TKC_F32 = 11,
    TKC_F64 = 12
} tkc_type;

/* A type's name in the language, and the bytes of one element. They are NULL and 0 for a value that is no type. */
TKC_API const char *tkc_type_name(tkc_type type);
TKC_API size_t tkc_type_size(tkc_type type);

#define TKC_MAX_RANK 8
#define TKC_UNKNOWN_RANK (-1)

/* A view of the caller's memory on the context's device. A scalar parameter is passed as a tensor of rank 0 whose
 * `data` points to host memory and is converted to the parameter's type; with NULL there it takes its default. */
typedef struct tkc_tensor {
    void *data; /* The element at [0, ..., 0]. */
    tkc_type type;
    int rank;
    int64_t shape[TKC_MAX_RANK];
    const int64_t *strides; /* In elements, one for each axis. NULL means dense and row-major. */
} tkc_tensor;

/* ---- Contexts ---- */

/* A device and the kernels loaded on it. */
typedef struct tkc_context tkc_context;

typedef struct tkc_context_options {
    size_t size;
    const char *device; /* "auto" (the default: a GPU if there is one), "cuda", "cuda:N", or "cpu", the simulator. */
    const char *arch;   /* Such as "sm_90". The default is the GPU's, or sm_90 on the simulator. */
    bool sanitize;      /* Run on the simulator, and fail on bad accesses, races and divergent barriers. */
    bool no_disk_cache; /* Neither look for compiled kernels on disk nor keep them there. */
    const char *cache_folder; /* The default is $TKC_CACHE_DIR, else $XDG_CACHE_HOME/tkc, else ~/.cache/tkc. */
    uint64_t cache_limit;     /* The most bytes to keep there. The default is $TKC_CACHE_LIMIT, else 256 MiB. */
} tkc_context_options;

TKC_API tkc_error *tkc_context_create(const tkc_context_options *options, tkc_context **context);

/* Free a context's graphs and memory first, and let their launches finish. */
TKC_API void tkc_context_free(tkc_context *context);

/* Whether the context runs on a GPU, and that GPU's name or "simulator". The context owns the name. */
TKC_API bool tkc_context_has_gpu(const tkc_context *context);
TKC_API const char *tkc_context_device_name(const tkc_context *context);

/* Device memory, for callers with no CUDA code of their own. The copies wait for work on the default stream. */
TKC_API tkc_error *tkc_memory_allocate(tkc_context *context, size_t bytes, void **memory);
TKC_API void tkc_memory_free(tkc_context *context, void *memory);
TKC_API tkc_error *tkc_copy_to_device(tkc_context *context, void *device, const void *host, size_t bytes);
TKC_API tkc_error *tkc_copy_to_host(tkc_context *context, void *host, const void *device, size_t bytes);

/* ---- Graphs ---- */

/* One entry point of a source file, ready to run on tensors of any shape that its signature allows. */
typedef struct tkc_graph tkc_graph;

typedef enum tkc_math {
    TKC_MATH_DEFAULT = 0, /* Cheaper instructions where a value reaches only floats of 16 bits or fewer. */
    TKC_MATH_PRECISE = 1, /* Nowhere. */
    TKC_MATH_FAST = 2     /* Everywhere. */
} tkc_math;

typedef enum tkc_backend {
    TKC_BACKEND_DEFAULT = 0, /* LLVM where it is built in and can be used, and otherwise NVRTC. */
    TKC_BACKEND_LLVM = 1,
    TKC_BACKEND_NVRTC = 2
} tkc_backend;

typedef struct tkc_compile_options {
    size_t size;
    const char *file_name;      /* For messages. */
    size_t source_length;       /* In bytes. With 0, the source ends at its first NUL. */
    const char *graph;          /* Which graph, when the source has several. */
    const char *const *defines; /* "NAME=VALUE" for a constant or a size, then NULL. */
    tkc_math math;
    bool no_fuse;   /* One kernel for each operation. */
    bool is_static; /* Bake every size into the kernels, so that each new shape is compiled afresh. */
    tkc_backend backend;
    uint32_t ignored;        /* The struct once ended in padding here, which a caller need not have cleared. */
    bool is_batch_invariant; /* A row's result has the same bits in any batch and at any place in it. */
} tkc_compile_options;

/* Parses the source and reads the graph's signature. Kernels are made when a layout is first run, so an error that
 * depends on sizes comes from that run. */
TKC_API tkc_error *tkc_compile(tkc_context *context, const char *source, const tkc_compile_options *options,
                               tkc_graph **graph);
TKC_API void tkc_graph_free(tkc_graph *graph);

typedef struct tkc_parameter {
    const char *name;
    tkc_type type;
    bool is_scalar;   /* Passed by value. */
    bool has_default; /* Only a scalar can have one. */
} tkc_parameter;

/* The signature. The graph owns what these return; an index out of range gives NULL. */
TKC_API const char *tkc_graph_name(const tkc_graph *graph);
TKC_API size_t tkc_graph_parameter_count(const tkc_graph *graph);
TKC_API const tkc_parameter *tkc_graph_parameter(const tkc_graph *graph, size_t index);
TKC_API size_t tkc_graph_result_count(const tkc_graph *graph);
TKC_API const char *tkc_graph_result_name(const tkc_graph *graph, size_t index);

/* Sets the type, rank and shape of each result, and of each input whose rank is TKC_UNKNOWN_RANK, from the other
 * inputs' shapes, the defines and the source's `size` declarations. It reads no data. */
TKC_API tkc_error *tkc_infer(tkc_graph *graph, tkc_tensor *inputs, size_t input_count, tkc_tensor *results,
                             size_t result_count);

/* Runs the graph on `stream`, a CUstream or cudaStream_t (NULL is the default stream), and returns without waiting
 * for the GPU. The simulator ignores the stream and returns when it is done.
 *
 * Inputs may overlap, and may have zero or negative strides. A result that is exactly an input's memory updates it in
 * place; a result that the source names after a parameter must be that. Any other result that shares an element with
 * an input, another result or itself is refused. */
TKC_API tkc_error *tkc_run(tkc_graph *graph, const tkc_tensor *inputs, size_t input_count, const tkc_tensor *results,
                           size_t result_count, void *stream);

/* ---- Never waiting ---- */

/* Plans for these tensors and loads the kernels, so that tkc_run has only to launch them. It reads no data: a NULL
 * `data` counts as aligned memory that overlaps nothing, except that a result named after a parameter is that
 * parameter. Sizes are arguments of the kernels, so these serve many other shapes too. */
TKC_API tkc_error *tkc_prepare(tkc_graph *graph, const tkc_tensor *inputs, size_t input_count,
                               const tkc_tensor *results, size_t result_count);

/* While compiling is forbidden, a tkc_run or tkc_prepare that needs a kernel which is neither in memory nor on disk
 * fails with TKC_ERROR_NOT_CACHED, and launches nothing. A new context allows it. */
TKC_API void tkc_context_forbid_compiling(tkc_context *context, bool forbidden);

/* What tkc_run and tkc_prepare have done in a context. Each kernel of a new plan is a compile or one of the two kinds
 * of hit; a run whose plan is remembered counts nothing. To the simulator, a compile is a kernel that it has not seen.
 */
typedef struct tkc_activity {
    size_t size;
    uint64_t plans, compiles, memory_hits, disk_hits;
    double plan_seconds;    /* From tensors to kernels that are ready to compile. */
    double compile_seconds; /* Compiling and loading those. Kernels that compile side by side each add their time. */
    double disk_seconds;    /* Looking for them on disk, and loading what is there. */
} tkc_activity;

/* Set the activity's `size` to its sizeof first. */
TKC_API tkc_error *tkc_context_activity(const tkc_context *context, tkc_activity *activity);

/* ---- Showing the work ---- */

typedef struct tkc_output {
    const char *data; /* Followed by a NUL that `length` does not count. */
    size_t length;
} tkc_output;

/* Compiles for these tensors as far as `stage` and returns that: "ast", "ir", "fused", "schedule", "kernel", "cuda",
 * "llvm", "ptx", "cubin", "sass", "dot", "explain" or "json". It needs no GPU, and takes tensors as tkc_prepare does.
 */
TKC_API tkc_error *tkc_emit(tkc_graph *graph, const tkc_tensor *inputs, size_t input_count, const tkc_tensor *results,
                            size_t result_count, const char *stage, tkc_output **output);
TKC_API void tkc_output_free(tkc_output *output);

#ifdef __cplusplus
}
#endif

#endif

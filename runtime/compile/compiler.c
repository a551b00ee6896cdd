/* The routes from kernels to code. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "codegen/cuda.h"
#include "runtime/compile/tools.h"
#include "runtime/support/error.h"

enum { STACK_BYTES = 256 << 20 };

typedef struct {
    Compiler *compiler;
    Order order;
    Diagnostic *diagnostic;
    Arena arena;
    tkc_output *code; /* What the last step made. */
    Status status;
} Job;

static Status by_nvrtc(Job *job) {
    const Order *order = &job->order;
    Text source = {.arena = &job->arena};
    TRY(write_cuda(&source, order->kernels, order->kernel_count, order->arch, job->diagnostic));
    return run_nvrtc(&(Step){job->compiler, text_string(&source), source.length, order->arch, order->format,
                             job->diagnostic, &job->code});
}

static Status compile(void *state) { return by_nvrtc(state); }

static void *run_job(void *state) {
    Job *job = state;
    job->status = arena_guard(&job->arena, job->diagnostic, compile, job);
    arena_close(&job->arena);
    return NULL;
}

/* The compilers recurse as deep as a kernel is long, and the caller's stack may be small. */
static Status run_on_large_stack(Job *job) {
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes)) return OUT_OF_MEMORY(job->diagnostic);
    bool started = pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0 &&
                   pthread_create(&thread, &attributes, run_job, job) == 0;
    pthread_attr_destroy(&attributes);
    if (!started) return REPORT(job->diagnostic, TKC_ERROR_MEMORY, NO_SPAN, "cannot start a thread for the compiler");
    pthread_join(thread, NULL);
    return job->status;
}

Status compile_kernels(Compiler *compiler, const Order *order, Diagnostic *diagnostic, tkc_output **code) {
    Job job = {compiler, *order, .diagnostic = diagnostic};
    Status status = run_on_large_stack(&job);
    *code = status == TKC_OK ? job.code : NULL;
    if (status != TKC_OK) tkc_output_free(job.code);
    return status;
}

bool is_cubin(const void *code, size_t bytes) { return bytes >= 4 && memcmp(code, "\177ELF", 4) == 0; }

Status report_mismatch(Compiler *compiler, tkc_backend backend, int driver_version, const char *complaint,
                       Diagnostic *diagnostic) {
    char reason[512];
    snprintf(reason, sizeof reason, "%s", complaint); /* It may be this diagnostic's own message. */
    ToolReport tool;
    TRY(compiler_probe(compiler, compiler_backend(compiler, backend) == TKC_BACKEND_LLVM ? TOOL_LLVM : TOOL_NVRTC,
                       &tool, diagnostic));
    return UNAVAILABLE(diagnostic,
                       "the driver, which is for CUDA %d.%d, cannot load code from %s %s (%s); update the driver, or "
                       "try the other back end",
                       driver_version / 1000, driver_version % 1000 / 10, tool.name, tool.version, reason);
}

/* The compiler of CUDA C: finding NVRTC, and calling it. */
#include <cuda.h>
#include <limits.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/cuda/compiler.h"
#include "runtime/cuda/symbols.h"
#include "runtime/support/error.h"
#include "runtime/support/output.h"

/* clang-format off */
#define NVRTC_FUNCTIONS(X)                                                                      \
    X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs) \
    X(nvrtcCreateProgram) X(nvrtcCompileProgram) X(nvrtcDestroyProgram)                         \
    X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog)                                             \
    X(nvrtcGetPTXSize) X(nvrtcGetPTX) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN)
/* clang-format on */

typedef struct {
    NVRTC_FUNCTIONS(SYMBOL_FIELD)
} Nvrtc;

enum { CUDA_MAJOR = CUDA_VERSION / 1000, COMPILER_STACK_BYTES = 256 << 20 };

struct Compiler {
    pthread_mutex_t lock;
    bool is_open;
    Nvrtc nvrtc;
};

Status compiler_create(Diagnostic *diagnostic, Compiler **compiler) {
    *compiler = malloc(sizeof **compiler);
    if (!*compiler) return OUT_OF_MEMORY(diagnostic);
    **compiler = (Compiler){.lock = PTHREAD_MUTEX_INITIALIZER};
    return TKC_OK;
}

/* NVRTC stays loaded, because the next context would pay to load it again. */
void compiler_free(Compiler *compiler) {
    if (!compiler) return;
    pthread_mutex_destroy(&compiler->lock);
    free(compiler);
}

/* ---- Finding it ---- */

/* A folder is `root` and then `below`, which ends in a slash. With both empty, the loader searches its own path. */
static void *open_in(const char *root, const char *below, const char *name) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s%s", root, below, name) >= (int)sizeof path) return NULL;
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* NVRTC asks the loader for its built-ins by their bare name, which works off the loader's path only once they are
 * loaded. If they are not here, it may still find them, and says so itself if it does not. */
static void open_builtins(const Nvrtc *nvrtc, const char *root, const char *below) {
    int major = 0;
    int minor = 0;
    char name[64];
    nvrtc->nvrtcVersion(&major, &minor);
    snprintf(name, sizeof name, "libnvrtc-builtins.so.%d.%d", major, minor);
    open_in(root, below, name);
}

static bool open_from(Nvrtc *nvrtc, const char *root, const char *below) {
    static const char *const names[] = {NVRTC_FUNCTIONS(SYMBOL_NAME)};
    char name[64];
    snprintf(name, sizeof name, "libnvrtc.so.%d", CUDA_MAJOR);
    void *library = open_in(root, below, name);
    if (!library || bind_symbols(library, names, COUNT_OF(names), nvrtc)) return false;
    open_builtins(nvrtc, root, below);
    return true;
}

static bool find_nvrtc(Nvrtc *nvrtc) {
    static const char *const variables[] = {"TKC_CUDA_HOME", "CUDA_HOME", "CUDA_PATH"};
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *root = getenv(variables[i]);
        if (root && *root && (open_from(nvrtc, root, "/lib64/") || open_from(nvrtc, root, "/lib/"))) return true;
    }
    return open_from(nvrtc, TKC_CUDA_LIBRARY_DIR, "/") || open_from(nvrtc, "", "") ||
           open_from(nvrtc, "/usr/local/cuda", "/lib64/");
}

static Status open_compiler(Compiler *compiler, Diagnostic *diagnostic) {
    pthread_mutex_lock(&compiler->lock);
    bool is_open = compiler->is_open = compiler->is_open || find_nvrtc(&compiler->nvrtc);
    pthread_mutex_unlock(&compiler->lock);
    if (is_open) return TKC_OK;
    return UNAVAILABLE(diagnostic,
                       "cannot find libnvrtc.so.%d; set TKC_CUDA_HOME to a CUDA %d toolkit, or to the folder "
                       "nvidia/cu%d that 'pip install nvidia-cuda-nvrtc==%d.0.*' makes",
                       CUDA_MAJOR, CUDA_MAJOR, CUDA_MAJOR, CUDA_MAJOR);
}

/* ---- Calling it ---- */

typedef struct {
    const Nvrtc *nvrtc;
    const char *source;
    int arch;
    CodeFormat format;
    Diagnostic *diagnostic;
    tkc_output **code;
    Status status;
} Job;

static Status check(const Job *job, nvrtcResult result) {
    if (result == NVRTC_SUCCESS) return TKC_OK;
    if (result == NVRTC_ERROR_OUT_OF_MEMORY) return OUT_OF_MEMORY(job->diagnostic);
    return REPORT(job->diagnostic, TKC_ERROR_INTERNAL, NO_SPAN, "NVRTC failed with %s",
                  job->nvrtc->nvrtcGetErrorString(result));
}

static Status settle_format(Job *job) {
    int count = 0;
    TRY(check(job, job->nvrtc->nvrtcGetNumSupportedArchs(&count)));
    int archs[count + 1];
    TRY(check(job, job->nvrtc->nvrtcGetSupportedArchs(archs)));
    int nearest = 0;
    for (int i = 0; i < count; i++)
        if (archs[i] <= job->arch && archs[i] > nearest) nearest = archs[i];
    if (!nearest || (nearest != job->arch && job->format != CODE_LOADABLE))
        return UNAVAILABLE(job->diagnostic, "this NVRTC cannot compile for sm_%d", job->arch);
    if (job->format == CODE_LOADABLE) job->format = nearest == job->arch ? CODE_CUBIN : CODE_PTX;
    job->arch = nearest;
    return TKC_OK;
}

/* The source is ours, so a complaint about it is a fault in tkc. */
static Status report_log(const Job *job, nvrtcProgram program, nvrtcResult result) {
    size_t bytes = 0;
    job->nvrtc->nvrtcGetProgramLogSize(program, &bytes);
    if (result == NVRTC_ERROR_OUT_OF_MEMORY || bytes <= 1) return check(job, result);
    char *log = calloc(bytes, 1);
    if (!log) return OUT_OF_MEMORY(job->diagnostic);
    job->nvrtc->nvrtcGetProgramLog(program, log);
    for (size_t length = strlen(log); length && log[length - 1] == '\n';) log[--length] = '\0';
    Status status = result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE ? TKC_ERROR_UNAVAILABLE : TKC_ERROR_INTERNAL;
    diagnostic_set(job->diagnostic, status, NO_SPAN, "NVRTC could not compile the kernels: %s", log);
    free(log);
    return status;
}

static Status fetch_code(const Job *job, nvrtcProgram program) {
    const Nvrtc *nvrtc = job->nvrtc;
    bool is_ptx = job->format == CODE_PTX;
    size_t bytes = 0;
    TRY(check(job, (is_ptx ? nvrtc->nvrtcGetPTXSize : nvrtc->nvrtcGetCUBINSize)(program, &bytes)));
    char *data = output_allocate(is_ptx ? bytes - 1 : bytes, job->code); /* The size of PTX counts its NUL. */
    if (!data) return OUT_OF_MEMORY(job->diagnostic);
    return check(job, (is_ptx ? nvrtc->nvrtcGetPTX : nvrtc->nvrtcGetCUBIN)(program, data));
}

static Status compile_program(const Job *job, nvrtcProgram program) {
    char arch[64];
    snprintf(arch, sizeof arch, "--gpu-architecture=%s_%d", job->format == CODE_PTX ? "compute" : "sm", job->arch);
    const char *options[] = {
        arch, "--fmad=false",         /* The passes have chosen every fma. */
        "--no-cache",                 /* Its cache would open the driver. */
        "--modify-stack-limit=false", /* That limit is the whole process's. */
    };
    nvrtcResult result = job->nvrtc->nvrtcCompileProgram(program, COUNT_OF(options), options);
    return result == NVRTC_SUCCESS ? fetch_code(job, program) : report_log(job, program, result);
}

static Status compile(Job *job) {
    nvrtcProgram program;
    TRY(settle_format(job));
    TRY(check(job, job->nvrtc->nvrtcCreateProgram(&program, job->source, "kernels.cu", 0, NULL, NULL)));
    Status status = compile_program(job, program);
    job->nvrtc->nvrtcDestroyProgram(&program);
    return status;
}

static void *run_job(void *state) {
    Job *job = state;
    job->status = compile(job);
    return NULL;
}

/* NVRTC recurses as deep as a kernel is long, and the caller's stack may be small. */
static Status run_on_large_stack(Job *job) {
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes)) return OUT_OF_MEMORY(job->diagnostic);
    bool started = pthread_attr_setstacksize(&attributes, COMPILER_STACK_BYTES) == 0 &&
                   pthread_create(&thread, &attributes, run_job, job) == 0;
    pthread_attr_destroy(&attributes);
    if (!started) return REPORT(job->diagnostic, TKC_ERROR_MEMORY, NO_SPAN, "cannot start a thread for the compiler");
    pthread_join(thread, NULL);
    return job->status;
}

Status compile_cuda(Compiler *compiler, const char *source, int arch, CodeFormat format, Diagnostic *diagnostic,
                    tkc_output **code) {
    *code = NULL;
    TRY(open_compiler(compiler, diagnostic));
    Status status = run_on_large_stack(&(Job){&compiler->nvrtc, source, arch, format, diagnostic, code, TKC_OK});
    if (status != TKC_OK) {
        tkc_output_free(*code);
        *code = NULL;
    }
    return status;
}

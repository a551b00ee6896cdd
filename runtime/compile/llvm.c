/* Calling the plug-in that holds LLVM. */
#include <stdio.h>

#include "plugin/nvptx.h"
#include "runtime/compile/tools.h"
#include "runtime/cuda/symbols.h"
#include "runtime/support/error.h"
#include "runtime/support/output.h"

#define PLUGIN_FUNCTIONS(X) X(tkc_llvm_version_1) X(tkc_llvm_compile_1)

typedef struct {
    PLUGIN_FUNCTIONS(SYMBOL_FIELD)
} Plugin;

static const char *const names[] = {PLUGIN_FUNCTIONS(SYMBOL_NAME)};

Status open_llvm(Tool *tool, Diagnostic *diagnostic) {
    Plugin plugin;
    TRY(load_tool(tool, names, COUNT_OF(names), &plugin, diagnostic));
    snprintf(tool->version, sizeof tool->version, "%s", plugin.tkc_llvm_version_1());
    return TKC_OK;
}

/* The plug-in reads it, for the kernels that need it. This only sees that it is bitcode. */
Status open_libdevice(Tool *tool, Diagnostic *diagnostic) {
    char magic[4] = "";
    FILE *file = fopen(tool->path, "rbe");
    bool is_bitcode =
        file && fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "BC\xc0\xde", sizeof magic) == 0;
    if (file) fclose(file);
    return is_bitcode ? TKC_OK : UNAVAILABLE(diagnostic, "%s cannot be read as LLVM bitcode", tool->path);
}

typedef struct {
    const Step *step;
    const char *version;
    Status status;
} Job;

/* The module is ours, so a complaint about it is a fault in tkc. */
static void take_answer(void *state, bool is_ptx, const char *text, size_t bytes) {
    Job *job = state;
    Diagnostic *diagnostic = job->step->diagnostic;
    char *ptx = is_ptx ? output_allocate(bytes, job->step->output) : NULL;
    if (ptx)
        memcpy(ptx, text, bytes);
    else if (is_ptx)
        job->status = OUT_OF_MEMORY(diagnostic);
    else
        job->status = REPORT(diagnostic, TKC_ERROR_INTERNAL, NO_SPAN, "LLVM %s could not compile the kernels: %.*s",
                             job->version, (int)bytes, text);
}

Status run_llvm(const Step *step) {
    const Tool *llvm;
    const Tool *libdevice;
    TRY(use_tool(step->compiler, TOOL_LLVM, step->diagnostic, &llvm));
    TRY(use_tool(step->compiler, TOOL_LIBDEVICE, step->diagnostic, &libdevice));
    Job job = {step, llvm->version, TKC_OK};
    NvptxRequest request = {step->input, step->input_bytes, libdevice->path, step->arch, take_answer, &job};
    Plugin plugin;
    TRY(bind_tool(llvm, names, COUNT_OF(names), &plugin, step->diagnostic));
    plugin.tkc_llvm_compile_1(&request);
    return job.status;
}

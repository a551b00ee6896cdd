/* What is installed of all that tkc opens at run time, for `tkc doctor`. */
#include <stdio.h>

#include "runtime/compile/compiler.h"
#include "runtime/context.h"
#include "runtime/cuda/driver.h"
#include "runtime/private.h"

static void find_driver(tkc_finding *finding) {
    Driver driver;
    Diagnostic diagnostic;
    int version;
    *finding = (tkc_finding){.name = "driver", .purpose = "runs kernels on a GPU"};
    finding->is_usable = load_driver(&driver, &diagnostic, &version) == TKC_OK;
    if (finding->is_usable)
        snprintf(finding->text, sizeof finding->text, "for CUDA %d.%d", version / 1000, version % 1000 / 10);
    else
        snprintf(finding->text, sizeof finding->text,
                 "install NVIDIA's driver, release 580 or later; in a container, pass the GPU through");
}

static void find_compiler_tool(Compiler *compiler, ToolId tool, tkc_finding *finding) {
    ToolReport report;
    Diagnostic diagnostic;
    bool is_usable = compiler_probe(compiler, tool, &report, &diagnostic) == TKC_OK;
    *finding = (tkc_finding){.name = report.name, .purpose = report.purpose, .is_usable = is_usable};
    if (is_usable)
        snprintf(finding->text, sizeof finding->text, "%s%s%s", report.version, *report.version ? ", " : "",
                 report.path);
    else
        snprintf(finding->text, sizeof finding->text, "%s", diagnostic.message);
}

bool tkc_find_tool(tkc_context *context, size_t index, tkc_finding *finding) {
    if (index > TOOL_COUNT) return false;
    if (index == 0)
        find_driver(finding);
    else
        find_compiler_tool(context->compiler, (ToolId)(index - 1), finding);
    return true;
}

const char *tkc_backend_name(tkc_context *context, tkc_backend backend) {
    return compiler_backend(context->compiler, backend) == TKC_BACKEND_LLVM ? "LLVM" : "NVRTC";
}

int tkc_context_arch(const tkc_context *context) { return context->target.arch; }

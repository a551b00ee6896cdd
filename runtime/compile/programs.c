/* The tools that are programs: ptxas, which assembles PTX, and nvdisasm, which prints a cubin.
 *
 * NVIDIA's libraries that assemble, nvJitLink among them, make relocatable code, which takes up to twice the registers.
 * ptxas compiles the whole program, as NVRTC and the driver do. */
#define _GNU_SOURCE /* NOLINT: for memfd_create and environ. */
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/compile/tools.h"
#include "runtime/support/error.h"
#include "runtime/support/output.h"

/* A program's three streams are files in memory, so it needs no folder to write in and leaves nothing behind. */
enum { INPUT, OUTPUT, ERRORS, STREAM_COUNT };
#define INPUT_PATH "/proc/self/fd/0"
#define OUTPUT_PATH "/proc/self/fd/1"

typedef struct {
    const Step *step;
    const char *const *arguments; /* The first is the program's path, and the last is NULL. */
    int files[STREAM_COUNT];
} Run;

static Status cannot_run(const Run *run, int error) {
    return UNAVAILABLE(run->step->diagnostic, "cannot run %s: %s", run->arguments[0], strerror(error));
}

static int spawn(const Run *run, pid_t *child) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error) return error;
    for (int i = 0; i < STREAM_COUNT && !error; i++)
        error = posix_spawn_file_actions_adddup2(&actions, run->files[i], i);
    if (!error) error = posix_spawn(child, run->arguments[0], &actions, NULL, (char *const *)run->arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* A host that reaps every child itself takes the exit status with it. The output then has to tell. */
static bool may_have_succeeded(pid_t child) {
    int outcome = 0;
    while (waitpid(child, &outcome, 0) < 0 && errno == EINTR) continue;
    return outcome == 0;
}

static Status report_complaint(const Run *run) {
    char complaint[512] = "";
    if (pread(run->files[ERRORS], complaint, sizeof complaint - 1, 0) <= 0) memcpy(complaint, "no reason given", 16);
    return UNAVAILABLE(run->step->diagnostic, "%s failed: %.*s", run->arguments[0], (int)strcspn(complaint, "\n"),
                       complaint);
}

static Status run_with_files(const Run *run) {
    const Step *step = run->step;
    if (write(run->files[INPUT], step->input, step->input_bytes) != (ssize_t)step->input_bytes)
        return cannot_run(run, errno);
    pid_t child = 0;
    int error = spawn(run, &child);
    if (error) return cannot_run(run, error);
    struct stat output;
    if (!may_have_succeeded(child) || fstat(run->files[OUTPUT], &output) != 0 || output.st_size == 0)
        return report_complaint(run);
    char *data = output_allocate((size_t)output.st_size, step->output);
    if (!data) return OUT_OF_MEMORY(step->diagnostic);
    return pread(run->files[OUTPUT], data, (size_t)output.st_size, 0) == output.st_size ? TKC_OK
                                                                                        : cannot_run(run, errno);
}

static Status run_program(const Step *step, const char *const *arguments) {
    Run run = {step, arguments, {0}};
    int count = 0;
    while (count < STREAM_COUNT && (run.files[count] = memfd_create("tkc", MFD_CLOEXEC)) >= 0) count++;
    Status status = count == STREAM_COUNT ? run_with_files(&run) : cannot_run(&run, errno);
    while (count) close(run.files[--count]);
    return status;
}

Status describe_program(Tool *tool, Diagnostic *diagnostic) {
    static const char before[] = ", V";
    tkc_output *text = NULL;
    Status status = run_program(&(Step){.input = "", .diagnostic = diagnostic, .output = &text},
                                (const char *[]){tool->path, "--version", NULL});
    const char *version = status == TKC_OK ? strstr(text->data, before) : NULL;
    if (version) version += strlen(before);
    if (version) snprintf(tool->version, sizeof tool->version, "%.*s", (int)strcspn(version, "\n"), version);
    tkc_output_free(text);
    return status;
}

Status run_ptxas(const Step *step) {
    const Tool *tool;
    TRY(use_tool(step->compiler, TOOL_PTXAS, step->diagnostic, &tool));
    char arch[32];
    snprintf(arch, sizeof arch, "--gpu-name=sm_%d", step->arch);
    return run_program(step, (const char *[]){tool->path, arch, INPUT_PATH, "--output-file", OUTPUT_PATH, NULL});
}

Status run_nvdisasm(const Step *step) {
    const Tool *tool;
    TRY(use_tool(step->compiler, TOOL_NVDISASM, step->diagnostic, &tool));
    return run_program(step, (const char *[]){tool->path, "--print-code", INPUT_PATH, NULL});
}

/* compare_launchers FILE.tk [ARGUMENT]... [+ FILE.tk [ARGUMENT]...]...
 *
 * Holds each graph's launcher to the JIT under --static. The arguments are those of `tkc run`, and the first graph's
 * --device and --arch serve for all. A scalar that is not given gets a random value. Files go in the working directory.
 *
 * Both run the graph directly and then from a captured CUDA graph, in the same memory, and must leave the same bits in
 * every tensor. The stand-in for the driver runs no kernel, so there they must make the same launches. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/context.h"
#include "runtime/cuda/gpu.h"
#include "tests/fake_cuda/fake.h"
#include "tests/launcher/compiled.h"

typedef struct {
    Job job;
    Compiled compiled;
    void *launcher, *workspace;
    tkc_tensor *set;
    CUresult failure; /* The launcher's last. */
} Trial;

/* All that one side did, as text and bytes. */
typedef struct {
    FILE *file;
    char *data;
    size_t length;
} Record;

/* ---- Launches, where the driver is the stand-in ---- */

static struct {
    FakeCuda *driver;
    const Trial *trial;
    const char *ptx;
    FILE *file;
    int launches, clusters, dynamic, tables;
} watch;

static int count_arguments(const char *kernel) {
    char *entry = format_string(".entry %s(", kernel);
    const char *next = strstr(watch.ptx, entry);
    free(entry);
    int count = 0;
    for (const char *end = strchr(next, ')'); (next = strstr(next + 1, ".param")) && next < end;) count++;
    return count;
}

/* Each side has its own copy of a table. Any other argument is a scalar, a tensor or a part of the workspace. */
static bool is_table(uint64_t value) {
    const Trial *trial = watch.trial;
    for (size_t i = 0; i < trial->job.count; i++) {
        uint64_t known = (uintptr_t)trial->set[i].data;
        if (trial->job.slots[i].is_scalar) {
            known = 0;
            memcpy(&known, trial->set[i].data, tkc_type_size(trial->set[i].type));
        }
        if (value == known) return false;
    }
    return value - (uintptr_t)trial->workspace > trial->compiled.workspace_bytes;
}

static void record_launch(const FakeLaunch *launch) {
    fprintf(watch.file, "%s: %u blocks of %u, cluster %u, %u bytes, stream %d:", launch->kernel, launch->blocks,
            launch->threads, launch->cluster, launch->dynamic_bytes, launch->stream != NULL);
    for (int i = 0; i < count_arguments(launch->kernel); i++) {
        uint64_t value = *(const uint64_t *)launch->arguments[i];
        watch.tables += is_table(value);
        fprintf(watch.file, " %llx", is_table(value) ? *(const uint32_t *)device_pointer(value) : value + 0ULL);
    }
    fputc('\n', watch.file);
    watch.launches++;
    watch.clusters += launch->cluster > 1;
    watch.dynamic += launch->dynamic_bytes > 0;
}

/* ---- The two sides ---- */

static tkc_error *by_jit(void *state, void *stream) {
    const Trial *trial = state;
    tkc_run_options options = {sizeof options, stream, trial->workspace, trial->compiled.workspace_bytes};
    return tkc_run_with(CALL_WITH(&trial->job, trial->set), &options);
}

static tkc_error *by_launcher(void *state, void *stream) {
    Trial *trial = state;
    CUresult result = trial->compiled.launch(trial->launcher, trial->set, trial->workspace, stream);
    if (result != CUDA_SUCCESS) trial->failure = result;
    return NULL;
}

static Outcome spoil_workspace(const Trial *trial) {
    size_t bytes = trial->compiled.workspace_bytes;
    void *rubbish = memset(allocate(bytes + 1, 1), 0xa5, bytes);
    Outcome outcome = outcome_of(tkc_copy_to_device(trial->job.context, trial->workspace, rubbish, bytes));
    free(rubbish);
    return outcome;
}

static Outcome record_tensors(const Trial *trial, FILE *file) {
    for (size_t i = 0; i < trial->job.count; i++) {
        if (trial->job.slots[i].is_scalar) continue;
        size_t bytes = tensor_bytes(&trial->set[i]);
        void *copy = allocate(bytes + 1, 1);
        Outcome outcome = outcome_of(tkc_copy_to_host(trial->job.context, copy, trial->set[i].data, bytes));
        fwrite(copy, 1, bytes, file);
        free(copy);
        REQUIRE(outcome);
    }
    return DONE;
}

/* The results are reset too, so that neither side finds the other's answers there. */
static Outcome reset(const Trial *trial) {
    for (size_t i = 0; i < trial->job.count; i++) REQUIRE(device_set_upload(&trial->job, trial->set, i));
    return spoil_workspace(trial);
}

static Outcome run_side(Trial *trial, tkc_timed_work *side, FILE *file) {
    double seconds;
    watch.file = file;
    REQUIRE(reset(trial));
    REQUIRE(outcome_of(side(trial, NULL)));
    REQUIRE(record_tensors(trial, file));
    REQUIRE(reset(trial));
    REQUIRE(outcome_of(tkc_time_replays(trial->job.context, side, trial, &seconds, 1)));
    REQUIRE(record_tensors(trial, file));
    return trial->failure == CUDA_SUCCESS ? DONE : FAIL("%s", trial->compiled.last_error());
}

static Outcome compare_records(const Record *jit, const Record *launcher) {
    size_t same = 0;
    while (same < jit->length && same < launcher->length && jit->data[same] == launcher->data[same]) same++;
    if (same == jit->length && same == launcher->length) return DONE;
    if (watch.driver)
        fprintf(stderr, "JIT:      %.*s\nlauncher: %.*s\n", (int)strcspn(jit->data + same, "\n"), jit->data + same,
                (int)strcspn(launcher->data + same, "\n"), launcher->data + same);
    return FAIL("the launcher differs from the JIT at byte %zu of %zu", same, jit->length);
}

static Outcome run_sides(Trial *trial) {
    tkc_timed_work *const sides[] = {by_jit, by_launcher};
    Record records[2] = {0};
    Outcome outcome = DONE;
    for (int i = 0; i < 2 && outcome == DONE; i++) {
        records[i].file = open_memstream(&records[i].data, &records[i].length);
        outcome = run_side(trial, sides[i], records[i].file);
        fclose(records[i].file);
    }
    if (outcome == DONE) outcome = compare_records(&records[0], &records[1]);
    free(records[0].data);
    free(records[1].data);
    return outcome;
}

/* ---- One graph ---- */

static Outcome fill(Job *job) {
    for (size_t i = 0; i < job->count; i++) {
        job->slots[i].takes_default = false;
        REQUIRE(job_fill(job, i));
        if (i >= job->input_count && job->slots[i].owner == i)
            memset(job->tensors[i].data, 0x5a, tensor_bytes(&job->tensors[i]));
    }
    return DONE;
}

static Outcome prepare(Trial *trial) {
    Job *job = &trial->job;
    size_t bytes;
    REQUIRE(fill(job));
    REQUIRE(compiled_open(&trial->compiled, job));
    REQUIRE(device_set_create(job, &trial->set));
    REQUIRE(outcome_of(tkc_workspace_size(CALL_WITH(job, trial->set), &bytes)));
    if (bytes != trial->compiled.workspace_bytes) return FAIL("the JIT wants %zu bytes of workspace", bytes);
    if (bytes) REQUIRE(outcome_of(tkc_memory_allocate(job->context, bytes, &trial->workspace)));
    return trial->compiled.load(&trial->launcher) == CUDA_SUCCESS ? DONE : FAIL("%s", trial->compiled.last_error());
}

static Outcome run_trial(Trial *trial) {
    tkc_output *ptx = NULL;
    REQUIRE(prepare(trial));
    if (watch.driver) REQUIRE(outcome_of(tkc_emit(CALL_WITH(&trial->job, trial->set), "ptx", &ptx)));
    watch.trial = trial;
    watch.ptx = ptx ? ptx->data : NULL;
    Outcome outcome = run_sides(trial);
    watch.trial = NULL;
    tkc_output_free(ptx);
    return outcome;
}

static Outcome try_graph(tkc_context *context, const Options *options) {
    Trial trial = {0};
    Outcome outcome = job_open(&trial.job, context, options, options->files.items[0]);
    if (outcome == DONE) outcome = run_trial(&trial);
    printf("%s %s: %s\n", options->files.items[0], options->graph ? options->graph : "",
           outcome == DONE ? "the same" : "FAILED");
    fflush(stdout);
    if (trial.launcher) trial.compiled.unload(trial.launcher);
    compiled_close(&trial.compiled);
    tkc_memory_free(context, trial.workspace);
    device_set_free(&trial.job, trial.set);
    job_close(&trial.job);
    return outcome;
}

/* ---- All of them ---- */

/* A launcher loads in the current context, and finds the driver's functions among the process's own. */
static Outcome open_context(const Options *options, tkc_context **context) {
    tkc_context_options wanted = {
        .size = sizeof wanted, .device = options->device ? options->device : "cuda", .arch = options->arch};
    REQUIRE(outcome_of(tkc_context_create(&wanted, context)));
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    if (!driver || !tkc_context_has_gpu(*context)) return FAIL("launchers need a GPU");
    watch.driver = dlsym(driver, "fake_cuda");
    if (watch.driver) watch.driver->on_launch = record_launch;
    const Gpu *gpu = (const Gpu *)(*context)->device;
    return gpu->driver.cuCtxPushCurrent(gpu->context) == CUDA_SUCCESS ? DONE : FAIL("cannot enter the context");
}

static void close_context(tkc_context *context) {
    CUcontext popped;
    if (context && context->device->is_gpu) ((const Gpu *)context->device)->driver.cuCtxPopCurrent(&popped);
    tkc_context_free(context);
}

static Outcome try_arguments(tkc_context **context, char **words, int count) {
    char **arguments = allocate((size_t)count + 3, sizeof *arguments);
    arguments[0] = "tkc";
    arguments[1] = "run";
    memcpy(arguments + 2, words, (size_t)count * sizeof *words);
    Options options;
    Outcome outcome = options_parse(&options, count + 2, arguments);
    options.is_static = true;
    if (outcome == DONE && !*context) outcome = open_context(&options, context);
    if (outcome == DONE) outcome = try_graph(*context, &options);
    options_free(&options);
    free(arguments);
    return outcome;
}

int main(int argument_count, char **arguments) {
    tkc_context *context = NULL;
    int failures = 0, first = 1;
    for (int i = 1; i <= argument_count; i++) {
        if (i < argument_count && strcmp(arguments[i], "+") != 0) continue;
        failures += try_arguments(&context, arguments + first, i - first) != DONE;
        first = i + 1;
    }
    close_context(context);
    if (watch.driver)
        printf("%d launches: %d with clusters, %d with dynamic memory, %d tables; %d things still held\n",
               watch.launches, watch.clusters, watch.dynamic, watch.tables, watch.driver->held);
    return failures ? FAILED : DONE;
}

/* Greedy generation with GPT-2: token ids in, token ids out. README.md says how to run it. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <tkc/tkc.h>

#include "errors.h"
#include "model.h"
#include "options.h"

typedef struct {
    int32_t *tokens; /* The prompt, and then the new ones. */
    int32_t prompt_length, length;
} Sequence;

/* A graph reads a bad index as NaN rather than failing, so the prompt is checked here. */
static Sequence start_sequence(const Options *options, Sizes sizes) {
    int64_t length = (int64_t)options->prompt_length + options->count;
    if (length > sizes.context_length || length > INT32_MAX)
        fail("a prompt of %d and %d new tokens do not fit the model's context of %" PRId64, options->prompt_length,
             options->count, sizes.context_length);
    for (int i = 0; i < options->prompt_length; i++)
        if (options->prompt[i] >= sizes.vocabulary)
            fail("there is no token %d: the model's are 0 to %" PRId64, options->prompt[i], sizes.vocabulary - 1);
    Sequence sequence = {allocate((size_t)length, sizeof(int32_t)), options->prompt_length, (int32_t)length};
    memcpy(sequence.tokens, options->prompt, (size_t)options->prompt_length * sizeof(int32_t));
    return sequence;
}

static void write_logits(const Model *model, size_t vocabulary, FILE *file) {
    float *logits = allocate(vocabulary, sizeof *logits);
    model_copy_logits(model, logits);
    if (fwrite(logits, sizeof *logits, vocabulary, file) != vocabulary || fflush(file) != 0)
        fail("cannot write the logits: %s", strerror(errno));
    free(logits);
}

/* Unless it wants the logits, the host runs ahead of the GPU, and waits only for the finished sequence. */
static void generate(Model *model, Sizes sizes, Sequence *sequence, const char *logits_path) {
    FILE *logits = logits_path ? fopen(logits_path, "wb") : NULL;
    if (logits_path && !logits) fail("cannot write %s: %s", logits_path, strerror(errno));
    for (int32_t position = 0; position < sequence->length - 1; position++) {
        model_read(model, position);
        if (position + 1 < sequence->prompt_length) continue;
        model_choose(model, position);
        if (logits) write_logits(model, (size_t)sizes.vocabulary, logits);
    }
    model_copy_tokens(model, sequence->tokens);
    if (logits && fclose(logits) != 0) fail("cannot write %s: %s", logits_path, strerror(errno));
}

/* ---- Reports. Only the tokens go to standard output. ---- */

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void report_kernels(const tkc_context *context, double seconds) {
    tkc_activity activity = {.size = sizeof activity};
    check(tkc_context_activity(context, &activity));
    fprintf(stderr, "prepared in %.4f s: %" PRIu64 " kernels compiled, %" PRIu64 " from disk, %" PRIu64 " plans\n",
            seconds, activity.compiles, activity.disk_hits, activity.plans);
}

static void report_tokens(const Sequence *sequence, double seconds) {
    for (int32_t i = sequence->prompt_length; i < sequence->length; i++)
        printf("%d%c", sequence->tokens[i], i + 1 < sequence->length ? ' ' : '\n');
    if (fflush(stdout) != 0) fail("cannot write the tokens: %s", strerror(errno));
    int32_t count = sequence->length - sequence->prompt_length;
    fprintf(stderr, "generated in %.4f s: %d tokens, %.1f a second\n", seconds, count, count / seconds);
}

int main(int argc, char **argv) {
    Options options = parse_options(argc, argv);
    Checkpoint checkpoint = checkpoint_open(options.model_path, options.head_count);
    Sizes sizes = model_sizes(&checkpoint);
    Sequence sequence = start_sequence(&options, sizes);

    tkc_context *context;
    check(tkc_context_create(&options.context, &context));
    double start = now();
    Model *model = model_load(context, &checkpoint, sequence.tokens, sequence.length);
    checkpoint_close(&checkpoint);
    fprintf(stderr, "loaded in %.4f s: on %s\n", now() - start, tkc_context_device_name(context));

    /* With every kernel ready, no step can stall. The ban makes sure of that. */
    start = now();
    model_prepare(model);
    tkc_context_forbid_compiling(context, true);
    report_kernels(context, now() - start);

    if (!options.is_dry_run) {
        start = now();
        generate(model, sizes, &sequence, options.logits_path);
        report_tokens(&sequence, now() - start);
    }

    model_free(model);
    tkc_context_free(context);
    free(sequence.tokens);
    free(options.prompt);
    return EXIT_SUCCESS;
}

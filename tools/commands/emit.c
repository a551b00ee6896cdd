/* `tkc FILE.tk` and `tkc explain`: print one stage of the compiler's work, or write it to a file. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/private.h"
#include "tools/commands/commands.h"
#include "tools/commands/job.h"
#include "tools/data/writer.h"

static bool goes_to_standard_output(const Options *options) {
    return !options->output || strcmp(options->output, "-") == 0 || strcmp(options->output, "/dev/stdout") == 0;
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static Outcome check_destination(const Options *options) {
    if (!goes_to_standard_output(options)) {
        if (!is_same_file(options->output, options->files.items[0])) return DONE;
        return MISUSE("-o %s would overwrite the source", options->output);
    }
    bool is_binary = options->stage && strcmp(options->stage, "cubin") == 0;
    return is_binary && isatty(STDOUT_FILENO) ? MISUSE("a cubin is not for a terminal; name a file with -o") : DONE;
}

static Outcome deliver(const Options *options, const tkc_output *output) {
    if (goes_to_standard_output(options)) {
        fwrite(output->data, 1, output->length, stdout);
        return DONE;
    }
    Writer writer;
    Outcome outcome = writer_open(&writer, options->output);
    if (outcome == DONE) {
        writer_put(&writer, output->data, output->length);
        outcome = writer_finish(&writer);
    }
    if (outcome == DONE) outcome = writer_commit(&writer);
    writer_close(&writer);
    return outcome;
}

static Outcome produce(const Job *job, tkc_output **output) {
    const Options *options = job->options;
    if (!options->stage)
        return outcome_of_options(tkc_dump_after(CALL_WITH(job, job->tensors), options->dump_after, output));
    REQUIRE(job_dump(job));
    return outcome_of(tkc_emit(CALL_WITH(job, job->tensors), options->stage, output));
}

Outcome command_emit(tkc_context *context, const Options *options) {
    REQUIRE(check_destination(options));
    Job job;
    tkc_output *output = NULL;
    Outcome outcome = job_open(&job, context, options, options->files.items[0]);
    if (outcome == DONE) outcome = produce(&job, &output);
    if (outcome == DONE) outcome = deliver(options, output);
    tkc_output_free(output);
    job_close(&job);
    return outcome;
}

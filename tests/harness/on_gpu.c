/* on_gpu COMMAND...: runs a test with the GPU as its device, or reports it as skipped where there is none.
 * Only a missing GPU skips. One that is there and fails is the test's to report. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <tkc/tkc.h>

enum { EXIT_SKIPPED = 77 };

static bool gpu_is_missing(void) {
    tkc_context *context = NULL;
    tkc_context_options options = {.size = sizeof options, .device = "cuda"};
    tkc_error *error = tkc_context_create(&options, &context);
    bool missing = error && error->status == TKC_ERROR_UNAVAILABLE;
    if (missing) printf("skipped: %s\n", error->message);
    tkc_error_free(error);
    tkc_context_free(context);
    return missing;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: on_gpu COMMAND...\n", stderr);
        return EXIT_FAILURE;
    }
    if (gpu_is_missing()) return EXIT_SKIPPED;
    setenv("TKC_TEST_DEVICE", "cuda", 1);
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    return EXIT_FAILURE;
}

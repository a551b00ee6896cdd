/* The entry point of every Check program.
 *
 *     PROGRAM [FILE]    run every suite, or the one that FILE.c defines
 *     PROGRAM --list    name the files
 *
 * Check's own variables work too: CK_RUN_SUITE and CK_RUN_CASE choose by title, and CK_FORK=no suits a debugger. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include SUITES_HEADER

#include "ir/support/arena.h"

static const struct {
    const char *file;
    Suite *(*make)(void);
} suites[] = {
#define ROW(name) {#name, name##_suite},
    SUITES(ROW)
#undef ROW
};

static int list_suites(void) {
    for (int i = 0; i < COUNT_OF(suites); i++) puts(suites[i].file);
    return EXIT_SUCCESS;
}

/* Opening a GPU takes up to seconds, unless the process has it open already. So where the tests share the process, one
 * context outlasts them all. They report it themselves if there is no GPU. */
static tkc_context *hold_gpu(SRunner *runner) {
    const char *device = getenv("TKC_TEST_DEVICE");
    tkc_context *context = NULL;
    tkc_context_options options = {.size = sizeof options, .device = device, .no_disk_cache = true};
    if (device && srunner_fork_status(runner) == CK_NOFORK) tkc_error_free(tkc_context_create(&options, &context));
    return context;
}

/* Running nothing is a failure, so that a misspelt name cannot pass. */
static int run_suites(const char *file) {
    SRunner *runner = srunner_create(NULL);
    for (int i = 0; i < COUNT_OF(suites); i++)
        if (!file || strcmp(file, suites[i].file) == 0) srunner_add_suite(runner, suites[i].make());
    tkc_context *held = hold_gpu(runner);
    srunner_run_all(runner, CK_ENV);
    tkc_context_free(held);
    int run = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    if (run == 0) fputs("no test has that name\n", stderr);
    return run > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    /* Check's own limit of 4 seconds a test is too short under the sanitizers or on a busy machine. */
    setenv("CK_DEFAULT_TIMEOUT", "120", 0);
    const char *argument = argc > 1 ? argv[1] : NULL;
    return argument && strcmp(argument, "--list") == 0 ? list_suites() : run_suites(argument);
}

/* Timing in processes that have done nothing else.
 *
 * Making a CUDA context takes longer than what is measured, so a batch of children make theirs at once. Then each
 * measures in turn while the others sleep, and none ends until all have finished. */
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/latency/latency.h"
#include "runtime/private.h"

enum { BATCH = 7 };

extern char **environ;

typedef struct {
    pid_t process;
    int line; /* A socket, which is the child's standard input. */
} Child;

static bool tell(int line, const void *bytes, size_t count) {
    return send(line, bytes, count, MSG_NOSIGNAL) == (ssize_t)count;
}

static bool hear(int line, void *bytes, size_t count) {
    return recv(line, bytes, count, MSG_WAITALL) == (ssize_t)count;
}

/* The arguments are the cache folder, the back end's number and the workload. */
Outcome serve_as_child(char *const *arguments) {
    tkc_context *context;
    Loading loading = {0};
    char signal = 0;
    REQUIRE(open_gpu_context(arguments[0], &context));
    Outcome outcome = tell(STDIN_FILENO, &signal, 1) && hear(STDIN_FILENO, &signal, 1) ? DONE : FAILED;
    if (outcome == DONE) outcome = time_loading(context, strtoul(arguments[1], NULL, 10), arguments[2], &loading);
    if (outcome == DONE && tell(STDIN_FILENO, &loading, sizeof loading)) hear(STDIN_FILENO, &signal, 1);
    tkc_context_free(context);
    return outcome;
}

static char *folder_for(const char *scratch, size_t workload) { return format_string("%s/%zu", scratch, workload); }

static Outcome start_child(Child *child, char *folder, tkc_backend backend, char *path) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return FAIL("no socket: %s", strerror(errno));
    char *arguments[] = {"bench_latency", CHILD_FLAG, folder, (char[]){(char)('0' + backend), '\0'}, path, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    int error = posix_spawn(&child->process, "/proc/self/exe", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    child->line = ends[0];
    if (error) close(ends[0]);
    return error ? FAIL("cannot start a process: %s", strerror(error)) : DONE;
}

static Outcome take_turns(const Child *children, char *const *paths, size_t count, Loading *loadings) {
    char signal = 0;
    for (size_t i = 0; i < count; i++)
        if (!hear(children[i].line, &signal, 1)) return FAIL("a process could not open the GPU");
    for (size_t i = 0; i < count; i++)
        if (!tell(children[i].line, &signal, 1) || !hear(children[i].line, &loadings[i], sizeof *loadings))
            return FAIL("%s was not timed", paths[i]);
    return DONE;
}

static Outcome time_batch(const char *scratch, tkc_backend backend, char *const *paths, size_t first, size_t count,
                          Loading *loadings) {
    Child children[BATCH];
    size_t started = 0;
    Outcome outcome = DONE;
    while (started < count && outcome == DONE) {
        char *folder = folder_for(scratch, first + started);
        outcome = start_child(&children[started], folder, backend, paths[first + started]);
        started += outcome == DONE;
        free(folder);
    }
    if (outcome == DONE) outcome = take_turns(children, paths + first, count, loadings + first);
    for (size_t i = 0; i < started; i++) close(children[i].line);
    for (size_t i = 0; i < started; i++) waitpid(children[i].process, NULL, 0);
    return outcome;
}

Outcome time_fresh_loading(const char *scratch, tkc_backend backend, char *const *paths, size_t count,
                           Loading *loadings) {
    for (size_t first = 0; first < count; first += BATCH)
        REQUIRE(time_batch(scratch, backend, paths, first, count - first < BATCH ? count - first : BATCH, loadings));
    return DONE;
}

void remove_scratch(const char *scratch, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char *folder = folder_for(scratch, i);
        tkc_context_options options = {.size = sizeof options, .device = "cpu", .cache_folder = folder};
        tkc_context *context;
        if (outcome_of(tkc_context_create(&options, &context)) == DONE) tkc_disk_cache_clear(context);
        tkc_context_free(context);
        rmdir(folder);
        free(folder);
    }
    rmdir(scratch);
}

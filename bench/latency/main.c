/* bench_latency FILE.tk...
 *
 * Measures how long tkc keeps a program waiting on this host's GPU, prints each figure beside its target, and fails if
 * one misses. The vendor's caches are off, and tkc's own starts empty in a scratch folder. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/latency/latency.h"
#include "runtime/private.h"

typedef enum { COLD, COLD_LATER, NVRTC, NVRTC_LATER, FROM_DISK, NEW_SHAPE, FIGURES } FigureId;

typedef struct {
    const char *heading, *description, *unit;
    double scale;  /* From seconds to the unit. */
    double target; /* In the unit, or 0 for a figure that is only reported. */
} Figure;

static const Figure figures[FIGURES] = {
    [COLD] = {"cold", "Source to loaded kernels, the first in a process", "ms", 1e3, 80},
    [COLD_LATER] = {"later", "  later in a process", "ms", 1e3, 0},
    [NVRTC] = {"NVRTC", "  by NVRTC, the first in a process", "ms", 1e3, 0},
    [NVRTC_LATER] = {"later", "  by NVRTC, later in a process", "ms", 1e3, 0},
    [FROM_DISK] = {"disk", "From the disk cache, the first in a process", "ms", 1e3, 2},
    [NEW_SHAPE] = {"shape", "A new shape whose kernels are loaded", "us", 1e6, 300},
};
static const Figure warm_run = {"", "A warm tkc_run, beyond a bare cuLaunchKernel", "us", 1e6, 1};
static const Figure switching_run = {"", "  on a thread with no current context", "us", 1e6, 1};

typedef struct {
    tkc_context *context;
    const char *scratch;
    char *const *paths;
    size_t count;
    double seconds[FIGURES][MOST_SAMPLES];
    Launching launching;
} Bench;

/* ---- Measuring ---- */

static Outcome measure_first(Bench *bench, FigureId figure, tkc_backend backend) {
    Loading loadings[MOST_SAMPLES];
    REQUIRE(time_fresh_loading(bench->scratch, backend, bench->paths, bench->count, loadings));
    for (size_t i = 0; i < bench->count; i++) {
        Loading loading = loadings[i];
        if (figure == FROM_DISK && (loading.compiles || loading.has_compiler))
            return FAIL("%s needed a compiler, though its kernels were on disk", bench->paths[i]);
        bench->seconds[figure][i] = figure == FROM_DISK || !loading.disk_hits ? loading.seconds : NAN;
    }
    return DONE;
}

/* Another context pays for opening the compiler. A workload whose kernels an earlier one left has no figure. */
static Outcome measure_later(Bench *bench, FigureId figure, tkc_backend backend) {
    Loading loading;
    tkc_context *other;
    REQUIRE(open_gpu_context(NULL, &other));
    Outcome outcome = time_loading(other, backend, bench->paths[0], &loading);
    tkc_context_free(other);
    REQUIRE(outcome);
    for (size_t i = 0; i < bench->count; i++) {
        REQUIRE(time_loading(bench->context, backend, bench->paths[i], &loading));
        bench->seconds[figure][i] = loading.compiles ? loading.seconds : NAN;
    }
    return DONE;
}

static Outcome measure(Bench *bench) {
    REQUIRE(measure_later(bench, COLD_LATER, TKC_BACKEND_DEFAULT));
    REQUIRE(measure_later(bench, NVRTC_LATER, TKC_BACKEND_NVRTC));
    REQUIRE(measure_first(bench, COLD, TKC_BACKEND_DEFAULT));
    REQUIRE(measure_first(bench, FROM_DISK, TKC_BACKEND_DEFAULT));
    REQUIRE(measure_first(bench, NVRTC, TKC_BACKEND_NVRTC));
    for (size_t i = 0; i < bench->count; i++)
        REQUIRE(time_new_shape(bench->context, bench->paths[i], &bench->seconds[NEW_SHAPE][i]));
    return time_launching(bench->context, &bench->launching);
}

/* ---- Reporting ---- */

static void print_cell(const Figure *figure, double seconds) {
    if (isnan(seconds)) {
        printf(" %9s", "-");
    } else {
        printf(" %9.2f", seconds * figure->scale);
    }
}

static void print_workloads(const Bench *bench) {
    printf("%s, compiling with %s by default\n\n%-24s", tkc_context_device_name(bench->context),
           tkc_backend_name(bench->context, TKC_BACKEND_DEFAULT), "workload");
    for (int figure = 0; figure < FIGURES; figure++) printf(" %6s %s", figures[figure].heading, figures[figure].unit);
    for (size_t i = 0; i < bench->count; i++) {
        printf("\n%-24s", file_name(bench->paths[i]));
        for (int figure = 0; figure < FIGURES; figure++) print_cell(&figures[figure], bench->seconds[figure][i]);
    }
    printf("\n\n%-52s %9s %9s %9s\n", "", "median", "worst", "target");
}

/* A figure that could not be measured misses. */
static bool print_figure(const Figure *figure, double median, double worst) {
    bool is_met = median * figure->scale <= figure->target;
    printf("%-49s %s", figure->description, figure->unit);
    print_cell(figure, median);
    print_cell(figure, worst);
    if (figure->target) printf(" %9g  %s", figure->target, is_met ? "met" : "MISSED");
    putchar('\n');
    return is_met || !figure->target;
}

static Outcome report(const Bench *bench) {
    bool is_met = true;
    print_workloads(bench);
    for (int figure = 0; figure < FIGURES; figure++) {
        Samples times = {0};
        for (size_t i = 0; i < bench->count; i++) samples_add(&times, bench->seconds[figure][i]);
        is_met &= print_figure(&figures[figure], samples_median(&times), samples_largest(&times));
    }
    Launching launching = bench->launching;
    is_met &= print_figure(&warm_run, launching.run - launching.bare, NAN);
    is_met &= print_figure(&switching_run, launching.run_with_switch - launching.bare, NAN);
    print_figure(&(Figure){"", "  the bare cuLaunchKernel", "us", 1e6, 0}, launching.bare, NAN);
    fflush(stdout);
    return is_met ? DONE : FAIL("a figure missed its target");
}

static Outcome run_in_scratch(Bench *bench) {
    const char *temporary = getenv("TMPDIR");
    char *scratch = format_string("%s/tkc-latency-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    bench->scratch = mkdtemp(scratch);
    Outcome outcome = bench->scratch ? measure(bench) : FAIL("cannot make %s: %s", scratch, strerror(errno));
    if (bench->scratch) remove_scratch(scratch, bench->count);
    free(scratch);
    return outcome == DONE ? report(bench) : outcome;
}

int main(int argument_count, char **arguments) {
    if (argument_count == 5 && strcmp(arguments[1], CHILD_FLAG) == 0) return serve_as_child(arguments + 2);
    if (argument_count < 2 || argument_count > MOST_SAMPLES || arguments[1][0] == '-')
        return MISUSE("usage: bench_latency FILE.tk...");
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    unsetenv("TKC_CACHE_LIMIT");
    Bench bench = {.paths = arguments + 1, .count = (size_t)argument_count - 1};
    Outcome outcome = open_gpu_context(NULL, &bench.context);
    if (outcome == DONE) outcome = run_in_scratch(&bench);
    tkc_context_free(bench.context);
    return (int)outcome;
}

/* The work that these suites run: exact sums of columns, with a scalar and a table.
 *
 * Each turn reads another window of the rows, scales it by another number, and has a result of its own. So no two
 * turns, nor two seeds, have the same partial sums. */
#ifndef TESTS_GUEST_SUMS_H
#define TESTS_GUEST_SUMS_H

#include "tests/guest/host.h"

enum { COLUMNS = 8, WINDOWS = 61 };

/* On a GPU the first is split in two kernels with workspace, and the second takes a cluster where there are any. */
enum { SPLIT_ROWS = 1 << 17, CLUSTER_ROWS = 1 << 13 };

extern const char sums_source[];

typedef struct {
    tkc_graph *graph;
    int rows, turns;
    uint32_t *x, *y;
    uint32_t totals[WINDOWS][COLUMNS];
} Sums;

/* The memory is the host program's. The results start as zeros. */
Sums sums_create(tkc_graph *graph, int rows, int turns, uint32_t seed);

/* Puts other data in the same memory. */
void sums_refill(Sums *sums, uint32_t seed);

size_t sums_input_bytes(const Sums *sums);

/* These assert nothing, so any thread may call them. */
tkc_error *sums_run(const Sums *sums, int turn, void *stream);
tkc_error *sums_run_with(const Sums *sums, int turn, tkc_run_options options);

/* It prepares the run, checks that it is split, and gives options with enough of the host program's memory. */
tkc_run_options sums_workspace(const Sums *sums, void *stream);

/* Each checks every turn's result, which must have arrived. */
void sums_expect(const Sums *sums);
void sums_expect_untouched(const Sums *sums);

#endif

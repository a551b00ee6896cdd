#include "tests/guest/sums.h"

#include <stdlib.h>

const char sums_source[] = "graph sums(x: u32[M, 8], k: u32) -> (y: u32) {\n"
                           "    return sum(x * k, axis=0) + u32([3, 1, 4, 1, 5, 9, 2, 6])\n"
                           "}";

static const uint32_t table[COLUMNS] = {3, 1, 4, 1, 5, 9, 2, 6};

typedef uint32_t Row[COLUMNS];

static uint32_t scale_of(int turn) { return 2 * (uint32_t)turn + 3; }

size_t sums_input_bytes(const Sums *sums) { return (size_t)(sums->rows + WINDOWS) * sizeof(Row); }

static void *allocate_zeros(size_t bytes) {
    void *memory = calloc(bytes, 1);
    if (!memory) abort();
    return memory;
}

static Row *make_data(Sums *sums, uint32_t seed) {
    Row *data = allocate_zeros(sums_input_bytes(sums));
    uint64_t state = seed;
    for (int row = 0; row < sums->rows + WINDOWS; row++)
        for (int column = 0; column < COLUMNS; column++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            data[row][column] = (uint32_t)(state >> 32);
        }
    for (int column = 0; column < COLUMNS; column++) {
        uint32_t total = 0;
        for (int row = 0; row < sums->rows; row++) total += data[row][column];
        for (int window = 0; window < WINDOWS; window++) {
            sums->totals[window][column] = total;
            total += data[window + sums->rows][column] - data[window][column];
        }
    }
    return data;
}

static void *upload_zeros(size_t bytes) {
    void *zeros = allocate_zeros(bytes);
    void *memory = host_upload(zeros, bytes);
    free(zeros);
    return memory;
}

Sums sums_create(tkc_graph *graph, int rows, int turns, uint32_t seed) {
    Sums sums = {.graph = graph, .rows = rows, .turns = turns};
    Row *data = make_data(&sums, seed);
    sums.x = host_upload(data, sums_input_bytes(&sums));
    sums.y = upload_zeros((size_t)turns * sizeof(Row));
    free(data);
    return sums;
}

void sums_refill(Sums *sums, uint32_t seed) {
    Row *data = make_data(sums, seed);
    host_write(sums->x, data, sums_input_bytes(sums));
    free(data);
}

/* ---- Running ---- */

static tkc_tensor input_of(const Sums *sums, int turn) {
    return (tkc_tensor){sums->x + (ptrdiff_t)(turn % WINDOWS) * COLUMNS, TKC_U32, 2, {sums->rows, COLUMNS}, NULL};
}

static tkc_tensor result_of(const Sums *sums, int turn) {
    return (tkc_tensor){sums->y + (ptrdiff_t)turn * COLUMNS, TKC_U32, 1, {COLUMNS}, NULL};
}

tkc_error *sums_run(const Sums *sums, int turn, void *stream) {
    tkc_tensor scale = {.data = &(uint32_t){scale_of(turn)}, .type = TKC_U32};
    return tkc_run(sums->graph, LIST(input_of(sums, turn), scale), LIST(result_of(sums, turn)), stream);
}

tkc_error *sums_run_with(const Sums *sums, int turn, tkc_run_options options) {
    tkc_tensor scale = {.data = &(uint32_t){scale_of(turn)}, .type = TKC_U32};
    return tkc_run_with(sums->graph, LIST(input_of(sums, turn), scale), LIST(result_of(sums, turn)), &options);
}

tkc_run_options sums_workspace(const Sums *sums, void *stream) {
    tkc_tensor inputs[] = {input_of(sums, 0), {0}}, result = result_of(sums, 0);
    tkc_statistics statistics;
    size_t bytes;
    SUCCEEDS(tkc_get_statistics(sums->graph, inputs, 2, &result, 1, &statistics));
    SUCCEEDS(tkc_workspace_size(sums->graph, inputs, 2, &result, 1, &bytes));
    ck_assert_msg(statistics.kernel_count == 2 && bytes, "the sums take %zu kernels and %zu bytes of workspace",
                  statistics.kernel_count, bytes);
    return (tkc_run_options){sizeof(tkc_run_options), stream, upload_zeros(bytes), bytes};
}

/* ---- Checking ---- */

static void expect_results(const Sums *sums, bool have_run) {
    size_t bytes = (size_t)sums->turns * sizeof(Row);
    Row *results = allocate_zeros(bytes);
    host_read(results, sums->y, bytes);
    for (int turn = 0; turn < sums->turns; turn++)
        for (int column = 0; column < COLUMNS; column++) {
            uint32_t expected = have_run ? sums->totals[turn % WINDOWS][column] * scale_of(turn) + table[column] : 0;
            if (results[turn][column] != expected)
                ck_abort_msg("turn %d gave %u in column %d, not %u", turn, results[turn][column], column, expected);
        }
    free(results);
}

void sums_expect(const Sums *sums) { expect_results(sums, host_computes()); }
void sums_expect_untouched(const Sums *sums) { expect_results(sums, false); }

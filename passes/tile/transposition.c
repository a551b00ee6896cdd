/* Pointwise work whose operands and results lie along two different axes. */
#include "passes/tile/tiler.h"

/* Each thread takes a small square tile, so that both orders of memory get vectors, and transposes it in registers. */
static void tile_in_registers(Tiler *tiler, int across) {
    give(tiler, tiler->parallel, LEVEL_LANE, LINE_BYTES / VECTOR_BYTES);
    give(tiler, across, LEVEL_LANE, WARP_SIZE / used(tiler, LEVEL_LANE));
    give_warps(tiler, across);
}

static int64_t vectors_in(const Tiler *tiler, int number, int64_t bytes) {
    return smaller(bytes / (*factor(tiler, number, LEVEL_VECTOR) * tiler->survey.narrowest), WARP_SIZE);
}

/* Through shared memory, a warp's accesses are whole lines in both orders. A large tensor gets two lines each way.
 * A small one gets a whole line even if it is narrower, so that its widths share kernels. */
static void tile_in_shared_memory(Tiler *tiler, int across) {
    bool is_large = fills_gpu(tiler);
    int64_t bytes = is_large ? 2 * LINE_BYTES : LINE_BYTES;
    int64_t vectors = smaller(vectors_in(tiler, across, bytes), power_of_two_at_least(remaining(tiler, across)));
    if (is_large)
        give(tiler, tiler->parallel, LEVEL_LANE, vectors_in(tiler, tiler->parallel, bytes));
    else
        *factor(tiler, tiler->parallel, LEVEL_LANE) = vectors_in(tiler, tiler->parallel, bytes);
    int64_t lanes = *factor(tiler, across, LEVEL_LANE) = WARP_SIZE / used(tiler, LEVEL_LANE);
    int64_t warps = *factor(tiler, across, LEVEL_WARP) = smaller(larger(vectors / lanes, BLOCK_THREADS / WARP_SIZE), 8);
    *factor(tiler, across, LEVEL_UNROLL) =
        smaller(ceiling_divide(vectors, lanes * warps), power_of_two_at_most(spare_slots(tiler)));
    tiler->schedule->is_staged = true;
}

void tile_transposition(Tiler *tiler) {
    int across = tiler->parallel - 1;
    give_vector(tiler, across);
    (tiler->is_plain ? tile_in_registers : tile_in_shared_memory)(tiler, across);
}

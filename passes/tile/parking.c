/* Data that is needed again and is too long for registers waits in the shared memory of a block or a cluster. */
#include "passes/tile/tiler.h"

enum {
    RESERVED_BYTES = 2 << 10, /* Of a block's shared memory, for the driver and the exchanges. */
    LIGHT_SLOTS = 64,         /* A group that can afford so many has few values alive at once. */
    WEIGHTED_SLOTS = 32,      /* In one turn over a row and its weights. More would spill. */
    PARKED_BLOCKS = 3,        /* On a multiprocessor, so that one loads while the others compute. */
};

static double parking_room(const Target *target) {
    return (double)(target->shared_bytes - smaller(RESERVED_BYTES, target->shared_bytes / 16) * PARKED_BLOCKS);
}

/* The smallest cluster that lets several blocks share a multiprocessor, or failing that the largest, or else 0. */
static int64_t parking_cluster(const Tiler *tiler) {
    int64_t largest = power_of_two_at_most(tiler->target->largest_cluster);
    double bytes = bytes_of_block(tiler);
    double room = parking_room(tiler->target);
    for (int64_t size = filling_cluster(tiler); size <= largest; size *= 2)
        if (bytes * PARKED_BLOCKS <= room * (double)size) return size;
    return bytes <= room * (double)largest ? largest : 0;
}

/* A turn that overshoots takes shared memory and time for nothing. */
static bool fits_closely(int64_t share, int64_t turn) { return round_up(share, turn) <= share + share / 12; }

/* ---- One reduced dimension ---- */

/* The turns are as large as fit closely, and the fewer a block has the fewer threads. */
static void park_row(Tiler *tiler, int64_t share, int64_t *threads, int64_t *unroll) {
    *unroll = unrolling_for(tiler, ROW_BYTES_IN_FLIGHT);
    if (fits_closely(share, *threads * *unroll) && share > 3 * *threads * *unroll) return;
    *threads /= 2;
    if (!fits_closely(share, *threads * *unroll)) *unroll = ceiling_divide(*unroll, 2);
}

/* A row that ends in a reduction has no stores to keep in flight. Each thread repeats the work between the passes, so
 * they are few, with long turns. */
static void park_unstored_row(Tiler *tiler, int64_t share, int64_t *threads, int64_t *unroll) {
    *threads /= 2;
    *unroll = larger(*unroll, smaller(FOLLOWED_SLOTS / row_of(tiler)->factors[LEVEL_VECTOR], spare_slots(tiler)));
    while (*unroll > 1 && !fits_closely(share, *threads * *unroll)) *unroll /= 2;
}

/* Weights come from L2 in the last pass, where their loads must be in flight together. Left to itself the assembler
 * would save registers instead, so it is told how few blocks there will be. Splicing words suits small turns. */
static void park_weighted_row(Tiler *tiler, int64_t share, int64_t *threads, int64_t *unroll) {
    if (has_spliced_load(tiler) && tiler->survey.narrowest >= 4)
        *unroll = 1;
    else
        *threads /= 2;
    *unroll = smaller(*unroll, WEIGHTED_SLOTS / *factor(tiler, tiler->schedule->fastest, LEVEL_VECTOR));
    if (round_up(share, *threads * *unroll) > share + share / 8) *unroll = ceiling_divide(*unroll, 2);
    double overshoot = (double)round_up(share, *threads * *unroll) / (double)share;
    double bytes = overshoot * bytes_of_block(tiler) / (double)used(tiler, LEVEL_CLUSTER);
    /* Single bytes take the most registers to unpack. */
    bool is_light = tiler->survey.most_slots >= LIGHT_SLOTS && tiler->survey.narrowest > 1;
    int64_t blocks = is_light ? PARKED_BLOCKS : PARKED_BLOCKS - 1;
    if (is_light && *unroll == 2 && bytes * (PARKED_BLOCKS + 1) <= tiler->target->shared_bytes) blocks++;
    tiler->schedule->resident = (int)smaller(blocks, tiler->target->threads_per_multiprocessor / *threads);
}

static bool has_weights(const Tiler *tiler, int number) {
    const Group *group = tiler->survey.group;
    FOR_EACH (const Term, term, group->terms)
        if (term->kind == TERM_LOAD && (term->axes & dimension_axes(dimension_of(tiler, number))) &&
            term->axes != first_bits(group->domain.count))
            return true;
    return false;
}

static void give_parked_turns(Tiler *tiler, int number) {
    int64_t threads = looping_threads(tiler) / used(tiler, LEVEL_LANE);
    int64_t unroll = unrolling_for(tiler, LOOP_BYTES_IN_FLIGHT);
    int64_t share = dimension_remaining(dimension_of(tiler, number));
    if (number != tiler->schedule->fastest)
        threads /= 2; /* Each has many results to merge. */
    else if (has_weights(tiler, number) || has_spliced_load(tiler))
        park_weighted_row(tiler, share, &threads, &unroll);
    else
        (tiler->survey.stored ? park_row : park_unstored_row)(tiler, share, &threads, &unroll);
    give_threads(tiler, threads);
    *factor(tiler, number, LEVEL_UNROLL) = unroll;
}

/* ---- Rows inside another reduction ---- */

/* The rows may be few, so any size of cluster will do that shares them evenly. */
static int64_t even_cluster(int64_t rows, int64_t least) {
    if (least >= rows) return rows;
    for (int64_t size = least; least > 1 && size <= smaller(2 * least, PORTABLE_CLUSTER); size++)
        if (fits_closely(rows, size)) return size;
    return least;
}

/* Each turn finishes its rows' own reductions, so a row takes few threads, and the turns are few and even. */
static bool try_parking_rows(Tiler *tiler, int down) {
    int row = tiler->schedule->fastest;
    int64_t most = unrolling_for(tiler, MOST_HELD_BYTES), threads = looping_threads(tiler) / 2;
    int64_t vectors = remaining(tiler, row), rows = dimension_of(tiler, down)->extent;
    int64_t row_threads = power_of_two_at_least(larger(ceiling_divide(vectors, most), smaller(vectors, LINE_VECTORS)));
    if (tiler->reduced != (bit(down) | bit(row)) || used(tiler, LEVEL_LANE) > 1 || row_threads > threads) return false;
    int64_t *factors = dimension_of(tiler, down)->factors;
    if (tiler->target->largest_cluster >= PORTABLE_CLUSTER)
        factors[LEVEL_CLUSTER] = even_cluster(rows, factors[LEVEL_CLUSTER]);
    give(tiler, row, LEVEL_LANE, smaller(row_threads, WARP_SIZE));
    give(tiler, row, LEVEL_WARP, row_threads / WARP_SIZE);
    give(tiler, row, LEVEL_UNROLL, most);
    factors[LEVEL_LANE] = WARP_SIZE / used(tiler, LEVEL_LANE);
    int64_t steps = dimension_remaining(dimension_of(tiler, down));
    int64_t turns = larger(ceiling_divide(steps, threads / schedule_threads(tiler->schedule)), 2);
    factors[LEVEL_WARP] = ceiling_divide(steps, turns);
    return true;
}

bool try_parking(Tiler *tiler) {
    if (tiler->is_plain || !tiler->survey.revisited || !tiler->survey.streamed_bytes) return false;
    if (!is_power_of_two(tiler->reduced) && remaining(tiler, outermost_reduced(tiler)) == 1) return false;
    int64_t cluster = tiler->survey.group->shared_out ? 0 : parking_cluster(tiler);
    if (!cluster) return false;
    int number = outermost_reduced(tiler);
    *factor(tiler, number, LEVEL_CLUSTER) = cluster;
    if (is_power_of_two(tiler->reduced)) {
        give_parked_turns(tiler, number);
    } else if (!try_parking_rows(tiler, number)) {
        give_threads(tiler, looping_threads(tiler) / used(tiler, LEVEL_LANE));
        give_to_reduced(tiler, LEVEL_UNROLL, unrolling_for(tiler, ROW_BYTES_IN_FLIGHT));
    }
    if (dimension_remaining(dimension_of(tiler, number)) > 1) tiler->schedule->wait = WAIT_PARKED;
    return true;
}

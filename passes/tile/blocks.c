/* Reductions too long for one block's registers, or too few for one block each. Data that is needed again is parked in
 * the shared memory of a block or a cluster; the rest is streamed. */
#include "passes/tile/tiler.h"

enum {
    FEWEST_SHARED_BYTES = 16 << 10, /* That are worth a block of their own, with a barrier across the cluster. */
    RESERVED_BYTES = 2 << 10,       /* Of a block's shared memory, for the driver and the exchanges. */
    PARKED_BLOCKS = 3,              /* On a multiprocessor, so that one loads while the others compute. */
};

static int outermost_reduced(const Tiler *tiler) { return lowest_bit(tiler->reduced); }

/* What a block's results are reduced from. */
static double bytes_of_block(const Tiler *tiler) {
    double bytes = (double)larger(tiler->survey.streamed_bytes, tiler->survey.narrowest);
    for (int number = 0; number < tiler->schedule->count; number++) {
        const Dimension *dimension = dimension_of(tiler, number);
        bytes *= (double)(has_bit(tiler->reduced, number) ? dimension->extent : dimension_tile(dimension));
    }
    return bytes;
}

int64_t filling_cluster(const Tiler *tiler) {
    int64_t wanted = 2 * (int64_t)tiler->target->multiprocessors / remaining(tiler, tiler->parallel);
    int64_t size = power_of_two_at_most(smaller(wanted, tiler->target->largest_cluster));
    double fewest = (double)smaller(knob("few", FEWEST_SHARED_BYTES), tiler->target->register_bytes / 16);
    while (size > 1 && bytes_of_block(tiler) < (double)size * fewest) size /= 2;
    return tiler->survey.group->shared_out ? 1 : size;
}

/* ---- Parking ---- */

/* The smallest cluster that lets several blocks share a multiprocessor, or failing that the largest, or else 0. */
static int64_t parking_cluster(const Tiler *tiler) {
    int64_t largest = power_of_two_at_most(tiler->target->largest_cluster);
    double bytes = bytes_of_block(tiler);
    double room =
        tiler->target->shared_bytes - smaller(RESERVED_BYTES, tiler->target->shared_bytes / 16) * PARKED_BLOCKS;
    for (int64_t size = filling_cluster(tiler); size <= largest; size *= 2)
        if (bytes * PARKED_BLOCKS <= room * (double)size) return size;
    return bytes <= room * (double)largest ? largest : 0;
}

/* A turn that overshoots takes shared memory and time for nothing, so the turns are as large as fit closely. */
static void give_parked_turns(Tiler *tiler, int number) {
    int64_t threads = looping_threads(tiler) / used(tiler, LEVEL_LANE);
    int64_t unroll = unrolling_for(tiler, ROW_BYTES_IN_FLIGHT);
    int64_t share = dimension_remaining(dimension_of(tiler, number));
    if (number != tiler->schedule->fastest) {
        threads /= 2; /* Each has many results to merge. */
        unroll = unrolling_for(tiler, LOOP_BYTES_IN_FLIGHT);
    } else if (round_up(share, threads * unroll) > share + share / 16 || share < 4 * threads * unroll) {
        threads /= 2;
        if (round_up(share, threads * unroll) > share + share / 12) unroll = ceiling_divide(unroll, 2);
    }
    give_threads(tiler, knob("pt", threads));
    *factor(tiler, number, LEVEL_UNROLL) = knob("pu", unroll);
}

bool try_parking(Tiler *tiler) {
    if (tiler->is_plain || !tiler->survey.revisits || !tiler->survey.streamed_bytes) return false;
    if (!is_power_of_two(tiler->reduced) && remaining(tiler, outermost_reduced(tiler)) == 1) return false;
    int64_t cluster = tiler->survey.group->shared_out ? 0 : parking_cluster(tiler);
    if (!cluster) return false;
    int number = outermost_reduced(tiler);
    *factor(tiler, number, LEVEL_CLUSTER) = knob("pc", cluster);
    if (is_power_of_two(tiler->reduced)) {
        give_parked_turns(tiler, number);
    } else {
        give_threads(tiler, looping_threads(tiler) / used(tiler, LEVEL_LANE));
        give_to_reduced(tiler, LEVEL_UNROLL, unrolling_for(tiler, ROW_BYTES_IN_FLIGHT));
    }
    if (dimension_remaining(dimension_of(tiler, number)) > 1) tiler->schedule->wait = WAIT_PARKED;
    return true;
}

/* ---- Streaming ---- */

void share_out(Tiler *tiler, int64_t threads) {
    const Group *group = tiler->survey.group;
    if (!group->shared_out) return;
    int number = lowest_bit(schedule_dimensions_of(tiler->schedule, group->shared_out));
    int64_t turns = dimension_remaining(dimension_of(tiler, number));
    int64_t wanted = threads / schedule_threads(tiler->schedule) / remaining(tiler, tiler->parallel);
    int64_t parts = smaller(larger(knob("parts", wanted), ceiling_divide(turns, LONGEST_LOOP)), turns);
    *factor(tiler, number, LEVEL_GRID) =
        group->parts ? group->parts : ceiling_divide(turns, ceiling_divide(turns, parts));
}

void stream_reduction(Tiler *tiler, int64_t threads) {
    give(tiler, outermost_reduced(tiler), LEVEL_CLUSTER, filling_cluster(tiler));
    give_threads(tiler, threads);
    bool fits = remaining_reduced(tiler) <= unrolling_for(tiler, MOST_HELD_BYTES);
    give_to_reduced(tiler, LEVEL_UNROLL,
                    fits ? spare_slots(tiler) : knob("su", unrolling_for(tiler, LOOP_BYTES_IN_FLIGHT)));
}

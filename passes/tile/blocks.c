/* Reductions too long for one block's registers, or too few for one block each, that are streamed. */
#include "passes/tile/tiler.h"

enum {
    REVISITED_WEIGHT = 3, /* A byte that is computed with twice and then written takes this much longer. */
};

double bytes_of_block(const Tiler *tiler) {
    double bytes = (double)larger(tiler->survey.streamed_bytes, tiler->survey.narrowest);
    for (int number = 0; number < tiler->schedule->count; number++) {
        const Dimension *dimension = dimension_of(tiler, number);
        bytes *= (double)(has_bit(tiler->reduced, number) ? dimension->extent : dimension_tile(dimension));
    }
    return bytes;
}

/* A cluster's barriers take as long as one block takes to read half its registers. Clusters past the portable size are
 * hard to place, and are left until smaller ones would leave multiprocessors idle. */
int64_t filling_cluster(const Tiler *tiler) {
    const Target *target = tiler->target;
    int64_t results = remaining(tiler, tiler->parallel);
    double bytes = bytes_of_block(tiler) * (tiler->survey.revisited ? REVISITED_WEIGHT : 1);
    if (tiler->survey.group->shared_out || 2 * bytes < target->register_bytes) return 1;
    int64_t size =
        power_of_two_at_most(smaller(2 * (int64_t)target->multiprocessors / results, target->largest_cluster));
    if (size > PORTABLE_CLUSTER && 10 * results * PORTABLE_CLUSTER >= 9 * (int64_t)target->multiprocessors)
        size = PORTABLE_CLUSTER;
    while (size > 1 && 8 * bytes < (double)(size * target->register_bytes)) size /= 2;
    return size;
}

void share_out(Tiler *tiler, int64_t threads) {
    const Group *group = tiler->survey.group;
    if (!group->shared_out) return;
    int number = lowest_bit(schedule_dimensions_of(tiler->schedule, group->shared_out));
    int64_t turns = dimension_remaining(dimension_of(tiler, number));
    int64_t wanted = threads / schedule_threads(tiler->schedule) / remaining(tiler, tiler->parallel);
    int64_t parts = smaller(larger(wanted, ceiling_divide(turns, LONGEST_LOOP)), turns);
    *factor(tiler, number, LEVEL_GRID) =
        group->parts ? group->parts : ceiling_divide(turns, ceiling_divide(turns, parts));
}

static int64_t turn_unrolling(const Tiler *tiler) {
    int64_t unroll = unrolling_for(tiler, LOOP_BYTES_IN_FLIGHT);
    if (!tiler->survey.has_followers) return unroll;
    bool is_full = remaining(tiler, tiler->parallel) * schedule_threads(tiler->schedule) >= filling_threads(tiler);
    int64_t slots = tiler->survey.finds_position && is_full ? FOLLOWED_SLOTS / 2 : FOLLOWED_SLOTS;
    return smaller(unroll, larger(slots / schedule_factor(tiler->schedule, tiler->reduced, LEVEL_VECTOR), 1));
}

void stream_reduction(Tiler *tiler, int64_t threads) {
    give(tiler, outermost_reduced(tiler), LEVEL_CLUSTER, filling_cluster(tiler));
    give_threads(tiler, threads);
    int64_t held = tiler->survey.revisited || !tiler->survey.has_followers ? unrolling_for(tiler, MOST_HELD_BYTES)
                                                                           : turn_unrolling(tiler);
    give_to_reduced(tiler, LEVEL_UNROLL, remaining_reduced(tiler) <= held ? spare_slots(tiler) : turn_unrolling(tiler));
}

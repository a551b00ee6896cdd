/* Scans, along rows or down columns, in one block or in a chain of them. */
#include "ir/schedule/route.h"
#include "passes/tile/tiler.h"

enum { ROWS_OF_A_THREAD = 8 /* Down columns, so that each exchange of totals serves several elements. */ };

static void scan_columns(Tiler *tiler, int along) {
    int64_t to_fill = ceiling_divide(filling_threads(tiler) / 2, remaining(tiler, tiler->parallel));
    int64_t lanes = to_fill * WARP_SIZE <= looping_threads(tiler) / 2 ? WARP_SIZE : LINE_VECTORS;
    give(tiler, tiler->parallel, LEVEL_LANE, lanes);
    /* A strip off alignment ends in partial writes, so it is made wider. */
    if (lanes == WARP_SIZE && *factor(tiler, tiler->parallel, LEVEL_VECTOR) == 1 && !tiler->survey.group->shared_out)
        give(tiler, tiler->parallel, LEVEL_WARP, BLOCK_THREADS / WARP_SIZE);
    give(tiler, along, LEVEL_VECTOR,
         smaller(larger(ROWS_OF_A_THREAD, unrolling_for(tiler, LOOP_BYTES_IN_FLIGHT)), spare_slots(tiler)));
    int64_t threads = tiler->survey.group->shared_out ? looping_threads(tiler) / 2 : BLOCK_THREADS;
    give_threads(tiler, smaller(power_of_two_at_least(to_fill), larger(threads / used(tiler, LEVEL_LANE), 1)));
}

/* A long row that vectors cannot cover still goes in pairs, which halves its shuffles. */
static bool try_pairing(Tiler *tiler, int along) {
    if (*factor(tiler, along, LEVEL_VECTOR) > 1 || remaining(tiler, along) <= (int64_t)BLOCK_THREADS * ROWS_OF_A_THREAD)
        return false;
    return give(tiler, along, LEVEL_VECTOR, smaller(2, spare_slots(tiler))) == 1;
}

/* A chain along a row does, and so do turns down columns that several threads share. Elsewhere it only crowds L2. */
static bool gains_by_prefetching(const Tiler *tiler, int along) {
    if (tiler->schedule->fastest == along) return tiler->survey.group->shared_out;
    bool is_shared = *factor(tiler, along, LEVEL_LANE) * *factor(tiler, along, LEVEL_WARP) > 1;
    return is_shared && dimension_remaining(dimension_of(tiler, along)) > 1 && !has_routes(tiler->schedule);
}

/* A chained block holds as much as it can, since it waits once for the blocks before it. */
void tile_scan(Tiler *tiler) {
    int along = tiler->schedule->count - 1;
    bool is_chained = tiler->survey.group->shared_out;
    if (tiler->schedule->fastest != along && is_power_of_two(tiler->reduced)) {
        scan_columns(tiler, along);
    } else if (is_chained) {
        try_pairing(tiler, along);
        give_threads(tiler, looping_threads(tiler) / 2);
        give(tiler, along, LEVEL_UNROLL, unrolling_for(tiler, MOST_HELD_BYTES));
    } else if (!tiler->survey.revisited && is_power_of_two(tiler->reduced) && try_pairing(tiler, along)) {
        give_threads(tiler, BLOCK_THREADS);
        give(tiler, along, LEVEL_UNROLL, smaller(ROWS_OF_A_THREAD / 2, spare_slots(tiler)));
    } else {
        tile_rows(tiler);
    }
    if (is_chained) dimension_cover_rest(dimension_of(tiler, along), false);
    tiler->schedule->prefetch = gains_by_prefetching(tiler, along);
}

/* Reductions across the fastest axis, alone or together with reductions along it. */
#include "passes/tile/tiler.h"

/* A strip is a line wide if it must be parked. Otherwise it is wider while there are threads to spare, and a narrow
 * table's is no wider than the table, so that the other lanes take the next rows. */
static void give_strip(Tiler *tiler, int64_t threads_down) {
    int64_t line = LINE_BYTES / VECTOR_BYTES;
    bool is_deep = threads_down * WARP_SIZE > looping_threads(tiler);
    int64_t vectors = remaining(tiler, tiler->parallel);
    int64_t lanes = !is_deep ? WARP_SIZE : tiler->survey.revisits || vectors < 16 * line ? line : 2 * line;
    give(tiler, tiler->parallel, LEVEL_LANE, knob("cl", lanes));
    give(tiler, tiler->parallel, LEVEL_WARP, remaining(tiler, tiler->parallel) <= knob("cw", 1) ? 16 : 1);
}

/* Threads go down a column as far as it takes to fill the GPU, to hold the column, and to keep the loop short. */
void tile_columns(Tiler *tiler) {
    int64_t length = remaining_reduced(tiler);
    int64_t to_fill = ceiling_divide(filling_threads(tiler) / knob("cf", 2), remaining(tiler, tiler->parallel));
    int64_t per_thread = tiler->survey.revisits ? unrolling_for(tiler, LOOP_BYTES_IN_FLIGHT) : LONGEST_LOOP;
    int64_t threads = power_of_two_at_least(smaller(larger(to_fill, ceiling_divide(length, per_thread)), length));
    give_strip(tiler, threads);
    int64_t most = knob("ct", looping_threads(tiler)) / used(tiler, LEVEL_LANE) / used(tiler, LEVEL_WARP);
    if (length > most * per_thread && try_parking(tiler)) return;
    stream_reduction(tiler, smaller(threads, most));
    share_out(tiler, filling_threads(tiler) / knob("cs", 2));
}

/* A block holds whole rows, and each thread keeps the running results of its own columns as the loop goes down. */
void tile_rows_and_columns(Tiler *tiler) {
    int row = tiler->schedule->fastest;
    int64_t threads = knob("xt", looping_threads(tiler) / 2);
    int64_t most_unrolled = unrolling_for(tiler, LOOP_BYTES_IN_FLIGHT);
    if (remaining(tiler, row) > threads * most_unrolled) threads = looping_threads(tiler);
    int64_t lanes = give(tiler, row, LEVEL_LANE, WARP_SIZE);
    int64_t warps = give(tiler, row, LEVEL_WARP,
                         ceiling_divide(remaining(tiler, row), most_unrolled) >= threads / WARP_SIZE
                             ? threads / WARP_SIZE
                             : ceiling_divide(remaining(tiler, row), most_unrolled));
    (void)warps;
    give(tiler, row, LEVEL_UNROLL, smaller(2 * most_unrolled, spare_slots(tiler)));
    lanes = give(tiler, tiler->crossing, LEVEL_LANE, lanes);
    give(tiler, tiler->crossing, LEVEL_WARP, lanes > 1 ? 1 : threads / schedule_threads(tiler->schedule));
    give(tiler, tiler->crossing, LEVEL_UNROLL, unrolling_for(tiler, LOOP_BYTES_IN_FLIGHT));
    share_out(tiler, tiler->target->multiprocessors * looping_threads(tiler));
    tiler->schedule->prefetch = (int)knob("pf", 1);
}

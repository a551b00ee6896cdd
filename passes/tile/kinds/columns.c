/* Reductions across the fastest axis, alone or together with reductions along it. */
#include "passes/tile/tiler.h"

enum {
    MOST_RUNNING = 32, /* Values that a thread keeps for its columns. */
    HELD_ROWS = 8,     /* Of a thread, if there is no loop. */
    STORING_WAVES = 4, /* Of blocks that store too, so that some are loading while others compute and store. */
};

/* A block takes a strip of columns: one line wide if it must be parked or if the strips are few, and otherwise wider,
 * the more so where rows do not start on lines. A narrow table leaves lanes over, which take the next rows. */
static int64_t strip_lanes(const Tiler *tiler, int64_t threads_down) {
    const Dimension *across = dimension_of(tiler, tiler->parallel);
    int64_t vectors = remaining(tiler, tiler->parallel);
    bool is_deep = remaining_reduced(tiler) * LINE_BYTES * 2 >= tiler->target->register_bytes;
    if (threads_down * WARP_SIZE <= looping_threads(tiler)) return WARP_SIZE;
    if (tiler->survey.revisited || vectors < (is_deep ? 16 : tiler->target->multiprocessors) * 2L * LINE_VECTORS)
        return LINE_VECTORS;
    return across->extent * tiler->survey.narrowest % LINE_BYTES ? WARP_SIZE : 2 * LINE_VECTORS;
}

/* In a batch of narrow tables, neighbouring lanes must go down the rows too if a warp is to read whole lines. */
static int64_t lanes_to_fill_line(const Tiler *tiler) {
    const Dimension *across = dimension_of(tiler, tiler->parallel);
    int64_t run = 1;
    for (int i = across->axis_count - 1; i >= 0 && tiler->survey.strides[across->axes[i]] == run; i--)
        run *= tiler->survey.group->domain.extents[across->axes[i]];
    FOR_EACH_BIT (axis, tiler->survey.reduced)
        if (tiler->survey.strides[axis] == run)
            return smaller(power_of_two_at_most(LINE_BYTES / (run * tiler->survey.narrowest)), LINE_VECTORS);
    return 1;
}

static bool holds_column(const Tiler *tiler, int64_t threads) {
    return tiler->survey.revisited && remaining_reduced(tiler) <= threads * unrolling_for(tiler, MOST_HELD_BYTES);
}

/* Threads go down a column as far as it takes to fill the GPU, to hold the column, and to keep the loop short. */
void tile_columns(Tiler *tiler) {
    int64_t length = remaining_reduced(tiler);
    int64_t to_fill = ceiling_divide(filling_threads(tiler) / 2, remaining(tiler, tiler->parallel));
    int64_t per_thread = tiler->survey.revisited ? unrolling_for(tiler, LOOP_BYTES_IN_FLIGHT) : LONGEST_LOOP;
    int64_t lanes_down = lanes_to_fill_line(tiler);
    int64_t threads =
        power_of_two_at_least(smaller(larger(larger(to_fill, lanes_down), ceiling_divide(length, per_thread)), length));
    lanes_down = smaller(lanes_down, threads);
    give(tiler, tiler->parallel, LEVEL_LANE, smaller(strip_lanes(tiler, threads), WARP_SIZE / lanes_down));
    int64_t most = looping_threads(tiler) / (tiler->survey.group->shared_out ? 2 : 1) / used(tiler, LEVEL_LANE);
    if (length > most * per_thread && try_parking(tiler)) return;
    if (to_fill < most && holds_column(tiler, most / 2)) most /= 2; /* Each has many results to merge. */
    stream_reduction(tiler, smaller(threads, most));
    bool stores_as_it_goes = tiler->survey.stored & tiler->survey.reduced;
    share_out(tiler, stores_as_it_goes ? STORING_WAVES * filling_threads(tiler) : filling_threads(tiler) / 2);
}

static int64_t running_values(const Tiler *tiler) {
    Mask down = dimension_axes(dimension_of(tiler, tiler->crossing));
    int64_t count = 0;
    FOR_EACH (const Term, term, tiler->survey.group->terms)
        if (term->kind == TERM_REDUCE && (term->reduced & down)) count += reducer_table[term->reducer].parts;
    return count * *factor(tiler, tiler->schedule->fastest, LEVEL_VECTOR);
}

/* Carrying out a split adds stores and leaders to a group that was found to hold its rows, and it must still do so. */
static int64_t row_unrolling(const Tiler *tiler, int64_t wanted) {
    int64_t columns = wanted * *factor(tiler, tiler->schedule->fastest, LEVEL_VECTOR);
    if (tiler->survey.group->parts && columns <= MOST_RUNNING) return wanted;
    return smaller(smaller(wanted, MOST_RUNNING / larger(running_values(tiler), 1)), spare_slots(tiler));
}

/* The blocks come in sets, whose rows interleave, so that each block's rows are peeled alike. */
static void space_rows(Tiler *tiler) {
    int64_t *blocks = factor(tiler, tiler->crossing, LEVEL_GRID);
    int64_t width = *factor(tiler, tiler->schedule->fastest, LEVEL_VECTOR);
    if (!tiler->survey.group->parts && *blocks > width) *blocks -= *blocks % (*blocks > 8 * width ? 2 * width : width);
}

/* Rows that each wait for a reduction of their own are slow to hold many at a time, and then to merge. That pays only
 * if they are needed again after the columns, or are so few that a second launch would cost more. */
static bool is_better_looped(const Tiler *tiler, int64_t cluster) {
    Mask revisited = tiler->survey.revisited;
    return revisited && !(revisited & dimension_axes(dimension_of(tiler, tiler->crossing))) &&
           cluster * remaining(tiler, tiler->parallel) > tiler->target->multiprocessors;
}

/* Where one block or cluster has room for all the rows, as with attention over a short cache, nothing is read twice. */
static bool try_holding_rows(Tiler *tiler) {
    int down = tiler->crossing;
    int64_t warps = larger(looping_threads(tiler) / (used(tiler, LEVEL_WARP) * WARP_SIZE), 1);
    int64_t unroll = smaller(unrolling_for(tiler, 2L * MOST_HELD_BYTES), HELD_ROWS);
    int64_t cluster = power_of_two_at_least(ceiling_divide(remaining(tiler, down), warps * unroll));
    if (tiler->survey.group->shared_out || cluster > tiler->target->largest_cluster) return false;
    if (cluster * warps > 1 && is_better_looped(tiler, cluster)) return false;
    *factor(tiler, down, LEVEL_CLUSTER) = cluster;
    if (remaining(tiler, tiler->parallel) >= tiler->target->multiprocessors) give(tiler, down, LEVEL_UNROLL, unroll);
    give(tiler, down, LEVEL_WARP, warps);
    give(tiler, down, LEVEL_UNROLL, unroll);
    return true;
}

/* The fewer threads a multiprocessor holds, the more each must have in flight. */
static int64_t rows_of_a_turn(const Tiler *tiler, int64_t resident) {
    int64_t bytes = LOOP_BYTES_IN_FLIGHT * looping_threads(tiler) / resident;
    int64_t nearest = (bytes + ROW_BYTES_IN_FLIGHT / 2) / ROW_BYTES_IN_FLIGHT * ROW_BYTES_IN_FLIGHT;
    return smaller(unrolling_for(tiler, nearest),
                   schedule_slots(tiler->schedule, bit(tiler->schedule->fastest)) > 2 ? 4 : 8);
}

/* A block holds whole rows, and each thread keeps the running results of its own columns as the loop goes down. A row
 * too long for that is left with a loop, which the schedule's verifier refuses. */
void tile_rows_and_columns(Tiler *tiler) {
    int row = tiler->schedule->fastest;
    int64_t threads = looping_threads(tiler);
    int64_t lanes = give(tiler, row, LEVEL_LANE, WARP_SIZE);
    int64_t unroll = ceiling_divide(remaining(tiler, row), threads / WARP_SIZE);
    give(tiler, row, LEVEL_UNROLL, row_unrolling(tiler, unroll));
    give(tiler, row, LEVEL_WARP, threads / WARP_SIZE);
    lanes = give(tiler, tiler->crossing, LEVEL_LANE, lanes);
    if (lanes == 1 && try_holding_rows(tiler)) return;
    if (lanes == 1) give(tiler, tiler->crossing, LEVEL_WARP, threads / 2 / schedule_threads(tiler->schedule));
    int64_t in_block = schedule_threads(tiler->schedule);
    int64_t resident = larger(threads / in_block, 1) * in_block;
    give(tiler, tiler->crossing, LEVEL_UNROLL, rows_of_a_turn(tiler, resident));
    share_out(tiler, tiler->target->multiprocessors * resident);
    if (dimension_of(tiler, row)->is_peeled) space_rows(tiler);
    if (dimension_remaining(dimension_of(tiler, tiler->crossing)) > 1) tiler->schedule->prefetch = 1;
}

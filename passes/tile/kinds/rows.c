/* Reductions along the fastest axis. By its length, a row is staged with its neighbours, held in the registers of a few
 * lanes or of a block or a cluster, parked in shared memory, or streamed. */
#include <math.h>

#include "passes/tile/tiler.h"

enum {
    MANY_USES = 8,      /* Of each element that is loaded. */
    MOST_ROWS = 4,      /* That one thread takes through a table, */
    HELD_ELEMENTS = 64, /* with so many elements in all. */
};

/* ---- Rows in registers ---- */

static int64_t round_to_threads(int64_t count) {
    return count <= WARP_SIZE ? power_of_two_at_least(count) : round_up(count, WARP_SIZE);
}

/* How bad it is to cover a row's vectors with so many threads. Idle slots cost the most. */
static double row_penalty(int64_t vectors, int64_t threads, int64_t ideal_unroll, bool is_alone) {
    int64_t unroll = ceiling_divide(vectors, threads);
    double penalty = (double)(threads * unroll) / (double)vectors;
    penalty += 0.06 * fabs(log2((double)unroll / (double)ideal_unroll));
    if (threads > WARP_SIZE) penalty += 0.04; /* The reduction needs a barrier. */
    if (threads > MAX_THREADS / (is_alone ? 2 : 4))
        penalty += 0.07 * log2((double)threads / (MAX_THREADS / 4.0)); /* Few blocks overlap. */
    if (threads < 8 && unroll > 1) penalty += 0.6 / (double)threads;   /* A warp's load would have gaps. */
    return penalty;
}

/* The threads of a block that hold its share of a row in registers, or 0 if they cannot. Splicing takes registers,
 * and has more of its work to share among a thread's vectors. */
static int64_t threads_for_row(const Tiler *tiler, int64_t cluster) {
    int64_t vectors = ceiling_divide(remaining_reduced(tiler), cluster);
    bool splices = has_spliced_load(tiler);
    int64_t together = dimension_tile(dimension_of(tiler, tiler->parallel));
    int64_t elements = vectors * row_of(tiler)->factors[LEVEL_VECTOR] * (together > 1 ? together / 2 : 1);
    if (elements > longest_held_row(tiler->target) / (splices ? 2 : 1) && !tiler->is_plain) return 0;
    int64_t ideal = fills_gpu(tiler) && cluster == 1
                        ? unrolling_for(tiler, splices ? LOOP_BYTES_IN_FLIGHT : ROW_BYTES_IN_FLIGHT)
                        : 1;
    int64_t best = 0;
    for (int64_t unroll = unrolling_for(tiler, MOST_HELD_BYTES); unroll >= 1; unroll--) {
        int64_t threads = round_to_threads(ceiling_divide(vectors, unroll));
        if (threads * used(tiler, LEVEL_LANE) > 2 * looping_threads(tiler)) break;
        if (!best || row_penalty(vectors, threads, ideal, cluster > 1) < row_penalty(vectors, best, ideal, cluster > 1))
            best = threads;
    }
    return best;
}

/* ---- Rows that meet a table ---- */

/* Many short rows that each meet a whole table are bound by arithmetic, which sharing a row would only add to. */
static bool works_alone(const Tiler *tiler) {
    const Survey *survey = &tiler->survey;
    int64_t rows = remaining(tiler, tiler->parallel);
    int64_t uses = domain_size(&survey->group->domain, ~(Mask)0) / survey->largest;
    bool is_short = survey->largest / rows * survey->streamed_bytes <= MOST_HELD_BYTES;
    return is_short && rows >= filling_threads(tiler) / 4 && uses >= MANY_USES &&
           remaining_reduced(tiler) <= (int64_t)MOST_UNROLLED * LONGEST_LOOP;
}

/* A thread takes several rows, so that each element of the table that it loads serves them all. */
static void give_whole_rows(Tiler *tiler) {
    bool fits = remaining_reduced(tiler) <= unrolling_for(tiler, MOST_HELD_BYTES);
    int64_t rows = remaining(tiler, tiler->parallel);
    int64_t length = tiler->survey.largest / rows;
    give_to_reduced(tiler, LEVEL_UNROLL,
                    fits ? spare_slots(tiler) : unrolling_for(tiler, (int64_t)MOST_UNROLLED * VECTOR_BYTES));
    int64_t spare = tiler->survey.affordable_slots / schedule_slots(tiler->schedule, ALL_DIMENSIONS);
    int64_t wanted =
        smaller(smaller(MOST_ROWS, HELD_ELEMENTS / larger(length, 1)), rows / (filling_threads(tiler) / 4));
    give(tiler, tiler->parallel, LEVEL_UNROLL, power_of_two_at_most(smaller(spare, wanted)));
}

/* A transposed stream needs enough rows side by side to fill a sector, and each thread's are a vector of it. */
static void take_rows_together(Tiler *tiler) {
    give_vector(tiler, tiler->parallel);
    int64_t bytes = *factor(tiler, tiler->parallel, LEVEL_VECTOR) * tiler->survey.narrowest;
    give(tiler, tiler->parallel, LEVEL_LANE, smaller(SECTOR_BYTES / bytes, WARP_SIZE / 4));
}

/* A row whose result feeds another reduction, as in the mean of a loss, is finished in each turn of a loop. It takes as
 * few threads as can hold it, since they all wait for each other and then all repeat what follows. */
static void hold_inner_row(Tiler *tiler, int64_t threads) {
    int row = tiler->schedule->fastest;
    int64_t lanes = WARP_SIZE / used(tiler, LEVEL_LANE), most = unrolling_for(tiler, MOST_HELD_BYTES);
    int64_t vectors = remaining(tiler, row);
    if (tiler->reduced == bit(row) || vectors <= lanes || vectors > threads * most) return;
    int64_t warps = power_of_two_at_least(ceiling_divide(vectors, lanes * most));
    give(tiler, row, LEVEL_UNROLL, ceiling_divide(vectors, lanes * warps));
}

/* Where a block holds many such rows, a thread's share is of one row, so that it has one result to exchange. */
static void unroll_inner_row(Tiler *tiler, int64_t threads) {
    int row = tiler->schedule->fastest;
    if (tiler->reduced == bit(row) || row != tiler->schedule->count - 1) return;
    int64_t share = ceiling_divide(remaining_reduced(tiler), threads * filling_cluster(tiler));
    int64_t vectors = remaining(tiler, row);
    int64_t row_threads = power_of_two_at_least(larger(ceiling_divide(vectors, share), LINE_VECTORS));
    if (2 * row_threads <= threads) give(tiler, row, LEVEL_UNROLL, ceiling_divide(vectors, row_threads));
}

/* A thread's column takes many registers, which a small block can have. If it keeps a result for each element, it
 * needs a long loop to repay merging them. */
static void carry_columns_along(Tiler *tiler) {
    give_threads(tiler, BLOCK_THREADS);
    share_out(tiler, tiler->survey.running_slots ? filling_threads(tiler) / 2 : 2 * filling_threads(tiler));
}

void tile_rows(Tiler *tiler) {
    if (tiler->survey.has_whole_column) {
        carry_columns_along(tiler);
        return;
    }
    if (tiler->survey.across != NONE) take_rows_together(tiler);
    if (works_alone(tiler)) {
        give_whole_rows(tiler);
        return;
    }
    if (try_staging_rows(tiler)) return;
    int64_t threads = threads_for_row(tiler, filling_cluster(tiler));
    if (!threads && try_parking(tiler)) return;
    bool is_plentiful = remaining(tiler, tiler->parallel) * looping_threads(tiler) >= 2 * filling_threads(tiler);
    int64_t streaming =
        looping_threads(tiler) / used(tiler, LEVEL_LANE) / (is_plentiful && tiler->survey.has_followers ? 2 : 1);
    if (threads)
        unroll_inner_row(tiler, threads);
    else
        hold_inner_row(tiler, streaming);
    stream_reduction(tiler, threads ? threads : streaming);
    share_out(tiler, 2 * filling_threads(tiler));
}

/* Reduced rows that are too short to peel. Those that lie end to end are staged as one run, or else a thread takes a
 * few of them whole. */
#include "ir/schedule/route.h"
#include "passes/tile/tiler.h"

enum {
    STAGED_PER_LANE = 12, /* Fewer would spend too much of a row on shuffles. */
    STAGED_BYTES = 64,    /* Of a thread. */
    PART_BYTES = 128,     /* Likewise, in a split. */
    FOLDED_ELEMENTS = 32, /* In all the rows that a thread takes to make whole vectors. */
};

/* ---- Staging ---- */

/* The rows move as one run along the outer dimension, unless each is a vector by itself. */
static bool suits_staging(const Tiler *tiler, int outer) {
    const Survey *survey = &tiler->survey;
    const Dimension *row = row_of(tiler);
    if (tiler->is_plain || survey->across != NONE || survey->has_whole_column || row->is_peeled) return false;
    if (row->extent == row->factors[LEVEL_VECTOR] || row->extent > 2 * (int64_t)WARP_SIZE * STAGED_PER_LANE)
        return false;
    if (survey_is_in_step(survey, row) || !fills_gpu(tiler) || survey->most_slots < 2 * STAGED_PER_LANE) return false;
    Index start;
    for (int i = 0; i < survey->streams.count; i++)
        if (find_run_start(survey->group, dimension_of(tiler, outer), row, survey->streams.items[i], &start))
            return true;
    return false;
}

/* Rows of an even number of words start in few banks, so fewer of them share a warp. */
static void stage_rows(Tiler *tiler, int outer, int64_t threads, int64_t bytes_of_thread) {
    Dimension *row = row_of(tiler);
    int64_t bytes = row->extent * tiler->survey.narrowest;
    int64_t crowding = bytes % BANK_BYTES ? 1 : common_divisor(bytes / BANK_BYTES, WARP_SIZE);
    int64_t lanes = power_of_two_at_least(larger(ceiling_divide(row->extent, STAGED_PER_LANE), crowding / 4));
    row->factors[LEVEL_VECTOR] = 1;
    row->factors[LEVEL_LANE] = smaller(lanes, WARP_SIZE);
    int64_t share = dimension_remaining(row);
    row->factors[LEVEL_UNROLL] = share <= 4 ? share : round_up(share, share <= STAGED_PER_LANE ? 2 : 4);
    *factor(tiler, outer, LEVEL_LANE) *= WARP_SIZE / used(tiler, LEVEL_LANE);
    *factor(tiler, outer, LEVEL_WARP) = threads / WARP_SIZE;
    *factor(tiler, outer, LEVEL_UNROLL) = smaller(unrolling_for(tiler, bytes_of_thread), 8);
    tiler->schedule->is_staged = true;
}

bool try_staging_rows(Tiler *tiler) {
    if (tiler->schedule->count != 2 || tiler->survey.group->shared_out) return false;
    if (!suits_staging(tiler, tiler->parallel)) return false;
    stage_rows(tiler, tiler->parallel, BLOCK_THREADS, STAGED_BYTES);
    return true;
}

/* ---- Under a reduction down the rows ---- */

/* The dimension that goes down the rows, if that and the rows are all that is reduced. Else NONE. */
static int dimension_down(const Tiler *tiler) {
    int row = tiler->schedule->fastest;
    return row > 0 && tiler->reduced == (bit(row) | bit(row - 1)) ? row - 1 : NONE;
}

static bool suits_staging_parts(const Tiler *tiler, int down) {
    return dimension_axes(dimension_of(tiler, down)) == tiler->survey.group->shared_out && suits_staging(tiler, down);
}

/* Lanes that shared a row of 3 would leave one idle, and spend most of their time on shuffles. So a thread takes as
 * many rows as make whole vectors. Its neighbour's vectors are then not next to its own, which only loads can bear. */
bool try_folding_rows(Tiler *tiler) {
    const Survey *survey = &tiler->survey;
    Dimension *row = row_of(tiler);
    int down = dimension_down(tiler);
    int64_t bytes = row->extent * survey->narrowest;
    if (down == NONE || is_power_of_two(row->extent) || bytes >= SECTOR_BYTES) return false;
    if (row->extent > spare_slots(tiler) || survey->stored) return false;
    Dimension *rows = dimension_of(tiler, down);
    if (survey->strides[rows->axes[rows->axis_count - 1]] != row->extent) return false;
    int64_t room = power_of_two_at_most(smaller(spare_slots(tiler), larger(FOLDED_ELEMENTS / row->extent, 1)));
    int64_t together = common_divisor(smaller(VECTOR_BYTES / common_divisor(bytes, VECTOR_BYTES), room), rows->extent);
    if (together * bytes % (VECTOR_BYTES / 2) && suits_staging_parts(tiler, down)) return false;
    row->factors[LEVEL_VECTOR] = 1;
    row->factors[LEVEL_UNROLL] = row->extent;
    rows->factors[LEVEL_VECTOR] = together;
    tiler->schedule->fastest = down;
    tiler->crossing = NONE;
    return true;
}

/* A staged block has no loop, so each tile is a part of the split, and is large so that the parts are few. */
bool try_staging_parts(Tiler *tiler) {
    const Group *group = tiler->survey.group;
    int down = dimension_down(tiler);
    if (down == NONE || !suits_staging_parts(tiler, down)) return false;
    stage_rows(tiler, down, looping_threads(tiler) / 2, PART_BYTES);
    *factor(tiler, down, LEVEL_GRID) = group->parts ? group->parts : dimension_remaining(dimension_of(tiler, down));
    return true;
}

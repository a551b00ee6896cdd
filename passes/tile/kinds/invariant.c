/* Batch invariance: a reduction's factors, and so the order of its additions, follow from its length alone, and from
 * whether the graph has it along rows. Its warps and blocks come in powers of two, which merge as the same tree
 * whichever threads do the merging. */
#include "passes/tile/tiler.h"

typedef struct {
    int64_t vector, lanes, threads;
    int64_t per_block;     /* Elements, past which a cluster takes more blocks, */
    int64_t longest_whole; /* and past which the reduction is split. */
} Recipe;

static const Recipe down_columns = {1, 4, 64, 1 << 10, 1 << 16};
static const Recipe along_rows = {8, 32, 256, 1 << 15, 1 << 21};

enum { UNROLLED = 4, MOST_PARTS = 1024 };

/* The one that stands for all, or NULL if they differ in their axes or their order. */
static const Term *find_model(const Group *group) {
    const Term *model = NULL;
    FOR_EACH (const Term, term, group->terms) {
        if (!term_folded_axes(term)) continue;
        if (term->kind == TERM_SORTED || is_sorting(term)) return NULL;
        if (!model) model = term;
        if (term->kind != model->kind || !index_equal(term->index, model->index) ||
            term->is_along_rows != model->is_along_rows)
            return NULL;
    }
    return model && model->index.offset == 0 ? model : NULL;
}

static void follow_recipe(const Target *target, const Recipe *recipe, bool is_scan, Dimension *dimension) {
    int64_t *factors = dimension->factors;
    int64_t blocks = power_of_two_at_least(ceiling_divide(dimension->extent, recipe->per_block));
    if (!is_scan && dimension->extent > recipe->longest_whole)
        factors[LEVEL_GRID] = smaller(blocks / UNROLLED, MOST_PARTS);
    else if (!is_scan)
        factors[LEVEL_CLUSTER] =
            smaller(blocks, power_of_two_at_most(smaller(target->largest_cluster, PORTABLE_CLUSTER)));
    factors[LEVEL_VECTOR] = common_divisor(dimension->extent, recipe->vector);
    int64_t per_thread = factors[LEVEL_VECTOR] == 1 ? 2 * UNROLLED : 2;
    int64_t threads =
        smaller(power_of_two_at_least(ceiling_divide(dimension_remaining(dimension), per_thread)), recipe->threads);
    factors[LEVEL_LANE] = smaller(threads, recipe->lanes);
    factors[LEVEL_WARP] = threads / factors[LEVEL_LANE];
    factors[LEVEL_UNROLL] = smaller(round_to_step(dimension_remaining(dimension)), larger(per_thread, UNROLLED));
}

const char *tile_invariantly(Tiler *tiler) {
    const Group *group = tiler->survey.group;
    const Term *model = find_model(group);
    if (!model) return REASON_TWO_ORDERS;
    Dimension *dimension = dimension_of(tiler, lowest_bit(tiler->reduced));
    order_by_position(dimension, model->index);
    follow_recipe(tiler->target, model->is_along_rows ? &along_rows : &down_columns, model->kind == TERM_SCAN,
                  dimension);
    if (dimension->factors[LEVEL_GRID] > 1 && !group->shared_out) return REASON_MUST_SPLIT;
    if (dimension->factors[LEVEL_GRID] == 1 && group->shared_out) return REASON_MUST_NOT_SPLIT;
    if (tiler->schedule->fastest == tiler->parallel) give_vector(tiler, tiler->parallel);
    if (!tiler->is_plain && tiler->survey.revisited && dimension_remaining(dimension) > 1)
        tiler->schedule->wait = WAIT_PARKED;
    return NULL;
}

/* Short axes that one thread takes whole, so that their points meet in its registers. */
#include "ir/schedule/traffic.h"
#include "passes/tile/survey.h"
#include "passes/tile/tile.h"

/* In registers, of which a wide element takes two. */
enum {
    SHORT_COLUMN = 32,  /* The longest that a thread reduces alone, */
    COLUMN_SLOTS = 64,  /* and all that it holds at once. */
    RUNNING_SLOTS = 96, /* The results that it may keep for a column's elements, as it goes along the rows. */
};

/* With a greater share of arithmetic, threads that shared a column would show in the time. */
#define SHARING_LIMIT 0.3

/* ---- Pieces, pairs and few results ---- */

/* Whether short axes can be a dimension apart from the rest of their row. Every reduction must fold the whole row, in
 * any order. It must be short enough for a block, and its pieces whole vectors, since it cannot then be staged. */
static bool can_leave_row(const Survey *survey, Mask axes) {
    const Group *group = survey->group;
    if (!is_subset(axes, survey->reduced) || axes == survey->reduced || !survey->revisited) return false;
    if (group->shared_out || group_has_scan(group) || survey->finds_position) return false;
    if (survey->plan->options.is_batch_invariant || !group_reduces_alike(group)) return false;
    return domain_size(&group->domain, survey->reduced) <= longest_held_row(&survey->plan->target) &&
           domain_size(&group->domain, survey->reduced & ~axes) * survey->narrowest % VECTOR_BYTES == 0;
}

bool try_unrolling(Survey *survey, int axis) {
    Mask axes = survey->unrolled | bit(axis);
    if (((axes & survey->reduced) && !can_leave_row(survey, axes)) || group_has_sorting(survey->group)) return false;
    if (domain_size(&survey->group->domain, axes) > smaller(SHORT_AXIS, survey->most_slots)) return false;
    survey->unrolled = axes;
    return true;
}

/* An axis that alone decides a test picks the pieces of a concat. Once it is unrolled, the test is a constant. */
static void find_pieces(Survey *survey) {
    FOR_EACH (const Term, term, survey->group->terms) {
        if (term->kind != TERM_TEST) continue;
        FOR_EACH_BIT (axis, term->axes) {
            int64_t scale = magnitude(index_stride(term->index, axis));
            int64_t own_range = scale * (survey->group->domain.extents[axis] - 1);
            if (term->index.sum->high - term->index.sum->low - own_range < scale) try_unrolling(survey, axis);
        }
    }
}

/* A short axis of a row that a large store lacks runs over the elements that are packed into one of its own. */
static void find_packed(Survey *survey) {
    for (int i = 0; i < survey->streams.count; i++) {
        const Term *access = survey->streams.items[i];
        Mask lacking = survey->reduced & ~access->axes;
        if (access->kind == TERM_STORE && is_power_of_two(lacking)) try_unrolling(survey, lowest_bit(lacking));
    }
}

/* A few results that are all reduced from the same data, as when a matrix meets several vectors, load it only once. */
static void find_sharers(Survey *survey) {
    const Group *group = survey->group;
    survey->sharers = 1;
    if (!survey->reduced || survey->revisited || survey->plan->options.is_batch_invariant) return;
    if (survey->largest < target_threads(&survey->plan->target)) return;
    Mask streamed = survey->unrolled;
    for (int i = 0; i < survey->streams.count; i++) streamed |= survey->streams.items[i]->axes;
    FOR_EACH_BIT (axis, survey->streamed_bytes ? first_bits(group->domain.count) & ~streamed : 0)
        if (try_unrolling(survey, axis)) survey->sharers *= (int)group->domain.extents[axis];
}

void find_unrolled(Survey *survey) {
    find_pieces(survey);
    find_packed(survey);
    find_sharers(survey);
}

/* ---- Short columns ---- */

/* What all the reductions across the fastest axis remove, if each of the others removes all of that or none. Else 0. */
static Mask find_column(const Survey *survey) {
    Mask column = survey->reduced & ~bit(survey->fastest);
    FOR_EACH (const Term, term, survey->group->terms)
        if (term->kind == TERM_REDUCE && has_bit(term->axes, survey->fastest)) column &= term->reduced;
    bool is_reduced_alone = false;
    FOR_EACH (const Term, term, survey->group->terms) {
        if (term->kind != TERM_REDUCE) continue;
        if ((term->reduced & column) && !is_subset(column, term->reduced)) return 0;
        is_reduced_alone |= term->reduced == column;
    }
    return is_reduced_alone ? column : 0;
}

/* The results that a thread would keep for its column's elements, as it goes along the rows. */
static int64_t running_slots(const Survey *survey, Mask column) {
    int64_t count = 0;
    FOR_EACH (const Term, term, survey->group->terms)
        if (term->kind == TERM_REDUCE && (term->axes & column))
            count += reducer_table[term->reducer].parts * domain_size(&survey->group->domain, column);
    return count;
}

/* What every reduction along the fastest axis removes, besides the column. */
static int64_t row_length(const Survey *survey, Mask column) {
    Mask row = survey->reduced & ~column;
    FOR_EACH (const Term, term, survey->group->terms)
        if (term->kind == TERM_REDUCE && has_bit(term->reduced, survey->fastest)) row &= term->reduced;
    return domain_size(&survey->group->domain, row);
}

static int words_of_element(const Survey *survey) { return (int)ceiling_divide(survey->narrowest, sizeof(float)); }

static bool can_hold(const Survey *survey, Mask column) {
    int64_t length = domain_size(&survey->group->domain, column), words = words_of_element(survey);
    return length <= smaller(SHORT_COLUMN / words, survey->most_slots) &&
           running_slots(survey, column) * words <= RUNNING_SLOTS &&
           domain_size(&survey->group->domain, ~column) >= target_threads(&survey->plan->target) / 2;
}

/* The time to compute each term once, over the time to move each element once. */
static double arithmetic_share(const Survey *survey) {
    const Group *group = survey->group;
    const Target *target = &survey->plan->target;
    double instructions = 0, bytes = 1;
    FOR_EACH (const Term, term, group->terms)
        if (is_access(term))
            bytes += (double)access_elements(group, term) * type_size(term->type);
        else if (term->operand_count)
            instructions += (double)domain_size(&group->domain, term_span(term)) * point_cost(term);
    return instructions / target->instructions_per_second * target->bytes_per_second / bytes;
}

/* A column that is needed only once is a plain loop in a thread, which keeps its wide vectors, or else goes down rows
 * that a block holds. A short row would not repay merging the running results. */
static bool repays_holding(const Survey *survey, Mask column) {
    if (!has_bit(survey->reduced, survey->fastest))
        return survey->revisited && arithmetic_share(survey) > SHARING_LIMIT;
    int64_t row = row_length(survey, column), held = longest_held_row(&survey->plan->target);
    return survey->revisited ? 4 * row >= held : running_slots(survey, column) && row > held;
}

/* Blocks can share out rows that cross a column only if it is held. So that choice stands when the split is carried
 * out, and adds to the running results. */
static bool must_hold(const Survey *survey, Mask column) {
    return has_bit(survey->group->shared_out, survey->fastest) && running_slots(survey, column) &&
           domain_size(&survey->group->domain, column) <= SHORT_COLUMN;
}

/* Threads that share a column, such as a pixel's channels, wait for each other and then all repeat what follows. One
 * that takes it alone has narrower vectors, but can also go along the rows and reduce those. */
void find_short_column(Survey *survey) {
    const Group *group = survey->group;
    if (survey->fastest == NONE || survey->across != NONE || survey->unrolled) return;
    if (group_has_scan(group) || group_has_sorting(group) || survey->plan->options.is_batch_invariant) return;
    Mask column = find_column(survey);
    if (!column || (column & group->shared_out) || !is_subset(survey->revisited, column)) return;
    if (!must_hold(survey, column) && !(can_hold(survey, column) && repays_holding(survey, column))) return;
    survey->unrolled = column;
    survey->has_whole_column = true;
    survey->running_slots = (int)running_slots(survey, column);
    survey->revisited = 0;
    int64_t slots = smaller(survey->most_slots, COLUMN_SLOTS / words_of_element(survey));
    survey->most_slots = (int)larger(slots, domain_size(&group->domain, column));
}

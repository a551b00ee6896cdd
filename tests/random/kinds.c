/* Each kind is recognised by what the plan holds, and not by what the tiler meant. */
#include "tests/random/kinds.h"

#include "ir/schedule/lines.h"
#include "ir/schedule/peel.h"
#include "ir/schedule/route.h"
#include "ir/schedule/update.h"
#include "passes/passes.h"

static Mask reduced_dimensions(Specimen it) {
    return schedule_dimensions_of(it.schedule, group_reduced_axes(it.group));
}
static bool reduces_at(Specimen it, Level level) {
    return schedule_factor(it.schedule, reduced_dimensions(it), level) > 1;
}

static bool has_route(Specimen it, RouteKind route, TermKind kind) {
    const Route *routes = find_routes(it.plan, it.group, it.schedule);
    for (TermId id = 0; id < it.group->terms.count; id++)
        if (routes[id].kind == route && group_term(it.group, id)->kind == kind) return true;
    return false;
}

static bool has_reducer(Specimen it, Reducer reducer) {
    FOR_EACH (const Term, term, it.group->terms)
        if (term->kind == TERM_REDUCE && term->reducer == reducer) return true;
    return false;
}

static const Dimension *peeled_dimension(Specimen it) {
    int number = peeled_dimension_number(it.schedule);
    return number == NONE ? NULL : &it.schedule->dimensions[number];
}

/* ---- Schedules ---- */

static bool goes_down_columns(Specimen it) {
    return reduced_dimensions(it) && !has_bit(reduced_dimensions(it), it.schedule->fastest);
}

static bool crosses_warps(Specimen it) { return reduces_at(it, LEVEL_WARP); }
static bool crosses_blocks(Specimen it) { return reduces_at(it, LEVEL_CLUSTER); }
static bool crosses_blocks_in_columns(Specimen it) { return crosses_blocks(it) && goes_down_columns(it); }
static bool is_parked(Specimen it) { return has_route(it, ROUTE_PARKED, TERM_LOAD); }
static bool is_parked_in_cluster(Specimen it) { return is_parked(it) && crosses_blocks(it); }
static bool is_streamed(Specimen it) { return reduces_at(it, LEVEL_LOOP) && !is_parked(it); }
static bool is_packed(Specimen it) { return it.schedule->wait == WAIT_PACKED && reduced_dimensions(it); }
static bool peels_rows(Specimen it) { return peeled_dimension(it) && reduced_dimensions(it); }
static bool peels_points(Specimen it) { return peeled_dimension(it) && !reduced_dimensions(it); }
static bool parks_peeled_rows(Specimen it) { return peels_rows(it) && is_parked(it); }
static bool loads_runs(Specimen it) { return has_route(it, ROUTE_RUN, TERM_LOAD); }
static bool stores_runs(Specimen it) { return has_route(it, ROUTE_RUN, TERM_STORE); }
static bool moves_tiles(Specimen it) {
    return has_route(it, ROUTE_TILE, TERM_LOAD) || has_route(it, ROUTE_TILE, TERM_STORE);
}
static bool prefetches(Specimen it) { return it.schedule->prefetch && schedule_dimensions_at(it.schedule, LEVEL_LOOP); }
static bool limits_registers(Specimen it) { return it.schedule->resident > 0; }

static bool splices(Specimen it) {
    FOR_EACH (const Term, term, it.group->terms)
        if (peeled_dimension(it) && is_spliced(it.plan, it.group, peeled_dimension(it), term)) return true;
    return false;
}

static bool has_run(Specimen it, bool is_joined, bool is_crossed) {
    const Route *routes = find_routes(it.plan, it.group, it.schedule);
    for (const Route *route = routes; route < routes + it.group->terms.count; route++)
        if (route->kind == ROUTE_RUN && (route->outer != NONE) == is_joined &&
            (route->inner != it.schedule->fastest) == is_crossed)
            return true;
    return false;
}

static bool splices_runs(Specimen it) { return has_run(it, false, false); }
static bool crosses_runs(Specimen it) { return has_run(it, false, true); }
static bool crosses_joined_rows(Specimen it) { return has_run(it, true, true); }

static bool spaces_rows(Specimen it) {
    for (int number = 0; peeled_dimension(it) && number < it.schedule->count; number++)
        if (find_spacing(it.plan, it.group, it.schedule).spacings[number] > 1) return true;
    return false;
}

static bool updates_through_shared_memory(Specimen it) {
    FOR_EACH (const Term, term, it.group->terms)
        if (overwrites_input(it.plan, term) && (is_parked(it) || loads_runs(it) || moves_tiles(it))) return true;
    return false;
}

/* ---- Rewrites ---- */

static bool sums_exponentials(Specimen it) { return has_reducer(it, REDUCE_EXP_SUM); }
static bool sums_cheap_exponentials(Specimen it) { return has_reducer(it, REDUCE_FAST_EXP2_SUM); }
static bool sums_squares(Specimen it) { return has_reducer(it, REDUCE_SPREAD); }
static bool is_split(Specimen it) { return it.group->shared_out && !group_has_scan(it.group); }
static bool splits_squares(Specimen it) { return is_split(it) && sums_squares(it); }
static bool splits_exponentials(Specimen it) {
    return is_split(it) && (sums_exponentials(it) || sums_cheap_exponentials(it));
}
static bool splits_positions(Specimen it) {
    return is_split(it) && (has_reducer(it, REDUCE_ARGMAX) || has_reducer(it, REDUCE_ARGMIN));
}
static bool is_invariant(Specimen it) { return it.plan->options.is_batch_invariant && reduced_dimensions(it); }
static bool shares_launch(Specimen it) { return shares_launches(it.plan); }

static bool reduces_rows_and_columns(Specimen it) {
    FOR_EACH (const Term, one, it.group->terms)
        FOR_EACH (const Term, other, it.group->terms)
            if (one->kind == TERM_REDUCE && other->kind == TERM_REDUCE && (one->reduced & other->axes) &&
                (other->reduced & one->axes))
                return true;
    return false;
}

/* A thread reduces a column in its registers, beside a reduction along the rows or none. */
static bool holds_column(Specimen it) {
    const Dimension *first = &it.schedule->dimensions[0];
    FOR_EACH (const Term, term, it.group->terms)
        if (term->kind == TERM_REDUCE && term->reduced == dimension_axes(first) && it.schedule->fastest > 0)
            return first->factors[LEVEL_UNROLL] == first->extent;
    return false;
}

/* The second group of a split, and its load of the first's partial results. */
typedef struct {
    const Group *group;
    const Term *load;
} Merger;

static Merger find_merger(Specimen it) {
    int buffer = NONE;
    FOR_EACH (const Term, term, it.group->terms)
        if (term->kind == TERM_STORE && is_partial(it.group, group_term(it.group, term->operands[0])))
            buffer = term->buffer;
    for (int number = 0; number < it.plan->groups.count; number++)
        FOR_EACH (const Term, term, it.plan->groups.items[number]->terms)
            if (term->kind == TERM_LOAD && term->buffer == buffer) return (Merger){it.plan->groups.items[number], term};
    return (Merger){0};
}

/* Only the part that the leftover rows make is not loaded. */
static bool has_leftover_rows(Specimen it) {
    Merger merger = find_merger(it);
    return merger.load && merger.load->operand_count;
}

/* How many partial results each part gives to one result. */
static int64_t partials_of_part(Specimen it) {
    Merger merger = find_merger(it);
    if (!merger.load) return 1;
    int64_t merged = domain_size(&merger.group->domain, merger.load->axes & group_reduced_axes(merger.group));
    return merged / (it.group->parts + has_leftover_rows(it));
}

/* A widened group's last axis counts the rows that one step of a shared axis passes. */
static int64_t count_ways(Specimen it) {
    int last = it.group->domain.count - 1;
    if (partials_of_part(it) == 1 || has_bit(group_reduced_axes(it.group), last)) return 1;
    int64_t ways = it.group->domain.extents[last];
    FOR_EACH (const Term, term, it.group->terms)
        FOR_EACH_BIT (axis, term->kind == TERM_LOAD ? term->axes & it.group->shared_out : 0)
            if (index_stride(term->index, axis) == ways * index_stride(term->index, last)) return ways;
    return 1;
}

static bool widens_rows(Specimen it) { return count_ways(it) > 1; }
static bool keeps_slivers(Specimen it) { return partials_of_part(it) > count_ways(it); }

/* ---- Gathers and scatters ---- */

static bool has_term(Specimen it, bool (*is_wanted)(Specimen, const Term *)) {
    FOR_EACH (const Term, term, it.group->terms)
        if (is_wanted(it, term)) return true;
    return false;
}

static bool is_gather(const Term *term) { return term->kind == TERM_LOAD && is_indirect(term); }
static bool is_reduced_gather(Specimen it, const Term *term) {
    return is_gather(term) && (term->axes & group_reduced_axes(it.group));
}
static bool is_scatter_in_place(Specimen it, const Term *term) {
    return is_scatter(term) && it.plan->buffers.items[term->buffer].overwrites_input;
}
static bool is_counted(Specimen it, const Term *term) {
    return it.schedule->is_tallied && can_tally(it.plan, term) && tally_counts(it.group, it.schedule, term);
}

static bool reduces_gathered(Specimen it) { return has_term(it, is_reduced_gather); }
static bool scatters_in_place(Specimen it) { return has_term(it, is_scatter_in_place); }
static bool tallies(Specimen it) { return has_route(it, ROUTE_TALLY, TERM_STORE); }
static bool tallies_counts(Specimen it) { return has_term(it, is_counted); }

/* ---- Scans ---- */

static bool scans(Specimen it) { return group_has_scan(it.group); }
static bool scans_across_warps(Specimen it) { return scans(it) && crosses_warps(it); }
static bool scans_in_turns(Specimen it) { return scans(it) && reduces_at(it, LEVEL_LOOP); }
static bool scans_columns(Specimen it) { return scans(it) && goes_down_columns(it); }
static bool scans_invariantly(Specimen it) { return scans(it) && it.plan->options.is_batch_invariant; }
static bool is_chained(Specimen it) { return scans(it) && it.group->shared_out; }
static bool chains_levels(Specimen it) { return is_chained(it) && chain_levels(it.group->parts) > 1; }

static bool chains_lines(Specimen it) {
    for (int number = 0; is_chained(it) && number < it.schedule->count - 1; number++)
        if (it.schedule->dimensions[number].extent > 1 && dimension_tile(&it.schedule->dimensions[number]) > 1)
            return true;
    return false;
}

static bool is_wide_link(Specimen it, const Term *term) {
    return it.group->shared_out && term->kind == TERM_SCAN && chain_words(term->type) > 1;
}
static bool chains_wide_totals(Specimen it) { return has_term(it, is_wide_link); }

/* ---- Sorts ---- */

static bool is_pick(Specimen it, const Term *term) {
    return is_sorting(term) && term->sorting.count < domain_size(&it.group->domain, term->reduced);
}

/* Only the candidates from a longer line need more bits for their ranks than for their places. */
static bool is_pick_from_chunks(Specimen it, const Term *term) {
    return is_pick(it, term) && term->sorting.rank_bits > bits_below(domain_size(&it.group->domain, term->reduced));
}

static bool has_long_keys(Specimen it, const Term *term) {
    return is_sorting(term) && sort_shape(it.schedule, it.group, term).words > 1;
}

static bool sorts_across_warps(Specimen it) { return group_has_sorting(it.group) && crosses_warps(it); }
static bool sorts_columns(Specimen it) { return group_has_sorting(it.group) && goes_down_columns(it); }
static bool sorts_long_keys(Specimen it) { return has_term(it, has_long_keys); }
static bool picks(Specimen it) { return has_term(it, is_pick); }
static bool picks_from_chunks(Specimen it) { return has_term(it, is_pick_from_chunks); }

static bool merges_runs(Specimen it) {
    FOR_EACH (const Term, term, it.group->terms)
        if (is_sorting(term) && term->sorting.is_bitonic) return true;
    return false;
}

/* clang-format off */
const Kind kind_table[] = {
    /* name                       is shown by                    planned varied */
    {"down columns",              goes_down_columns,             true,   true},
    {"across warps",              crosses_warps,                 true,   true},
    {"across a cluster",          crosses_blocks,                true,   true},
    {"columns across a cluster",  crosses_blocks_in_columns,     true,   true},
    {"packed",                    is_packed,                     false,  true},
    {"parked",                    is_parked,                     true,   true},
    {"parked in a cluster",       is_parked_in_cluster,          true,   true},
    {"streamed",                  is_streamed,                   true,   true},
    {"peeled rows",               peels_rows,                    true,   true},
    {"peeled and pointwise",      peels_points,                  true,   true},
    {"peeled and parked",         parks_peeled_rows,             true,   true},
    {"spliced",                   splices,                       true,   true},
    {"staged loads of rows",      loads_runs,                    true,   true},
    {"staged stores of rows",     stores_runs,                   true,   true},
    {"spliced runs",              splices_runs,                  true,   true},
    {"transposed runs",           crosses_runs,                  true,   false},
    {"transposed joined rows",    crosses_joined_rows,           true,   false},
    {"spaced rows",               spaces_rows,                   true,   false},
    {"transposed tiles",          moves_tiles,                   true,   true},
    {"in place, through shared",  updates_through_shared_memory, true,   true},
    {"prefetching",               prefetches,                    true,   true},
    {"resident blocks",           limits_registers,              false,  true},
    {"rows and columns",          reduces_rows_and_columns,      true,   true},
    {"columns in a thread",       holds_column,                  true,   false},
    {"online exponentials",       sums_exponentials,             true,   true},
    {"cheap online exponentials", sums_cheap_exponentials,       true,   false},
    {"online squares",            sums_squares,                  true,   true},
    {"split",                     is_split,                      true,   true},
    {"split exponentials",        splits_exponentials,           true,   false},
    {"split squares",             splits_squares,                true,   false},
    {"split positions",           splits_positions,              true,   false},
    {"kept slivers",              keeps_slivers,                 true,   false},
    {"widened rows",              widens_rows,                   true,   false},
    {"leftover rows",             has_leftover_rows,             true,   false},
    {"batch invariant",           is_invariant,                  true,   true},
    {"shared launch",             shares_launch,                 true,   false},
    {"gathered and reduced",      reduces_gathered,              true,   true},
    {"scattered in place",        scatters_in_place,             true,   true},
    {"tallied",                   tallies,                       true,   true},
    {"tallied counts",            tallies_counts,                true,   true},
    {"scans across warps",        scans_across_warps,            true,   true},
    {"scans in turns",            scans_in_turns,                true,   true},
    {"scans down columns",        scans_columns,                 true,   true},
    {"batch invariant scans",     scans_invariantly,             true,   false},
    {"chained",                   is_chained,                    true,   true},
    {"chains of several levels",  chains_levels,                 true,   false},
    {"chains of several lines",   chains_lines,                  true,   true},
    {"chains of 64 bits",         chains_wide_totals,            true,   true},
    {"sorts across warps",        sorts_across_warps,            true,   true},
    {"sorts down columns",        sorts_columns,                 true,   true},
    {"keys of two words",         sorts_long_keys,               true,   true},
    {"best few",                  picks,                         true,   true},
    {"best few of chunks",        picks_from_chunks,             true,   true},
    {"merged runs",               merges_runs,                   true,   true},
};
/* clang-format on */

const int kind_count = COUNT_OF(kind_table);
_Static_assert(COUNT_OF(kind_table) <= MOST_KINDS, "each kind needs a bit");

Kinds find_kinds(const Plan *plan) {
    Kinds found = 0;
    for (int number = 0; number < plan->groups.count; number++)
        for (int kind = 0; kind < kind_count; kind++)
            if (kind_table[kind].is_shown_by((Specimen){plan, plan->groups.items[number], &plan->schedules[number]}))
                found |= (Kinds)1 << kind;
    return found;
}

/* A random schedule starts from the tiler's dimensions, since those keep reduced axes apart from the others. */
#include "tests/random/schedules.h"

#include <assert.h>

#include "ir/schedule/route.h"
#include "ir/schedule/update.h"

/* Now and then the axes come in another order, or are cut into two dimensions. */
static void add_axes(Dice *dice, Schedule *schedule, const Domain *domain, const Dimension *old, bool may_cut) {
    int order[MAX_AXES] = {0};
    bool shuffles = chance(dice, 25);
    roll_permutation(dice, order, old->axis_count);
    int cut = may_cut && old->axis_count > 1 && chance(dice, 50) ? 1 + roll(dice, old->axis_count - 1) : NONE;
    Dimension *dimension = schedule_add_dimension(schedule);
    for (int i = 0; i < old->axis_count; i++) {
        if (i == cut) dimension = schedule_add_dimension(schedule);
        dimension_add_axis(dimension, domain, old->axes[shuffles ? order[i] : i]);
    }
}

/* Overshooting is rare, because idle threads take the simulator as long as busy ones. */
static bool offer(Dice *dice, Dimension *dimension, Level level, int64_t factor) {
    bool takes = 2 * dimension_remaining(dimension) > factor || chance(dice, 10);
    if (takes) dimension->factors[level] *= factor;
    return takes;
}

/* Some schedules favour the last dimension, since a row needs many threads to be peeled and spliced. */
typedef struct {
    Dice *dice;
    Schedule *schedule;
    int percent_last;
} Dealer;

static Dimension *some_dimension(Dealer dealer) {
    int count = dealer.schedule->count;
    return &dealer.schedule
                ->dimensions[chance(dealer.dice, dealer.percent_last) ? count - 1 : roll(dealer.dice, count)];
}

static void deal_factors(Dealer dealer) {
    static const int64_t widths[] = {2, 2, 3, 4, 4, 4, 8, 8, 16}, counts[] = {2, 2, 2, 3, 4, 5};
    static const Level levels[] = {LEVEL_GRID, LEVEL_LOOP, LEVEL_UNROLL, LEVEL_UNROLL,
                                   LEVEL_WARP, LEVEL_WARP, LEVEL_WARP};
    Dice *dice = dealer.dice;
    for (int left = roll(dice, 4); left > 0; left--) {
        Dimension *dimension = some_dimension(dealer);
        if (dimension->factors[LEVEL_VECTOR] == 1) offer(dice, dimension, LEVEL_VECTOR, ONE_OF(dice, widths));
    }
    while (schedule_factor(dealer.schedule, ALL_DIMENSIONS, LEVEL_LANE) < WARP_SIZE)
        offer(dice, some_dimension(dealer), LEVEL_LANE, 2);
    for (int left = roll(dice, 5); left > 0; left--) {
        Dimension *dimension = some_dimension(dealer);
        Level level = ONE_OF(dice, levels);
        offer(dice, dimension, level, ONE_OF(dice, counts));
    }
}

/* A cluster of any dimension is valid, but only one of a reduced dimension does any work. Every GPU that has clusters
 * can place these. */
static void deal_cluster(Dealer dealer, const Group *group, int largest) {
    static const int64_t sizes[] = {2, 2, 2, 3, 4, 4, 5, 6, 8};
    Mask reduced = schedule_dimensions_of(dealer.schedule, group_reduced_axes(group));
    Dimension *dimension = some_dimension(dealer);
    int64_t size = ONE_OF(dealer.dice, sizes);
    if (reduced && !(dimension_axes(dimension) & group_reduced_axes(group)) && chance(dealer.dice, 70))
        dimension = &dealer.schedule->dimensions[lowest_bit(reduced)];
    if (chance(dealer.dice, reduced ? 70 : 10)) offer(dealer.dice, dimension, LEVEL_CLUSTER, smaller(size, largest));
}

/* Fusion has fixed the parts of a split group. */
static void cover_dimensions(Schedule *schedule, const Group *group) {
    for (Dimension *it = schedule->dimensions; it < schedule->dimensions + schedule->count; it++) {
        if (dimension_axes(it) & group_reduced_axes(group))
            it->factors[LEVEL_GRID] = dimension_axes(it) & group->shared_out ? group->parts : 1;
        dimension_cover_rest(it, dimension_axes(it) & group_reduced_axes(group));
    }
}

/* A staged tile and a chained scan can have no loop, so their threads hold what a loop would visit. */
static void unroll_loops(Schedule *schedule) {
    for (Dimension *it = schedule->dimensions; it < schedule->dimensions + schedule->count; it++) {
        it->factors[LEVEL_UNROLL] *= it->factors[LEVEL_LOOP];
        it->factors[LEVEL_LOOP] = 1;
    }
}

/* What the tiler staged or parked is the likeliest to allow it. */
static void deal_marks(Dealer dealer, const Schedule *old) {
    Dice *dice = dealer.dice;
    Schedule *schedule = dealer.schedule;
    static const Wait waits[] = {WAIT_COMPUTED, WAIT_COMPUTED, WAIT_PACKED, WAIT_PARKED, WAIT_PARKED};
    schedule->fastest = (int)(some_dimension(dealer) - schedule->dimensions);
    schedule->wait = old->wait == WAIT_PARKED && chance(dice, 60) ? WAIT_PARKED : ONE_OF(dice, waits);
    schedule->is_staged = chance(dice, old->is_staged ? 75 : 15);
    if (schedule->is_staged) unroll_loops(schedule);
    if (!schedule->is_staged && chance(dice, 65)) some_dimension(dealer)->is_peeled = true;
    if (chance(dice, 25)) schedule->prefetch = 1 + roll(dice, 3);
    if (chance(dice, 10)) schedule->resident = 1 + roll(dice, 4);
}

static bool has_tally(const Plan *plan, const Group *group) {
    FOR_EACH (const Term, term, group->terms)
        if (can_tally(plan, term)) return true;
    return false;
}

/* It may well be invalid. */
static Schedule vary_schedule(const Plan *plan, Dice *dice, const Group *group, const Schedule *old) {
    Schedule varied = {0};
    for (int number = 0; number < old->count; number++)
        add_axes(dice, &varied, &group->domain, &old->dimensions[number],
                 varied.count + old->count - number < MAX_DIMENSIONS);
    assert(varied.count > 0);
    Dealer dealer = {dice, &varied, chance(dice, old->dimensions[old->fastest].is_peeled ? 70 : 20) ? 95 : 35};
    deal_factors(dealer);
    if (!group_has_scan(group) && !group_has_sorting(group)) deal_cluster(dealer, group, plan->target.largest_cluster);
    cover_dimensions(&varied, group);
    if (group_has_scan(group) && group->shared_out) unroll_loops(&varied);
    deal_marks(dealer, old);
    varied.is_tallied = has_tally(plan, group) && chance(dice, 65);
    return varied;
}

static Schedule valid_schedule(const Plan *plan, Dice *dice, int number) {
    enum { MOST_TRIES = 64 };
    const Group *group = plan->groups.items[number];
    for (int attempt = 0; attempt < MOST_TRIES; attempt++) {
        Schedule varied = vary_schedule(plan, dice, group, &plan->schedules[number]);
        if (!schedule_fault(plan, group, &varied) && updates_safely(plan, group, &varied)) return varied;
    }
    return plan->schedules[number];
}

const char *random_schedules(const Plan *plan, Dice *dice) {
    Text text = {.arena = plan->arena};
    for (int number = 0; number < plan->groups.count; number++) {
        Schedule schedule = valid_schedule(plan, dice, number);
        if (number) text_print(&text, "; ");
        schedule_print(&text, &schedule);
    }
    return text_string(&text);
}

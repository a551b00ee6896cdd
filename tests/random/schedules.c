/* A random schedule starts from the tiler's dimensions, since those keep reduced axes apart from the others. */
#include "tests/random/schedules.h"

#include <assert.h>
#include <check.h>
#include <stdlib.h>

#include "ir/schedule/schedule.h"

/* From "group 0 over (a0: 7, a1: 999) {". */
static Domain read_domain(const char *group) {
    Domain domain = {0};
    for (const char *at = group; *at != ')'; at++)
        if (*at == ':') domain.extents[domain.count++] = strtoll(at + 1, NULL, 10);
    return domain;
}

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

static Dimension *some_dimension(Dice *dice, Schedule *schedule) {
    return &schedule->dimensions[chance(dice, 40) ? schedule->count - 1 : roll(dice, schedule->count)];
}

static void deal_factors(Dice *dice, Schedule *schedule) {
    static const int64_t widths[] = {2, 2, 3, 4, 4, 8, 8, 16}, counts[] = {2, 2, 2, 3, 4, 5};
    static const Level levels[] = {LEVEL_GRID,   LEVEL_LOOP, LEVEL_LOOP, LEVEL_UNROLL,
                                   LEVEL_UNROLL, LEVEL_WARP, LEVEL_WARP};
    for (int left = roll(dice, 3); left > 0; left--) {
        Dimension *dimension = some_dimension(dice, schedule);
        if (dimension->factors[LEVEL_VECTOR] == 1) offer(dice, dimension, LEVEL_VECTOR, ONE_OF(dice, widths));
    }
    while (schedule_factor(schedule, ALL_DIMENSIONS, LEVEL_LANE) < WARP_SIZE)
        offer(dice, some_dimension(dice, schedule), LEVEL_LANE, 2);
    for (int left = roll(dice, 5); left > 0; left--) {
        Dimension *dimension = some_dimension(dice, schedule);
        Level level = ONE_OF(dice, levels);
        offer(dice, dimension, level, ONE_OF(dice, counts));
    }
}

const char *vary_schedule(Arena *arena, Dice *dice, const char *group, const char *schedule) {
    Group outline = {.domain = read_domain(group)};
    Schedule old, varied = {0};
    Diagnostic diagnostic;
    ck_assert_int_eq(schedule_parse(&schedule, &outline, &old, &diagnostic), TKC_OK);
    for (int number = 0; number < old.count; number++)
        add_axes(dice, &varied, &outline.domain, &old.dimensions[number],
                 varied.count + old.count - number < MAX_DIMENSIONS);
    assert(varied.count > 0);
    deal_factors(dice, &varied);
    varied.fastest = (int)(some_dimension(dice, &varied) - varied.dimensions);
    varied.wait = chance(dice, 30) ? WAIT_PACKED : WAIT_COMPUTED;
    varied.dimensions[varied.count - 1].is_peeled = chance(dice, 75);
    Text text = {.arena = arena};
    schedule_print(&text, &varied);
    return text_string(&text);
}

/* Weighing: whether a group runs best whole or split, and how long it then takes. */
#include <math.h>

#include "passes/fuse/fuse.h"

#define CHAIN_SLOWDOWN 1.1 /* A block waits for those before it. */

typedef struct {
    const char *fault;
    double seconds;
    Split *split; /* Or NULL. */
    int64_t parts;
    Group *chained; /* Or NULL. */
} Form;

static int64_t longest_fold(const Group *group, const Schedule *schedule) {
    return schedule_factor(schedule, schedule_dimensions_of(schedule, group_reduced_axes(group)), LEVEL_LOOP);
}

/* The second kernel is small, and mostly waits. */
static double merging_seconds(const Plan *plan, const Split *split, int64_t parts) {
    double bytes = bytes_of_part(split) * (double)parts;
    return LAUNCH_SECONDS + 2 * LATENCY_SECONDS + 2 * bytes / plan->target.bytes_per_second;
}

/* Carrying out a split adds stores and leaders. Where reductions differ, the tiler may then choose another kind of
 * schedule, which the parts do not suit, or find none. */
static Form rehearse(const Plan *plan, const Group *group, Cut cut, Form form) {
    Plan trial = *plan;
    Split *split = plan_split(group, cut);
    const Group *second = finish_split(&trial, split, form.parts), *first = first_of_split(split);
    Schedule schedule;
    form.fault = choose_schedule(&trial, second, &schedule);
    if (!form.fault) form.fault = choose_schedule(&trial, first, &schedule);
    if (!form.fault) form.seconds = fmax(form.seconds, estimate_seconds(&trial, first, &schedule));
    return form;
}

static Form weigh_cut(const Plan *plan, const Group *group, Cut cut) {
    Form form = {"it cannot be split", .split = plan_split(group, cut)};
    if (!form.split) return form;
    const Group *first = first_of_split(form.split);
    Schedule schedule;
    if (choose_schedule(plan, first, &schedule)) return form;
    form.parts = schedule_factor(&schedule, schedule_dimensions_of(&schedule, first->shared_out), LEVEL_GRID);
    if (form.parts == 1 && !cut.kept && cut.ways == 1) return form;
    form.fault = NULL;
    form.seconds = estimate_seconds(plan, first, &schedule) + merging_seconds(plan, form.split, form.parts);
    return group_reduces_alike(group) ? form : rehearse(plan, group, cut, form);
}

static Form weigh_chain(const Plan *plan, const Group *group) {
    Form form = {"it cannot be chained", .chained = plan_chain(group)};
    Schedule schedule;
    if (!form.chained || plan->options.is_batch_invariant || choose_schedule(plan, form.chained, &schedule))
        return form;
    if (schedule.dimensions[schedule.count - 1].factors[LEVEL_GRID] == 1) return form;
    form.fault = NULL;
    form.seconds = CHAIN_SLOWDOWN * estimate_seconds(plan, form.chained, &schedule) + LAUNCH_SECONDS;
    return form;
}

static Form choose_form(const Plan *plan, const Group *group) {
    Schedule schedule;
    Form best = {.fault = choose_schedule(plan, group, &schedule)};
    if (!best.fault) best.seconds = estimate_seconds(plan, group, &schedule);
    if (!group_reduced_axes(group) || group_has_sorting(group)) return best;
    bool must_split = best.fault || longest_fold(group, &schedule) > LONGEST_LOOP;
    if (!must_split && best.seconds < 2 * LAUNCH_SECONDS + least_seconds(plan, group)) return best;
    if (group_has_scan(group)) {
        Form form = weigh_chain(plan, group);
        return !form.fault && (must_split || form.seconds < best.seconds) ? form : best;
    }
    Cut cuts[MOST_CUTS];
    for (int i = suggest_cuts(plan, group, cuts) - 1; i >= 0; i--) {
        Form form = weigh_cut(plan, group, cuts[i]);
        if (!form.fault && (form.seconds < best.seconds || (must_split && !best.split))) best = form;
    }
    return best;
}

const char *weigh_group(const Plan *plan, const Group *group, double *seconds) {
    Form form = choose_form(plan, group);
    *seconds = form.seconds;
    return form.fault;
}

static const Group *stand_in(const Map *places, Group *const *groups, const Group *old, bool wants_last) {
    int place = map_find(places, (const void *)&old, sizeof(const Group *));
    return place == NONE ? old : groups[place + wants_last];
}

static void add_pair(Plan *plan, Form form) {
    Group *pair[2];
    if (form.split) {
        pair[0] = first_of_split(form.split);
        pair[1] = finish_split(plan, form.split, form.parts);
    } else {
        Schedule schedule;
        choose_schedule(plan, form.chained, &schedule);
        finish_chain(plan, form.chained, &schedule, pair);
    }
    for (int i = 0; i < 2; i++) PUSH(plan->arena, &plan->groups, pair[i]);
    PUSH(plan->arena, &plan->refusals, (Refusal){pair[0], pair[1], form.split ? REASON_PARTS : REASON_CHAIN});
}

void split_groups(Plan *plan) {
    int count = plan->groups.count;
    Group **whole = arena_copy(plan->arena, (const void *)plan->groups.items, (size_t)count * sizeof *whole);
    Map places = {.arena = plan->arena};
    plan->groups.count = 0;
    for (int number = 0; number < count; number++) {
        Form form = group_reduced_axes(whole[number]) ? choose_form(plan, whole[number]) : (Form){0};
        if (!form.split && !form.chained) {
            PUSH(plan->arena, &plan->groups, whole[number]);
            continue;
        }
        *map_slot(&places, (const void *)&whole[number], sizeof *whole) = plan->groups.count;
        add_pair(plan, form);
    }
    FOR_EACH (Refusal, refusal, plan->refusals) {
        refusal->first = stand_in(&places, plan->groups.items, refusal->first, true);
        refusal->second = stand_in(&places, plan->groups.items, refusal->second, false);
    }
}

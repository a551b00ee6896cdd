/* Bundling: decide which small independent groups share a launch.
 * Needs one kernel for each group. Leaves the bundles in launch order, and one block size for the groups of each.
 *
 * A small group waits until only small ones are ready to run, and those are then packed into as few launches as will
 * compile quickly. The groups keep their numbers, which are how schedules name them. */
#include <math.h>
#include <stdlib.h>

#include "passes/launch/launch.h"
#include "passes/passes.h"
#include "passes/tile/tile.h"

#define SMALL_SECONDS 10e-6   /* Up to here, the launch is a fifth of a kernel's time or more. */
#define WIDENING_SECONDS 1e-6 /* What a larger block may cost a group: half of the launch that it saves. */

enum {
    MOST_INSTRUCTIONS = 4096,
    MOST_ARGUMENTS = 512, /* A launch copies them all, and these are at most 4 KiB. */
    MOST_GROUPS = 64,

    /* Every block gets the shared memory of all the groups and the registers of the greediest, so these keep one group
     * from crowding another's blocks off the GPU. */
    MOST_SHARED_BYTES = MAX_SHARED_BYTES / 3,
    MOST_SLOTS = 64,

    OPEN_BUNDLES = 4, /* How many of the latest each group is offered to, which keeps the offers linear. */
};

/* What some groups add up to. Shared memory grows with the block. */
typedef struct {
    int threads, instructions, arguments;
    int64_t shared_bytes_of_a_warp;
} Weight;

typedef struct {
    Plan *plan;
    bool *is_small;
    double *seconds; /* For each small group, under its own schedule. */
    Weight *weights; /* For each bundle. */
} Bundler;

/* ---- What may share a launch ---- */

static Weight weigh(const Kernel *kernel) {
    return (Weight){kernel->threads, kernel->instructions.count, kernel->arguments.count + 1,
                    ceiling_divide(kernel_static_bytes(kernel), kernel->threads / WARP_SIZE)};
}

static Weight add_weights(Weight a, Weight b) {
    return (Weight){a.threads / (int)common_divisor(a.threads, b.threads) * b.threads, a.instructions + b.instructions,
                    a.arguments + b.arguments, a.shared_bytes_of_a_warp + b.shared_bytes_of_a_warp};
}

static bool is_modest(Weight weight) {
    return weight.threads <= MAX_THREADS && weight.instructions <= MOST_INSTRUCTIONS &&
           weight.arguments <= MOST_ARGUMENTS &&
           weight.shared_bytes_of_a_warp * (weight.threads / WARP_SIZE) <= MOST_SHARED_BYTES;
}

static void find_small_groups(Bundler *bundler) {
    const Plan *plan = bundler->plan;
    for (int number = 0; number < plan->groups.count; number++) {
        const Kernel *kernel = &plan->kernels.items[number];
        const Schedule *schedule = &plan->schedules[number];
        if (cluster_size(kernel) > 1 || kernel_dynamic_bytes(kernel) || !is_modest(weigh(kernel))) continue;
        if (schedule_slots(schedule, ALL_DIMENSIONS) > MOST_SLOTS) continue;
        bundler->seconds[number] = estimate_seconds(plan, plan->groups.items[number], schedule);
        bundler->is_small[number] = bundler->seconds[number] <= SMALL_SECONDS;
    }
}

/* A widened group must still be small, or its schedule would not give the same launches when it is read back. */
static bool runs_with(const Bundler *bundler, int number, int threads) {
    const Plan *plan = bundler->plan;
    if (plan->kernels.items[number].threads == threads) return true;
    const Group *group = plan->groups.items[number];
    Schedule schedule = plan->schedules[number];
    if (plan->options.schedule || !widen_schedule(plan, group, &schedule, threads)) return false;
    return estimate_seconds(plan, group, &schedule) <= fmin(bundler->seconds[number] + WIDENING_SECONDS, SMALL_SECONDS);
}

/* ---- Packing ---- */

static bool try_joining(Bundler *bundler, int launch, int number) {
    Plan *plan = bundler->plan;
    Bundle *bundle = &plan->bundles.items[launch];
    Weight weight = add_weights(bundler->weights[launch], weigh(&plan->kernels.items[number]));
    if (bundle->count == MOST_GROUPS || !is_modest(weight) || !runs_with(bundler, number, weight.threads)) return false;
    if (weight.threads != bundler->weights[launch].threads)
        FOR_EACH (const int, member, *bundle)
            if (!runs_with(bundler, *member, weight.threads)) return false;
    bundler->weights[launch] = weight;
    PUSH(plan->arena, bundle, number);
    return true;
}

static int launch_alone(Plan *plan, int number) {
    return PUSH(plan->arena, &plan->bundles, (Bundle){arena_copy(plan->arena, &number, sizeof number), 1, 1});
}

static void launch_all_alone(Plan *plan) {
    plan->bundles.count = 0;
    for (int number = 0; number < plan->groups.count; number++) launch_alone(plan, number);
}

/* The groups of the bundles from `first_open` on are all independent of this one. */
static void place_group(Bundler *bundler, int number, int first_open) {
    Plan *plan = bundler->plan;
    for (int launch = (int)larger(first_open, plan->bundles.count - OPEN_BUNDLES); launch < plan->bundles.count;
         launch++)
        if (try_joining(bundler, launch, number)) return;
    bundler->weights[launch_alone(plan, number)] = weigh(&plan->kernels.items[number]);
}

/* Each wave has a step for its large groups and then one for its small ones. */
typedef struct {
    int step, group;
} Turn;

static int compare_turns(const void *left, const void *right) {
    const Turn *a = left;
    const Turn *b = right;
    return a->step != b->step ? a->step - b->step : a->group - b->group;
}

static void pack_groups(Bundler *bundler) {
    Plan *plan = bundler->plan;
    int count = plan->groups.count;
    const int *waves = find_waves(plan, bundler->is_small);
    Turn *turns = NEW(plan->arena, Turn, count);
    for (int number = 0; number < count; number++)
        turns[number] = (Turn){2 * waves[number] + bundler->is_small[number], number};
    qsort(turns, (size_t)count, sizeof *turns, compare_turns);
    int first_open = 0;
    for (int i = 0; i < count; i++) {
        bool continues = i > 0 && turns[i].step == turns[i - 1].step && bundler->is_small[turns[i].group];
        if (!continues) first_open = plan->bundles.count;
        place_group(bundler, turns[i].group, first_open);
    }
}

static void widen_groups(Plan *plan, const Bundle *bundle, int threads) {
    FOR_EACH (const int, number, *bundle) {
        if (plan->kernels.items[*number].threads == threads) continue;
        widen_schedule(plan, plan->groups.items[*number], &plan->schedules[*number], threads);
        plan->kernels.items[*number] = lower_group(plan, *number);
    }
}

/* ---- The pass ---- */

static bool is_one_chain(const Plan *plan) {
    int last = plan->groups.count - 1;
    return last < 1 || find_waves(plan, NULL)[last] == last;
}

static void share_launches(Plan *plan) {
    int count = plan->groups.count;
    Bundler bundler = {plan, NEW(plan->arena, bool, count), NEW(plan->arena, double, count),
                       NEW(plan->arena, Weight, count)};
    find_small_groups(&bundler);
    pack_groups(&bundler);
    for (int launch = 0; launch < plan->bundles.count; launch++)
        widen_groups(plan, &plan->bundles.items[launch], bundler.weights[launch].threads);
}

/* Fusion's order keeps a reader near its writer, so it stands unless the new one saves a launch. */
Status bundle_groups(Plan *plan, Diagnostic *diagnostic) {
    (void)diagnostic;
    if (!plan->options.no_fuse && !is_one_chain(plan)) share_launches(plan);
    if (!shares_launches(plan)) launch_all_alone(plan);
    return TKC_OK;
}

bool shares_launches(const Plan *plan) { return plan->bundles.count > 0 && plan->bundles.count < plan->groups.count; }

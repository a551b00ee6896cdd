/* Why the work is in several kernels. Fusion records the merges that it refused; the rest are read off the plan. */
#include <stdlib.h>

#include "explain/words/words.h"

/* clang-format off */
static const struct {
    const char *name, *reason, *lesson;
} kinds[] = {
    [BOUNDARY_REFUSED] = {"refused", NULL,
        "No schedule for one kernel that does the work of both can keep to that rule."},
    [BOUNDARY_SPLIT] = {"split", REASON_PARTS,
        "Blocks share the reduction, because it would take too long in the few that could each finish a result alone, "
        "or because each holds a piece of its data for another. A block cannot wait for all the others, except by the end "
        "of the kernel."},
    [BOUNDARY_SCAN] = {"scan", REASON_CHAIN,
        "Many blocks share each line of the scan. Each posts its total and waits for those of the blocks before it, "
        "where a zero means \"not yet\", so all must be zero before any block starts."},
    [BOUNDARY_SORT] = {"sort", "they are steps of a long sort",
        "A block sorts only what fits in its shared memory. A longer line is taken in pieces, and each step needs what "
        "other blocks made of the step before."},
    [BOUNDARY_SCATTER] = {"scatter", "a scatter may write any element",
        "The data decides which elements a scatter writes, so no thread knows whether another has its element. Whatever "
        "else reads or writes that tensor must be wholly before it or wholly after."},
    [BOUNDARY_IN_PLACE] = {"in_place", "the second copies a result over the input that it replaces",
        "Written directly, the result could replace an element that another thread has still to read. So it is made "
        "elsewhere, and copied once all the readers are done."},
    [BOUNDARY_NO_FUSE] = {"no_fuse", "fusion is turned off",
        "With --no-fuse each operation is a kernel, as in an eager framework."},
    [BOUNDARY_UNRELATED] = {"unrelated", "neither needs the other's results",
        "Joining them would save only a launch. Small groups do share one, if their blocks can be of one size and need "
        "no cluster and little shared memory."},
};

/* What fusion's reasons mean. */
static const struct {
    const char *reason, *lesson;
} lessons[] = {
    {REASON_TOO_LONG,
        "The time to compile grows faster than a kernel's length, so fusion stops at a few thousand operations, or a few "
        "dozen reductions."},
    {REASON_DETOUR,
        "A third kernel needs the first and is needed by the second. If these two were one, it could run neither before "
        "nor after."},
    {REASON_SLOWER,
        "One kernel could do both, but the cost model expects it to lose more than the trip through memory costs: by "
        "repeating arithmetic in many threads, leaving multiprocessors idle, or reading memory in a worse order."},
    {REASON_OWN_AXES,
        "A kernel's threads cover one set of axes. Neither's axes fit inside the other's, so one kernel would repeat "
        "each one's work all along the other's axis."},
    {REASON_OTHER_THREADS,
        "A value stays in a register only if the thread that makes it is the one that needs it. Here it is needed in "
        "other places, which may belong to other blocks, and only the end of a kernel waits for every block."},
    {REASON_LONG_ROWS,
        "To reduce both ways in one pass, a block keeps a running result for every column while it goes down the rows. "
        "These rows are too long for its registers."},
    {REASON_CROSSED,
        "One needs a block to hold whole lines along one axis, and the other along another. No tile does both."},
    {REASON_MANY_SETS,
        "Each set of axes that is reduced needs threads of its own, and a schedule has room for only a few."},
    {REASON_TWO_ORDERS,
        "With --batch-invariant the order of each reduction follows from its length alone, and one kernel could not "
        "keep to that order for both."},
    {REASON_MUST_SPLIT,
        "With --batch-invariant a reduction of this length always takes two kernels, and what needs its result cannot "
        "be in the first."},
};
/* clang-format on */

const char *boundary_kind_name(BoundaryKind kind) { return kinds[kind].name; }

static const char *lesson_of(const Boundary *boundary) {
    for (int i = 0; i < COUNT_OF(lessons) && boundary->kind == BOUNDARY_REFUSED; i++)
        if (boundary->reason == lessons[i].reason) return lessons[i].lesson;
    return kinds[boundary->kind].lesson;
}

/* ---- What two groups have in common ---- */

enum { LOADS = 1, STORES = 2, SCATTERS = 4 };

typedef struct {
    const Plan *plan;
    const Temporary *temporaries;
    const int *launches;
    Numbers *touched; /* For each group, the buffers that it accesses. */
    Map uses;         /* From a group and a buffer, to how. */
    Map pairs;        /* Of groups that have a boundary. */
    Boundaries boundaries;
} Finder;

static int use_of(const Finder *finder, int group, int buffer) {
    return (int)larger(map_find(&finder->uses, (int[]){group, buffer}, 2 * sizeof(int)), 0);
}

static void record_uses(Finder *finder, int number) {
    FOR_EACH (const Term, term, finder->plan->groups.items[number]->terms) {
        if (!is_access(term)) continue;
        int *use = map_slot(&finder->uses, (int[]){number, term->buffer}, 2 * sizeof(int));
        if (*use == NONE) PUSH(finder->plan->arena, &finder->touched[number], term->buffer);
        *use = (int)larger(*use, 0) | (term->kind == TERM_LOAD ? LOADS : is_scatter(term) ? STORES | SCATTERS : STORES);
    }
}

static BoundaryKind kind_of_passing(const Finder *finder, const Boundary *boundary, int buffer) {
    static const BoundaryKind by_holding[] = {[HOLDS_VALUE] = BOUNDARY_REFUSED,
                                              [HOLDS_PARTS] = BOUNDARY_SPLIT,
                                              [HOLDS_CHAIN] = BOUNDARY_SCAN,
                                              [HOLDS_SORT_STEP] = BOUNDARY_SORT,
                                              [HOLDS_UPDATE] = BOUNDARY_IN_PLACE};
    if ((use_of(finder, boundary->groups[0], buffer) | use_of(finder, boundary->groups[1], buffer)) & SCATTERS &&
        finder->temporaries[buffer].holding != HOLDS_UPDATE)
        return BOUNDARY_SCATTER;
    return by_holding[finder->temporaries[buffer].holding];
}

/* A sort's last step holds its result, whose readers stay apart for reasons of their own. */
static bool takes_part_in_sort(const Finder *finder, int number) {
    FOR_EACH (const int, buffer, finder->touched[number])
        if (finder->temporaries[*buffer].holding == HOLDS_SORT_STEP && use_of(finder, number, *buffer) & STORES)
            return true;
    return group_has_sorting(finder->plan->groups.items[number]);
}

static void find_passed(const Finder *finder, Boundary *boundary) {
    FOR_EACH (const int, buffer, finder->touched[boundary->groups[1]]) {
        if (!(use_of(finder, boundary->groups[0], *buffer) & STORES)) continue;
        PUSH(finder->plan->arena, &boundary->passed, *buffer);
        BoundaryKind kind = kind_of_passing(finder, boundary, *buffer);
        if (kind == BOUNDARY_SORT && !takes_part_in_sort(finder, boundary->groups[1])) continue;
        if (kind != BOUNDARY_REFUSED) boundary->kind = kind;
    }
    if (boundary->reason == REASON_SCATTER) boundary->kind = BOUNDARY_SCATTER;
}

static const char *describe_passed(const Finder *finder, const Boundary *boundary) {
    Arena *arena = finder->plan->arena;
    List names = empty_list(arena);
    FOR_EACH (const int, number, boundary->passed) {
        const Buffer *buffer = &finder->plan->buffers.items[*number];
        const char *size = bytes_text(arena, shape_size(buffer->shape) * type_size(buffer->type));
        list_add(&names, arena_format(arena, "%s (%s)", buffer->name, size));
    }
    return arena_format(arena, "%s %s from the first to the second through memory.", list_text(&names),
                        agreeing(&names, "passes", "pass"));
}

/* Gives NULL if they have nothing in common. */
static const char *describe_common(const Finder *finder, const Boundary *boundary) {
    if (boundary->passed.count) return describe_passed(finder, boundary);
    const Plan *plan = finder->plan;
    List names = empty_list(plan->arena);
    FOR_EACH (const int, buffer, finder->touched[boundary->groups[1]])
        if (use_of(finder, boundary->groups[0], *buffer) & use_of(finder, boundary->groups[1], *buffer) & LOADS)
            list_add(&names, plan->buffers.items[*buffer].name);
    if (!names.phrases.count) return NULL;
    return arena_format(plan->arena, "Each reads %s for itself.", list_text(&names));
}

/* ---- Finding them ---- */

/* With no reason, there is a boundary only if its kind gives one. */
static void add_boundary(Finder *finder, int first, int second, BoundaryKind kind, const char *reason) {
    int pair[] = {(int)smaller(first, second), (int)larger(first, second)};
    int *number = map_slot(&finder->pairs, pair, sizeof pair);
    if (*number != NONE) return;
    Arena *arena = finder->plan->arena;
    Boundary it = {{first, second}, {finder->launches[first], finder->launches[second]}, kind, .reason = reason};
    find_passed(finder, &it);
    if (!it.reason || (it.kind != BOUNDARY_REFUSED && it.passed.count)) it.reason = kinds[it.kind].reason;
    if (!it.reason) return;
    const char *common = describe_common(finder, &it);
    if (common) PUSH(arena, &it.words, common);
    PUSH(arena, &it.words, lesson_of(&it));
    *number = PUSH(arena, &finder->boundaries, it);
}

static int *number_slot(Map *numbers, const Group *group) {
    uintptr_t address = (uintptr_t)group;
    return map_slot(numbers, &address, sizeof address);
}

static void add_refusals(Finder *finder) {
    const Plan *plan = finder->plan;
    Map numbers = {.arena = plan->arena};
    for (int number = 0; number < plan->groups.count; number++)
        *number_slot(&numbers, plan->groups.items[number]) = number;
    FOR_EACH (const Refusal, refusal, plan->refusals)
        add_boundary(finder, *number_slot(&numbers, refusal->first), *number_slot(&numbers, refusal->second),
                     BOUNDARY_REFUSED, refusal->reason);
}

/* Those that merging never saw. Of a group that was then split, one half answers for both. */
static void add_dependences(Finder *finder) {
    const Plan *plan = finder->plan;
    int *writers = NEW(plan->arena, int, plan->buffers.count);
    for (int buffer = 0; buffer < plan->buffers.count; buffer++) writers[buffer] = NONE;
    BoundaryKind kind = plan->options.no_fuse ? BOUNDARY_NO_FUSE : BOUNDARY_REFUSED;
    for (int number = 0; number < plan->groups.count; number++) {
        FOR_EACH (const int, buffer, finder->touched[number]) {
            if (writers[*buffer] != NONE) add_boundary(finder, writers[*buffer], number, kind, NULL);
            if (use_of(finder, number, *buffer) & STORES) writers[*buffer] = number;
        }
    }
}

/* So that every kernel but the first has a reason to stand apart from some earlier one. */
static void add_strangers(Finder *finder) {
    const Plan *plan = finder->plan;
    bool *has_reason = NEW(plan->arena, bool, plan->kernels.count);
    FOR_EACH (const Boundary, it, finder->boundaries)
        if (it->kernels[0] != it->kernels[1]) has_reason[larger(it->kernels[0], it->kernels[1])] = true;
    for (int kernel = 1; kernel < plan->kernels.count; kernel++)
        if (!has_reason[kernel])
            add_boundary(finder, plan->bundles.items[kernel - 1].items[0], plan->bundles.items[kernel].items[0],
                         plan->options.no_fuse ? BOUNDARY_NO_FUSE : BOUNDARY_UNRELATED, NULL);
}

static int compare_boundaries(const void *left, const void *right) {
    const Boundary *a = left, *b = right;
    for (int side = 1; side >= 0; side--)
        if (a->kernels[side] != b->kernels[side]) return a->kernels[side] - b->kernels[side];
    return a->groups[1] != b->groups[1] ? a->groups[1] - b->groups[1] : a->groups[0] - b->groups[0];
}

Boundaries find_boundaries(const Plan *plan, const Temporary *temporaries) {
    Arena *arena = plan->arena;
    Finder finder = {plan,
                     temporaries,
                     plan_launch_numbers(plan),
                     NEW(arena, Numbers, plan->groups.count),
                     .uses.arena = arena,
                     .pairs.arena = arena};
    for (int number = 0; number < plan->groups.count; number++) record_uses(&finder, number);
    add_refusals(&finder);
    add_dependences(&finder);
    add_strangers(&finder);
    Boundaries all = finder.boundaries;
    if (all.count) qsort(all.items, (size_t)all.count, sizeof *all.items, compare_boundaries);
    return all;
}

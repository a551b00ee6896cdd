/* Merging: join neighbouring groups, those that save the most bytes first.
 * Neighbours are a producer and its consumer, or siblings that read one buffer. A merge stands if it makes no cycle,
 * the tiler can run it, and the estimate says that it is no slower. */
#include <stdlib.h>

#include "ir/schedule/update.h"
#include "passes/fuse/fuse.h"

enum {
    SIBLING_WINDOW = 4, /* How many of a buffer's next readers each is offered to, which keeps the offers linear. */
    MAX_REDUCTIONS = 32,
    LARGE_GROUP = 48,
    MOST_TRIES = 64,             /* Each copies the group, so a large one with thousands of neighbours must give up. */
    MOST_COPIED = 8 * MAX_TERMS, /* So must one that can only ever take in one small neighbour at a time. */
};

typedef ARRAY(int) Numbers;

/* A stage, or all the stages that have been merged into it. */
typedef struct {
    Group *group;
    int leader; /* The member that it was merged into, or itself. */
    int depth;  /* Greater than that of every member that it reads from. */
    int visit;
    int round;  /* In which it last grew. */
    int tries;  /* The joins that it has been part of while large. */
    int copied; /* The terms that those copied, and those of the member that it grew from. */
    double seconds;
} Member;

typedef struct {
    int first, second;
    int64_t bytes;
    const Group *tried[2]; /* A refusal stands until one of these changes. */
    const char *reason;
} Offer;

typedef struct {
    Plan *plan;
    Member *members;
    int *writers;     /* For each buffer, the last stage that stores to it, or NONE. */
    int *fillers;     /* The one before, if the last is a scatter. */
    Numbers *readers; /* For each buffer, the stages that load it or scatter to it. */
    bool *is_destination;
    ARRAY(Offer) offers;
    Numbers pending;
    int visit, round;
} Merger;

static int leader_of(Merger *merger, int stage) {
    Member *members = merger->members;
    while (members[stage].leader != stage) stage = members[stage].leader = members[members[stage].leader].leader;
    return stage;
}

/* ---- Dependences ---- */

/* Whether `to` needs the result of `from` through some third member, which could then run neither before nor after. */
static bool has_detour(Merger *merger, int from, int to) {
    merger->visit++;
    merger->pending.count = 0;
    PUSH(merger->plan->arena, &merger->pending, to);
    while (merger->pending.count) {
        int reader = merger->pending.items[--merger->pending.count];
        FOR_EACH (const Term, term, merger->members[reader].group->terms) {
            int stage = term->kind == TERM_LOAD ? merger->writers[term->buffer]
                        : is_scatter(term)      ? merger->fillers[term->buffer]
                                                : NONE;
            if (stage == NONE) continue;
            int writer = leader_of(merger, stage);
            Member *member = &merger->members[writer];
            if (writer == from && reader != to) return true;
            if (member->depth <= merger->members[from].depth || member->visit == merger->visit) continue;
            member->visit = merger->visit;
            PUSH(merger->plan->arena, &merger->pending, writer);
        }
    }
    return false;
}

/* Restores the order of depths after a merge has made a member deeper. */
static void deepen_readers(Merger *merger, int start) {
    merger->pending.count = 0;
    PUSH(merger->plan->arena, &merger->pending, start);
    while (merger->pending.count) {
        int writer = merger->pending.items[--merger->pending.count];
        FOR_EACH (const Term, term, merger->members[writer].group->terms) {
            if (term->kind != TERM_STORE) continue;
            FOR_EACH (const int, stage, merger->readers[term->buffer]) {
                int reader = leader_of(merger, *stage);
                if (reader == writer || merger->members[reader].depth > merger->members[writer].depth) continue;
                merger->members[reader].depth = merger->members[writer].depth + 1;
                PUSH(merger->plan->arena, &merger->pending, reader);
            }
        }
    }
}

/* ---- One merge ---- */

typedef struct {
    Merger *merger;
    int first, second;
} Pair;

static bool is_private(void *state, int buffer) {
    const Pair *pair = state;
    FOR_EACH (const int, stage, pair->merger->readers[buffer]) {
        int reader = leader_of(pair->merger, *stage);
        if (reader != pair->first && reader != pair->second) return false;
    }
    return !pair->merger->is_destination[buffer];
}

static int count_reductions(const Group *group) {
    int count = 0;
    FOR_EACH (const Term, term, group->terms) count += term->kind == TERM_REDUCE || term->kind == TERM_SCAN;
    return count;
}

/* A scatter's threads may write any element, so none may read the old ones beside it. */
static bool reads_what_it_scatters(const Plan *plan, const Group *group) {
    FOR_EACH (const Term, store, group->terms) {
        if (!is_scatter(store) || !overwrites_input(plan, store)) continue;
        FOR_EACH (const Term, load, group->terms)
            if (overwriter_of(plan, load) == plan->buffers.items[store->buffer].position) return true;
    }
    return false;
}

static void count_try(Member *member) {
    if (member->group->terms.count <= LARGE_GROUP) return;
    member->tries++;
    member->copied += member->group->terms.count;
}

/* Gives the reason for a refusal, or NULL. The first member is no deeper than the second. */
static const char *try_merge(Merger *merger, int first, int second) {
    Member *a = &merger->members[first];
    Member *b = &merger->members[second];
    if (a->group->terms.count + b->group->terms.count > MAX_TERMS ||
        count_reductions(a->group) + count_reductions(b->group) > MAX_REDUCTIONS ||
        larger(a->tries, b->tries) == MOST_TRIES || larger(a->copied, b->copied) > MOST_COPIED)
        return REASON_TOO_LONG;
    if (has_detour(merger, first, second)) return REASON_DETOUR;
    count_try(a);
    count_try(b);
    const char *reason = NULL;
    Group *joined = join_groups(a->group, b->group, is_private, &(Pair){merger, first, second}, &reason);
    if (!joined) return reason;
    if (reads_what_it_scatters(merger->plan, joined)) return REASON_SCATTER;
    double seconds;
    reason = weigh_group(merger->plan, joined, &seconds);
    if (reason) return reason;
    if (seconds > a->seconds + b->seconds) return REASON_SLOWER;
    a->leader = second;
    b->group = joined;
    b->seconds = seconds;
    b->round = merger->round;
    b->copied = (int)larger(a->copied, b->copied);
    deepen_readers(merger, second);
    return NULL;
}

/* A merge copies both groups. So a large one grows only once a round, and meets others of its own size. */
static bool is_resting(const Merger *merger, int member) {
    return merger->members[member].round == merger->round && merger->members[member].group->terms.count > LARGE_GROUP;
}

static bool take_offer(Merger *merger, Offer *offer) {
    int first = leader_of(merger, offer->first);
    int second = leader_of(merger, offer->second);
    if (first == second || is_resting(merger, first) || is_resting(merger, second)) return false;
    bool is_reversed = merger->members[first].depth > merger->members[second].depth;
    offer->first = is_reversed ? second : first;
    offer->second = is_reversed ? first : second;
    const Group *groups[] = {merger->members[offer->first].group, merger->members[offer->second].group};
    if (offer->tried[0] == groups[0] && offer->tried[1] == groups[1]) return false;
    offer->tried[0] = groups[0];
    offer->tried[1] = groups[1];
    offer->reason = try_merge(merger, offer->first, offer->second);
    return !offer->reason;
}

/* ---- Before and after ---- */

static void enrol_stage(Merger *merger, int stage) {
    Group *group = merger->plan->groups.items[stage];
    merger->members[stage] = (Member){group, stage, .depth = stage};
    weigh_group(merger->plan, group, &merger->members[stage].seconds);
    FOR_EACH (const Term, term, group->terms) {
        if (is_scatter(term)) merger->fillers[term->buffer] = merger->writers[term->buffer];
        if (term->kind == TERM_STORE) merger->writers[term->buffer] = stage;
        if (term->kind != TERM_LOAD && !is_scatter(term)) continue;
        Numbers *readers = &merger->readers[term->buffer];
        if (!readers->count || readers->items[readers->count - 1] != stage) PUSH(merger->plan->arena, readers, stage);
    }
}

/* The stage that stores to the buffer, or over it, or NONE. */
static int writer_over(const Merger *merger, int buffer) {
    const Plan *plan = merger->plan;
    int result = buffer < plan->graph->parameters.count ? plan->parameters[buffer].overwritten_by : NONE;
    return merger->writers[result == NONE ? buffer : result_buffer(plan, result)];
}

/* An update in place needs no temporary if it shares a kernel with the readers of the old value. */
static void make_offers(Merger *merger, int buffer) {
    Arena *arena = merger->plan->arena;
    const Buffer *shared = &merger->plan->buffers.items[buffer];
    const Numbers *readers = &merger->readers[buffer];
    int64_t bytes = shape_size(shared->shape) * type_size(shared->type);
    int writer = writer_over(merger, buffer);
    for (int i = 0; i < readers->count; i++) {
        if (writer != NONE) PUSH(arena, &merger->offers, (Offer){writer, readers->items[i], .bytes = 2 * bytes});
        for (int j = i + 1; j < readers->count && j <= i + SIBLING_WINDOW; j++)
            PUSH(arena, &merger->offers, (Offer){readers->items[i], readers->items[j], .bytes = bytes});
    }
}

static int compare_offers(const void *left, const void *right) {
    const Offer *a = left;
    const Offer *b = right;
    if (a->bytes != b->bytes) return a->bytes > b->bytes ? -1 : 1;
    return a->second != b->second ? a->second - b->second : b->first - a->first;
}

static int compare_depths(const void *left, const void *right) {
    const Member *a = left;
    const Member *b = right;
    return a->depth != b->depth ? a->depth - b->depth : a->leader - b->leader;
}

static void record_refusals(Merger *merger) {
    Plan *plan = merger->plan;
    Map seen = {.arena = plan->arena};
    FOR_EACH (const Offer, offer, merger->offers) {
        if (leader_of(merger, offer->first) == leader_of(merger, offer->second)) continue;
        int *number = map_slot(&seen, (const void *)offer->tried, sizeof offer->tried);
        if (*number == NONE)
            *number = PUSH(plan->arena, &plan->refusals, (Refusal){offer->tried[0], offer->tried[1], offer->reason});
    }
}

static void collect_groups(Merger *merger) {
    Plan *plan = merger->plan;
    int count = 0;
    for (int stage = 0; stage < plan->groups.count; stage++)
        if (merger->members[stage].leader == stage) merger->members[count++] = merger->members[stage];
    qsort(merger->members, (size_t)count, sizeof(Member), compare_depths);
    plan->groups.count = count;
    for (int number = 0; number < count; number++) plan->groups.items[number] = merger->members[number].group;
}

void merge_groups(Plan *plan, const int *destinations) {
    if (plan->groups.count < 2) return;
    Merger merger = {plan,
                     NEW(plan->arena, Member, plan->groups.count),
                     NEW(plan->arena, int, plan->buffers.count),
                     NEW(plan->arena, int, plan->buffers.count),
                     NEW(plan->arena, Numbers, plan->buffers.count),
                     .is_destination = NEW(plan->arena, bool, plan->buffers.count)};
    for (int result = 0; result < plan->graph->results.count; result++)
        merger.is_destination[destinations[result]] = true;
    for (int buffer = 0; buffer < plan->buffers.count; buffer++) merger.writers[buffer] = NONE;
    for (int stage = 0; stage < plan->groups.count; stage++) enrol_stage(&merger, stage);
    for (int buffer = 0; buffer < plan->buffers.count; buffer++) make_offers(&merger, buffer);
    if (merger.offers.count) qsort(merger.offers.items, (size_t)merger.offers.count, sizeof(Offer), compare_offers);
    for (bool changed = true; changed;) {
        changed = false;
        merger.round++;
        FOR_EACH (Offer, offer, merger.offers) changed |= take_offer(&merger, offer);
    }
    record_refusals(&merger);
    collect_groups(&merger);
}

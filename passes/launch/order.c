/* Dependences between groups. A group waits for the earlier ones that write memory that it touches, and for those that
 * read memory that it writes, as an update in place does. */
#include "ir/schedule/update.h"
#include "passes/fuse/fuse.h"
#include "passes/launch/launch.h"
#include "passes/passes.h"

/* For one buffer's memory, the first times at which the groups so far let it be read and written. */
typedef struct {
    int readable, writable;
} Access;

static Access *access_of(const Plan *plan, Access *accesses, const Term *term) {
    int result = overwriter_of(plan, term);
    return &accesses[result == NONE ? term->buffer : result_buffer(plan, result)];
}

static int earliest_time(const Plan *plan, Access *accesses, const Group *group) {
    int time = 0;
    FOR_EACH (const Term, term, group->terms) {
        if (!is_access(term)) continue;
        const Access *access = access_of(plan, accesses, term);
        time = (int)larger(time, term->kind == TERM_STORE ? access->writable : access->readable);
    }
    return time;
}

static void record_end(const Plan *plan, Access *accesses, const Group *group, int end) {
    FOR_EACH (const Term, term, group->terms) {
        if (!is_access(term)) continue;
        Access *access = access_of(plan, accesses, term);
        access->writable = (int)larger(access->writable, end);
        if (term->kind == TERM_STORE) access->readable = end;
    }
}

int *find_waves(const Plan *plan, const bool *is_marked) {
    Access *accesses = NEW(plan->arena, Access, plan->buffers.count);
    int *waves = NEW(plan->arena, int, plan->groups.count);
    for (int number = 0; number < plan->groups.count; number++) {
        const Group *group = plan->groups.items[number];
        waves[number] = earliest_time(plan, accesses, group);
        record_end(plan, accesses, group, waves[number] + (!is_marked || is_marked[number]));
    }
    return waves;
}

Status verify_launches(const Plan *plan, Diagnostic *diagnostic) {
    Access *accesses = NEW(plan->arena, Access, plan->buffers.count);
    const int *launches = plan_launch_numbers(plan);
    for (int number = 0; number < plan->groups.count; number++) {
        const Group *group = plan->groups.items[number];
        if (launches[number] < earliest_time(plan, accesses, group))
            return REPORT(diagnostic, TKC_ERROR_INTERNAL, NO_SPAN,
                          "group %d is not launched after all that it must wait for", number);
        record_end(plan, accesses, group, launches[number] + 1);
    }
    return TKC_OK;
}

#include "explain/facts.h"

#include <stdlib.h>

#include "explain/explain.h"
#include "ir/schedule/traffic.h"

/* Stops short of overflow, which thousands of the largest tensors would reach. */
static int64_t add_bytes(int64_t total, int64_t more) { return smaller(total + more, INT64_MAX / 2 - 1); }

static int64_t group_bytes(const Plan *plan, int number) {
    const Group *group = plan->groups.items[number];
    const int64_t *traffic = group_traffic(plan, group, &plan->schedules[number]);
    int64_t bytes = 0;
    for (TermId id = 0; id < group->terms.count; id++) bytes = add_bytes(bytes, traffic[id]);
    return bytes;
}

int64_t plan_bytes_moved(const Plan *plan) {
    int64_t bytes = 0;
    for (int number = 0; number < plan->groups.count; number++) bytes = add_bytes(bytes, group_bytes(plan, number));
    return bytes;
}

/* Accesses with the same ends and the same count are taken to be one set of elements, and others to be disjoint until
 * they fill the buffer. */
static void count_elements(const Plan *plan, const Group *group, Map *seen, int64_t *elements) {
    FOR_EACH (const Term, term, group->terms) {
        if (!is_access(term)) continue;
        int64_t count = access_elements(group, term);
        int64_t key[] = {term->buffer, index_low(term->index), index_high(term->index), count};
        int *is_seen = map_slot(seen, key, sizeof key);
        if (*is_seen == NONE)
            elements[term->buffer] =
                smaller(elements[term->buffer] + count, buffer_elements(&plan->buffers.items[term->buffer]));
        *is_seen = true;
    }
}

int64_t plan_bytes_minimum(const Plan *plan) {
    int64_t *elements = NEW(plan->arena, int64_t, plan->buffers.count);
    Map seen = {.arena = plan->arena};
    for (int number = 0; number < plan->groups.count; number++)
        count_elements(plan, plan->groups.items[number], &seen, elements);
    int64_t bytes = 0;
    for (int number = 0; number < plan->buffers.count; number++) {
        const Buffer *buffer = &plan->buffers.items[number];
        if (buffer->kind == BUFFER_PARAMETER || buffer->kind == BUFFER_RESULT)
            bytes += elements[number] * type_size(buffer->type);
    }
    return bytes;
}

static int compare_numbers(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static Numbers source_lines(Arena *arena, const Group *group) {
    Numbers lines = {0};
    Map seen = {.arena = arena};
    FOR_EACH (const Term, term, group->terms) {
        int line = (int)term->origin.span.line;
        if (line == 0 || !(term->kind == TERM_APPLY || is_sink(term))) continue;
        int *place = map_slot(&seen, &line, sizeof line);
        if (*place == NONE) *place = PUSH(arena, &lines, line);
    }
    if (lines.count) qsort(lines.items, (size_t)lines.count, sizeof(int), compare_numbers);
    return lines;
}

KernelFacts kernel_facts(const Plan *plan, int number) {
    Text schedule = {.arena = plan->arena};
    schedule_print(&schedule, &plan->schedules[number]);
    return (KernelFacts){&plan->kernels.items[number], text_string(&schedule),
                         source_lines(plan->arena, plan->groups.items[number]), group_bytes(plan, number)};
}

int group_number(const Plan *plan, const Group *group) {
    int number = 0;
    while (plan->groups.items[number] != group) number++;
    return number;
}

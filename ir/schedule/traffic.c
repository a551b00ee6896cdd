#include "ir/schedule/traffic.h"

#include "ir/schedule/route.h"

/* For each axis, the coordinates in [from, to) are those that pass a guard. */
typedef struct {
    int64_t from[MAX_AXES], to[MAX_AXES];
} Box;

/* Narrows the box to where `index < 0` is `wanted`. */
static void narrow_by_test(Box *box, Index index, bool wanted) {
    int axis = index_sole_variable(index);
    if (axis == NONE) return;
    int64_t scale = index.sum->parts[0].scale;
    int64_t boundary = scale > 0 ? ceiling_divide(-index.offset, scale) : floor_divide(index.offset, -scale) + 1;
    if ((scale > 0) == wanted)
        box->to[axis] = smaller(box->to[axis], boundary);
    else
        box->from[axis] = larger(box->from[axis], boundary);
}

/* A guard is made of tests, `not` and `and`. */
static void narrow_by_guard(Box *box, const Group *group, TermId id, bool wanted) {
    const Term *guard = group_term(group, id);
    if (guard->kind == TERM_TEST) narrow_by_test(box, guard->index, wanted);
    for (int i = 0; i < guard->operand_count; i++)
        narrow_by_guard(box, group, guard->operands[i], wanted != (guard->op == OP_NOT));
}

int64_t access_elements(const Group *group, const Term *access) {
    if (is_indirect(access)) return domain_size(&group->domain, access->axes);
    Box box = {0};
    for (int axis = 0; axis < group->domain.count; axis++) box.to[axis] = group->domain.extents[axis];
    if (access->kind == TERM_LOAD && access->operand_count) narrow_by_guard(&box, group, access->operands[0], true);
    int64_t count = 1;
    FOR_EACH_BIT (axis, access->index.sum->variables) count *= larger(box.to[axis] - box.from[axis], 0);
    return smaller(count, access->index.sum->high - access->index.sum->low + 1);
}

int64_t buffer_elements(const Buffer *buffer) {
    return smaller(layout_elements(buffer->shape, &buffer->layout), layout_reach(buffer->shape, &buffer->layout).count);
}

/* A reduction that varies over a loop is done inside it, again in each pass that needs it. */
static bool has_own_pass(const Schedule *schedule, const Term *term) {
    Mask looped = schedule_dimensions_at(schedule, LEVEL_LOOP);
    return term->kind == TERM_REDUCE ? !(schedule_dimensions_of(schedule, term->axes) & looped) : is_sink(term);
}

static int *find_depths(const Group *group, const Schedule *schedule) {
    int *depths = NEW(group->pool->arena, int, group->terms.count);
    for (TermId id = 0; id < group->terms.count; id++) {
        const Term *term = group_term(group, id);
        for (int i = 0; i < term->operand_count; i++) {
            bool ends_pass = has_own_pass(schedule, group_term(group, term->operands[i]));
            depths[id] = (int)larger(depths[id], depths[term->operands[i]] + ends_pass);
        }
    }
    return depths;
}

Mask *group_passes(const Group *group, const Schedule *schedule) {
    const int *depths = find_depths(group, schedule);
    Mask *passes = NEW(group->pool->arena, Mask, group->terms.count);
    for (TermId id = group->terms.count - 1; id >= 0; id--) {
        const Term *term = group_term(group, id);
        if (has_own_pass(schedule, term)) passes[id] = bit(depths[id] % 32);
        for (int i = 0; i < term->operand_count; i++) passes[term->operands[i]] |= passes[id];
    }
    return passes;
}

/* The part of a load's elements that the group's earlier loads leave of the buffer. */
static int64_t claim_elements(const Plan *plan, const Group *group, const Term *load, Map *firsts, int64_t *claimed) {
    int *first = map_slot(firsts, &load->buffer, sizeof load->buffer);
    if (*first == NONE) *first = (TermId)(load - group->terms.items);
    int64_t left = buffer_elements(&plan->buffers.items[load->buffer]) - claimed[*first];
    int64_t elements = smaller(access_elements(group, load), left);
    claimed[*first] += elements;
    return elements;
}

int64_t *group_traffic(const Plan *plan, const Group *group, const Schedule *schedule) {
    Arena *arena = group->pool->arena;
    const Mask *passes = group_passes(group, schedule);
    const Route *routes = find_routes(plan, group, schedule);
    Mask looped = schedule_dimensions_at(schedule, LEVEL_LOOP);
    Map firsts = {.arena = arena};
    int64_t *claimed = NEW(arena, int64_t, group->terms.count);
    int64_t *bytes = NEW(arena, int64_t, group->terms.count);
    for (TermId id = 0; id < group->terms.count; id++) {
        const Term *term = group_term(group, id);
        if (term->kind == TERM_STORE)
            bytes[id] = access_elements(group, term) * store_copies(group, term) * type_size(term->type);
        if (term->kind != TERM_LOAD) continue;
        bool is_read_again = routes[id].kind == ROUTE_DIRECT && (looped & schedule_dimensions_of(schedule, term->axes));
        int repeats = is_read_again ? __builtin_popcount(passes[id]) : 1;
        bytes[id] = claim_elements(plan, group, term, &firsts, claimed) * type_size(term->type) * repeats;
    }
    return bytes;
}

/* The body of a pass over the data: for each of a thread's slots, load, compute, and then fold or store. */
#include "passes/lower/lowering.h"

TermList find_needed_terms(const Lowering *lowering, const Sweep *sweep, bool into_reductions) {
    const Group *group = lowering->group;
    Arena *arena = lowering->plan->arena;
    bool *is_needed = NEW(arena, bool, group->terms.count);
    bool *is_expanded = NEW(arena, bool, group->terms.count);
    FOR_EACH (const TermId, id, sweep->sinks) is_expanded[*id] = true;
    for (TermId id = group->terms.count - 1; id >= 0; id--) {
        const Term *term = group_term(group, id);
        is_needed[id] &= !lowering->terms[id].is_finished && (into_reductions || term->kind != TERM_REDUCE);
        for (int i = 0; (is_needed[id] || is_expanded[id]) && i < term->operand_count; i++)
            is_needed[term->operands[i]] = true;
    }
    TermList needed = {0};
    for (TermId id = 0; id < group->terms.count; id++)
        if (is_needed[id]) PUSH(arena, &needed, id);
    return needed;
}

/* A term that the slots being visited all share has its value in the first of them. */
static bool has_own_value(const Lowering *lowering, TermId id, int slot) {
    int projected = project_slot(lowering, slot, lowering->terms[id].varies);
    return projected == slot || (slot == lowering->first_slot && projected == 0);
}

/* Loads, scans and reductions get their values elsewhere. */
static void compute(Lowering *lowering, TermId id, int slot) {
    Builder *builder = lowering->builder;
    const Term *term = group_term(lowering->group, id);
    ValueId operands[MAX_ARITY] = {0};
    for (int i = 0; i < term->operand_count; i++) operands[i] = *term_value(lowering, term->operands[i], slot);
    ValueId *value = term_value(lowering, id, slot);
    builder->span = lowering->terms[id].span;
    switch (term->kind) {
    case TERM_CONSTANT: *value = emit_constant(builder, term->type, term->constant); break;
    case TERM_SIZE:
        *value = emit_size(builder, (Role){"size", (Mask)id, "a number worked out from the sizes"}, term->type,
                           term->constant);
        break;
    case TERM_ARGUMENT:
        *value = emit(builder, (Instruction){DO_ARGUMENT, term->type, .immediate = lowering->terms[id].argument});
        break;
    case TERM_POSITION: *value = emit_cast(builder, TKC_I64, emit_index(lowering, point_at(lowering, id, slot))); break;
    case TERM_TEST: *value = emit_is_negative(lowering, point_at(lowering, id, slot)); break;
    case TERM_APPLY: *value = emit_expanded(builder, term->op, term->type, operands); break;
    case TERM_SORTED: *value = read_sorted(lowering, id, slot); break;
    case TERM_LOAD:
    case TERM_SCAN:
    case TERM_REDUCE:
    case TERM_STORE: return;
    }
    named(builder, term->origin.name, *value);
}

ValueId emit_leaf(Lowering *lowering, TermId id) {
    compute(lowering, id, 0);
    return *term_value(lowering, id, 0);
}

/* A guard is a few tests, which are needed ahead of the other terms. */
static ValueId compute_guard(Lowering *lowering, TermId id, int slot) {
    const Term *term = group_term(lowering->group, id);
    for (int i = 0; i < term->operand_count; i++) compute_guard(lowering, term->operands[i], slot);
    compute(lowering, id, slot);
    return *term_value(lowering, id, slot);
}

/* It is 0 only for the first thread of a block's or a cluster's part. */
static ValueId emit_place_in_part(Lowering *lowering, int number) {
    ValueId place = emit_index(lowering, (Point){.index = lowering->places[number]});
    if (lowering->schedule->dimensions[number].factors[LEVEL_CLUSTER] == 1) return place;
    return emit_binary(lowering->builder, OP_OR, place, emit_rank(lowering));
}

/* Moves the point on to this block's copy of a partial result. */
static Point in_own_copy(Lowering *lowering, const Term *store, Point point) {
    Builder *builder = lowering->builder;
    const Group *group = lowering->group;
    int64_t size = domain_size(&group->domain, store->axes);
    Type type = size * group->parts <= INT32_MAX ? TKC_U32 : TKC_I64;
    ValueId part = emit_grid_place(lowering, lowest_bit(schedule_dimensions_of(lowering->schedule, group->shared_out)));
    point.base =
        BINARY(MULTIPLY, emit_cast(builder, type, part),
               emit_integer_size(builder, (Role){"copy", store->axes, "the elements in one block's partial result"},
                                 type, size));
    point.base_divisor = size;
    return point;
}

/* The offset's type holds the whole address, wherever the guard lets it be used. */
static Point with_offset(Lowering *lowering, const Term *access, int slot, Point point) {
    const Buffer *buffer = &lowering->plan->buffers.items[access->buffer];
    bool is_short = layout_reach(buffer->shape, &buffer->layout).count < INT32_MAX / 2;
    point.base = emit_cast(lowering->builder, is_short ? TKC_I32 : TKC_I64,
                           *term_value(lowering, indirect_offset(access), slot));
    point.base_divisor = access->step;
    return point;
}

ValueId emit_is_first_along(Lowering *lowering, Mask dimensions) {
    return named(lowering->builder, "is_first",
                 emit_is_zero(lowering, (Point){.index = place_in_team(lowering, dimensions)}));
}

/* Whether this thread, along one dimension, is one that makes an access. Several threads may hold a value that does
 * not vary over every axis: all of them load, but only the one at coordinate 0 of the other axes stores. Threads along
 * a dimension without axes only fill up a warp, and touch nothing. */
static ValueId emit_is_owner(Lowering *lowering, TermId access, int slot, int number) {
    Builder *builder = lowering->builder;
    const Dimension *dimension = dimension_at(lowering, number);
    const Term *term = group_term(lowering->group, access);
    if (!has_bit(lowering->terms[access].varies, number)) {
        bool is_part =
            (dimension_axes(dimension) & lowering->group->shared_out) && store_copies(lowering->group, term) > 1;
        ValueId first = is_part ? emit_place_in_part(lowering, number) : emit_first_vector(lowering, number);
        return named(builder, "is_first", BINARY(EQUAL, first, emit_integer(builder, type_of(builder, first), 0)));
    }
    Index distance = index_constant(0);
    for (const int *axis = dimension->axes; axis < dimension->axes + dimension->axis_count; axis++)
        if (!has_bit(term->axes, *axis))
            distance = index_add(lowering->pool, distance, 1, lowering->slots[slot].axes[*axis]);
    return index_high(distance) ? emit_is_zero(lowering, (Point){distance, .slot = slot}) : ALWAYS;
}

Element global_element(Lowering *lowering, TermId id, int slot) {
    Builder *builder = lowering->builder;
    const Term *term = group_term(lowering->group, id);
    bool stores = term->kind == TERM_STORE;
    builder->span = lowering->terms[id].span;
    ValueId guard = emit_is_inside(lowering, slot, lowering->terms[id].varies);
    for (int number = 0; number < lowering->schedule->count; number++)
        if (stores || lowering->terms[id].is_for_owner || lowering->schedule->dimensions[number].axis_count == 0)
            guard = emit_binary(builder, OP_AND, guard, emit_is_owner(lowering, id, slot, number));
    if (is_indirect(term))
        guard = emit_binary(builder, OP_AND, guard, *term_value(lowering, indirect_guard(term), slot));
    else if (!stores && term->operand_count)
        guard = emit_binary(builder, OP_AND, guard, compute_guard(lowering, term->operands[0], slot));
    ValueId *value = term_value(lowering, stores ? term->operands[0] : id, slot);
    Point point = point_at(lowering, id, slot);
    if (stores && store_copies(lowering->group, term) > 1) point = in_own_copy(lowering, term, point);
    if (is_indirect(term)) point = with_offset(lowering, term, slot, point);
    bool splices = lowering->terms[id].is_spliced && has_bit(point.index.sum->variables, VARIABLE_HEAD);
    return (Element){lowering->terms[id].memory,         point, guard, value, term_origin(lowering, id),
                     splices ? (int)lowering->margin : 0};
}

/* The ends of a peeled row wait in registers. */
static Element element_at(Lowering *lowering, TermId id, int slot) {
    Element element = global_element(lowering, id, slot);
    bool is_end = lowering->peeled != NONE && slot == lowering->slot_count - 1;
    RouteKind kind = lowering->routes[id].kind;
    if (kind == ROUTE_TALLY) return tallied_element(lowering, id, element);
    return kind == ROUTE_DIRECT || is_end ? element : staged_element(lowering, id, slot, element);
}

static void list_elements(Lowering *lowering, TermId id, int first, int end, Elements *elements) {
    for (int slot = first; slot < end; slot++)
        if (has_own_value(lowering, id, slot)) PUSH(lowering->plan->arena, elements, element_at(lowering, id, slot));
}

/* An indirect load must wait for its offset, and is left out. */
static void access_slots(Lowering *lowering, const TermList *terms, TermKind kind, int first, int end) {
    Elements elements = {0};
    Elements additions = {0};
    FOR_EACH (const TermId, id, *terms) {
        const Term *term = group_term(lowering->group, *id);
        if (term->kind != kind || (kind == TERM_LOAD && is_indirect(term))) continue;
        list_elements(lowering, *id, first, end, term->adds ? &additions : &elements);
    }
    emit_accesses(lowering, kind == TERM_LOAD ? DO_LOAD : DO_STORE, &elements);
    emit_additions(lowering, &additions);
}

void access_all(Lowering *lowering, const TermList *terms, TermKind kind) {
    access_slots(lowering, terms, kind, lowering->first_slot, lowering->end_slot);
}

/* Whether no store has two of the thread's vectors side by side, so that each can go as soon as it is computed. That
 * matters after a reduction, when all of a block's threads would otherwise compute and then all store. */
static bool stores_by_vector(const Lowering *lowering, const Sweep *sweep) {
    const Dimension *fastest = &lowering->schedule->dimensions[lowering->schedule->fastest];
    if (sweep->reductions.count || !group_reduced_axes(lowering->group)) return false;
    if (lowering->peeled != NONE && schedule_slots(lowering->schedule, ~bit(lowering->peeled)) > 1) return false;
    if (!fastest->axis_count || fastest->factors[LEVEL_LANE] == 1 || fastest->factors[LEVEL_VECTOR] == 1) return false;
    FOR_EACH (const TermId, id, sweep->sinks) {
        Index index = group_term(lowering->group, *id)->index;
        if (is_scatter(group_term(lowering->group, *id))) return false;
        if (has_bit(lowering->terms[*id].varies, lowering->schedule->fastest) &&
            index_stride(index, fastest->axes[fastest->axis_count - 1]) != 1)
            return false;
    }
    return true;
}

static void compute_terms(Lowering *lowering, const TermId *first, const TermId *end, int slot) {
    for (; first < end; first++)
        if (has_own_value(lowering, *first, slot)) compute(lowering, *first, slot);
}

/* Indirect loads and scans take all the slots at once. This computes as far as the last, and gives the terms after. */
static TermList compute_collectives(Lowering *lowering, TermList terms) {
    const TermId *end = terms.items + terms.count;
    for (TermId *id = terms.items; id && id < end; id++) {
        const Term *term = group_term(lowering->group, *id);
        if (!is_indirect(term) && term->kind != TERM_SCAN) continue;
        for (int slot = lowering->first_slot; slot < lowering->end_slot; slot++)
            compute_terms(lowering, terms.items, id, slot);
        terms = (TermList){id + 1, (int)(end - id - 1), 0};
        Elements elements = {0};
        if (term->kind == TERM_SCAN)
            emit_scan(lowering, *id);
        else
            list_elements(lowering, *id, lowering->first_slot, lowering->end_slot, &elements);
        emit_accesses(lowering, DO_LOAD, &elements);
    }
    return terms;
}

void load_ahead(Lowering *lowering, int number) {
    const Group *group = lowering->group;
    bool *is_late = NEW(lowering->plan->arena, bool, group->terms.count);
    TermList early = {0};
    for (TermId id = 0; id < group->terms.count; id++) {
        const Term *term = group_term(group, id);
        is_late[id] = is_sink(term) || term_folded_axes(term) || has_bit(lowering->terms[id].varies, number);
        for (int i = 0; i < term->operand_count; i++) is_late[id] |= is_late[term->operands[i]];
        if (!is_late[id]) PUSH(lowering->plan->arena, &early, id);
    }
    access_all(lowering, &early, TERM_LOAD);
    compute_collectives(lowering, early);
}

static bool starts_vector(const Lowering *lowering, int slot) {
    return slot == lowering->first_slot || slot == lowering->end_slot ||
           lowering->slots[slot].steps[lowering->schedule->fastest].lane == 0;
}

/* A division by what a vector's lanes share takes them at once. This computes the vector that starts at a slot as far
 * as the last such, and gives the terms after. */
static TermList compute_quotients(Lowering *lowering, TermList terms, int first) {
    int end = first + 1;
    while (!starts_vector(lowering, end)) end++;
    const TermId *last = terms.items + terms.count;
    for (TermId *id = terms.items; id < last; id++) {
        if (!shares_divisor(lowering, *id) || !has_own_value(lowering, *id, first)) continue;
        for (int slot = first; slot < end; slot++) compute_terms(lowering, terms.items, id, slot);
        TermId *next = id + try_dividing_together(lowering, *id, first, end);
        terms = (TermList){next, (int)(last - next), 0};
    }
    return terms;
}

static void compute_slots(Lowering *lowering, const Sweep *sweep, const TermList *terms, int first, int end) {
    TermList rest = *terms;
    for (int slot = first; slot < end; slot++) {
        if (terms->count && starts_vector(lowering, slot)) rest = compute_quotients(lowering, *terms, slot);
        if (rest.count) compute_terms(lowering, rest.items, rest.items + rest.count, slot);
        for (int i = 0; i < sweep->reductions.count; i++) fold_slot(lowering, sweep->reductions.items[i], slot);
    }
    for (int i = 0; i < sweep->reductions.count; i++) end_turn(lowering, sweep->reductions.items[i]);
    access_slots(lowering, &sweep->sinks, TERM_STORE, first, end);
}

/* What a vector's lanes have in common goes before the rest, so that the code of each lane is alike. */
static TermList put_common_first(const Lowering *lowering, TermList terms) {
    TermList ordered = {0};
    for (int varies = 0; varies < 2; varies++)
        FOR_EACH (const TermId, id, terms)
            if (has_bit(lowering->terms[*id].varies, lowering->schedule->fastest) == varies)
                PUSH(lowering->plan->arena, &ordered, *id);
    return ordered;
}

/* All the loads come first, so that they are in flight together, and before any store that may overwrite them. */
static void visit_slots(Lowering *lowering, const Sweep *sweep) {
    TermList needed = find_needed_terms(lowering, sweep, false);
    access_all(lowering, &needed, TERM_LOAD);
    TermList rest = put_common_first(lowering, compute_collectives(lowering, needed));
    int step = stores_by_vector(lowering, sweep)
                   ? (int)lowering->schedule->dimensions[lowering->schedule->fastest].factors[LEVEL_VECTOR]
                   : lowering->slot_count;
    for (int first = lowering->first_slot; first < lowering->end_slot; first += step)
        compute_slots(lowering, sweep, &rest, first, (int)smaller(first + step, lowering->end_slot));
    FOR_EACH (const TermId, id, sweep->sinks)
        if (is_sorting(group_term(lowering->group, *id))) file_keys(lowering, *id);
    bool stays = lowering->builder->regions.count == 0 && lowering->first_slot == 0;
    FOR_EACH (const TermId, id, needed)
        lowering->terms[*id].is_finished =
            stays && (lowering->schedule->wait != WAIT_PACKED || group_term(lowering->group, *id)->kind == TERM_SCAN);
}

/* The last slot must vouch for all the others, which that of a peeled row's ends does not. */
static bool has_ragged_end(const Schedule *schedule, Mask dimensions) {
    if (peeled_dimension_number(schedule) != NONE) return false;
    FOR_EACH_BIT (number, dimensions)
        if (is_ragged(&schedule->dimensions[number])) return true;
    return false;
}

/* Where a vector may be cut short, the threads whose slots are all inside take a path of their own, with no masks. */
void visit_points(Lowering *lowering, const Sweep *sweep) {
    Builder *builder = lowering->builder;
    Mask dimensions = 0;
    FOR_EACH (const TermId, id, sweep->sinks) dimensions |= lowering->terms[*id].varies;
    bool has_barriers = group_has_scan(lowering->group) || group_has_sorting(lowering->group);
    if (sweep->reductions.count || has_barriers || lowering->schedule->is_staged ||
        !has_ragged_end(lowering->schedule, dimensions)) {
        visit_slots(lowering, sweep);
        return;
    }
    ValueId is_whole = emit_is_inside(lowering, lowering->slot_count - 1, dimensions);
    emit_if(builder, is_whole);
    Mask masked = lowering->masked;
    lowering->masked = 0;
    visit_slots(lowering, sweep);
    lowering->masked = masked;
    emit_else(builder);
    emit_comment(builder, "The threads at the ragged end go element by element.");
    visit_slots(lowering, sweep);
    emit_end(builder);
}

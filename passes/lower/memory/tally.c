/* Tallies: a block adds a scatter's updates up in shared memory, and then adds its totals to the buffer. */
#include "passes/lower/lowering.h"

static bool counts(const Lowering *lowering, TermId id) {
    return tally_counts(lowering->group, lowering->schedule, group_term(lowering->group, id));
}

/* Only -0.0 leaves every float as it is. */
static ValueId emit_nothing(Builder *builder, Type type) { return emit_number(builder, type, -0.0); }

static TermList tallied_terms(const Lowering *lowering) {
    TermList terms = {0};
    for (TermId id = 0; id < lowering->group->terms.count; id++)
        if (lowering->routes[id].kind == ROUTE_TALLY) PUSH(lowering->plan->arena, &terms, id);
    return terms;
}

/* Opens a loop in which the threads take the elements in turn. */
static ValueId open_elements(Lowering *lowering, TermId id) {
    Builder *builder = lowering->builder;
    int threads = schedule_threads(lowering->schedule);
    ValueId turns = emit_integer_size(
        builder, (Role){"tally_turns", (Mask)id, "the elements of the block's tally that a thread looks after"},
        TKC_U32, lowering->routes[id].count / threads);
    ValueId thread = emit_thread(builder);
    return emit_step(builder, thread, emit_like(builder, DO_LOOP, turns, 0), emit_integer(builder, TKC_U32, threads));
}

static ValueId emit_own_copy(Lowering *lowering, TermId id) {
    Builder *builder = lowering->builder;
    return BINARY(AND, emit_thread(builder), emit_integer(builder, TKC_U32, lowering->routes[id].copies - 1));
}

void clear_tallies(Lowering *lowering) {
    Builder *builder = lowering->builder;
    TermList terms = tallied_terms(lowering);
    if (terms.count == 0) return;
    emit_comment(builder, "The block starts a tally of its own, in shared memory.");
    FOR_EACH (const TermId, id, terms) {
        builder->span = lowering->terms[*id].span;
        const Buffer *buffer = &lowering->plan->buffers.items[group_term(lowering->group, *id)->buffer];
        Memory memory = {arena_format(builder->arena, "tally_%s", buffer->name),
                         SPACE_SHARED,
                         counts(lowering, *id) ? TKC_U32 : buffer->type,
                         NONE,
                         lowering->routes[*id].count,
                         .is_written = true,
                         .is_dynamic = true};
        lowering->terms[*id].staging = PUSH(builder->arena, &builder->kernel->memories, memory);
        store_shared(builder, lowering->terms[*id].staging, open_elements(lowering, *id), ALWAYS,
                     emit_nothing(builder, memory.type));
        emit_end(builder);
    }
    emit_barrier(builder);
}

Element tallied_element(Lowering *lowering, TermId id, Element global) {
    Builder *builder = lowering->builder;
    ValueId one = emit_integer(builder, TKC_U32, 1);
    Address address = emit_address(lowering, global.point);
    ValueId bin = BINARY(ADD, emit_cast(builder, TKC_U32, address.base), emit_integer(builder, TKC_U32, address.step));
    ValueId index = emit_step(builder, emit_own_copy(lowering, id), bin,
                              emit_integer(builder, TKC_U32, lowering->routes[id].copies));
    global.point = (Point){index_constant(0), .is_shared = true, .base = index, .base_divisor = 1};
    global.memory = lowering->terms[id].staging;
    if (counts(lowering, id)) global.value = arena_copy(lowering->plan->arena, &one, sizeof one);
    return global;
}

static ValueId emit_is_something(Builder *builder, ValueId total) {
    Type type = type_of(builder, total);
    ValueId nothing = emit_nothing(builder, type);
    Type bits = type == TKC_F32 ? TKC_I32 : TKC_I64;
    if (!is_float(type)) return BINARY(NOT_EQUAL, total, nothing);
    return BINARY(NOT_EQUAL, emit_bitcast(builder, bits, total), emit_bitcast(builder, bits, nothing));
}

/* The padding has had nothing added, and so reaches nothing. */
void flush_tallies(Lowering *lowering) {
    Builder *builder = lowering->builder;
    TermList terms = tallied_terms(lowering);
    if (terms.count == 0) return;
    emit_comment(builder, "Add the block's tally to the whole.");
    builder->span = lowering->terms[terms.items[0]].span;
    emit_barrier(builder);
    FOR_EACH (const TermId, id, terms) {
        const Term *store = group_term(lowering->group, *id);
        builder->span = lowering->terms[*id].span;
        ValueId index = open_elements(lowering, *id);
        ValueId total = load_shared(builder, lowering->terms[*id].staging, index);
        int copies = lowering->routes[*id].copies;
        for (int distance = 1; distance < copies; distance *= 2)
            total = named(builder, "total", BINARY(ADD, total, emit_like(builder, DO_SHUFFLE, total, distance)));
        ValueId is_first = BINARY(EQUAL, emit_own_copy(lowering, *id), emit_integer(builder, TKC_U32, 0));
        ValueId is_something = BINARY(AND, is_first, emit_is_something(builder, total));
        index = BINARY(QUOTIENT, index, emit_integer(builder, TKC_U32, copies));
        if (counts(lowering, *id))
            total = BINARY(MULTIPLY, emit_cast(builder, store->type, total), emit_leaf(lowering, store->operands[0]));
        emit(builder, (Instruction){DO_ACCUMULATE, store->type, 1, 3, (ValueId[]){index, is_something, total},
                                    .memory = lowering->terms[*id].memory});
        emit_end(builder);
    }
}

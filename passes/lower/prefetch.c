/* Prefetching. A block that waits, at a barrier or for the blocks before it, has no load in flight. So it first asks L2
 * for what a later turn or a later block will load. */
#include "passes/lower/lowering.h"

/* Asks for the sweep's loads as they would be so many vectors further along the dimension. */
static void prefetch_ahead(Lowering *lowering, const Sweep *sweep, int number, ValueId distance, ValueId exists) {
    Builder *builder = lowering->builder;
    Mask unopened = schedule_dimensions_at(lowering->schedule, LEVEL_LOOP) & ~lowering->open_loops;
    TermList needed = find_needed_terms(lowering, sweep, true);
    Elements elements = {0};
    ValueId own = emit_vector(lowering, number);
    move_to_vector(lowering, number, BINARY(ADD, own, emit_cast(builder, type_of(builder, own), distance)));
    FOR_EACH (const TermId, id, needed) {
        const Term *term = group_term(lowering->group, *id);
        Mask varies = lowering->terms[*id].varies;
        if (term->kind != TERM_LOAD || term->operand_count || lowering->routes[*id].kind != ROUTE_DIRECT) continue;
        for (int slot = 0; slot < lowering->end_slot && has_bit(varies, number) && !(varies & unopened); slot++) {
            Element element = global_element(lowering, *id, slot);
            element.guard = BINARY(AND, element.guard, exists);
            PUSH(lowering->plan->arena, &elements, element);
        }
    }
    emit_prefetches(lowering, &elements);
    move_to_vector(lowering, number, own);
}

static int64_t vectors_of_a_tile(const Dimension *dimension) {
    return dimension_tile(dimension) / dimension->factors[LEVEL_VECTOR];
}

void prefetch_turn(Lowering *lowering, const Sweep *sweep, int number) {
    Builder *builder = lowering->builder;
    const Dimension *dimension = &lowering->schedule->dimensions[number];
    ValueId turn = lowering->loop_counters[number];
    ValueId later = BINARY(ADD, turn, emit_integer(builder, type_of(builder, turn), lowering->schedule->prefetch));
    int64_t tiles = lowering->schedule->prefetch * dimension->factors[LEVEL_GRID] * dimension->factors[LEVEL_CLUSTER];
    Type type = type_of(builder, emit_vector(lowering, number));
    ValueId distance =
        emit_integer_size(builder, (Role){"ahead", bit(number)}, type, tiles * vectors_of_a_tile(dimension));
    prefetch_ahead(lowering, sweep, number, distance, BINARY(LESS, later, value_of(builder, turn)->operands[0]));
}

/* Along a chain, a turn is a block for each multiprocessor. */
void prefetch_part(Lowering *lowering, const Sweep *sweep) {
    Builder *builder = lowering->builder;
    const Schedule *schedule = lowering->schedule;
    if (!lowering->group->shared_out || !group_has_scan(lowering->group)) return;
    int number = schedule->count - 1;
    int64_t blocks = (int64_t)schedule->prefetch * lowering->plan->target.multiprocessors;
    int64_t tiles = ceiling_divide(
        blocks, schedule_factor(schedule, schedule->fastest == number ? 0 : bit(schedule->fastest), LEVEL_GRID));
    ValueId last =
        emit_integer_size(builder, (Role){"last_ahead", 0}, TKC_U32, larger(lowering->group->parts - tiles, 0));
    Type type = type_of(builder, emit_vector(lowering, number));
    ValueId distance = emit_integer_size(builder, (Role){"ahead", bit(number)}, type,
                                         tiles * vectors_of_a_tile(&schedule->dimensions[number]));
    prefetch_ahead(lowering, sweep, number, distance, BINARY(LESS, emit_grid_place(lowering, number), last));
}

/* The two ends of a peeled row. Its head reaches to the first aligned element, its body is whole vectors, and its tail
 * is what is left. The head and the tail together are its ends. */
#include "passes/lower/lowering.h"

static const Dimension *peeled_dimension(const Lowering *lowering) {
    return &lowering->schedule->dimensions[lowering->peeled];
}

static int64_t width_of(const Lowering *lowering) { return peeled_dimension(lowering)->factors[LEVEL_VECTOR]; }

ValueId emit_head(Lowering *lowering) {
    Builder *builder = lowering->builder;
    ValueId start = emit_index(lowering, (Point){lowering->row_start, .anchor = lowering->row_start.offset});
    ValueId negated = UNARY(NEGATE, emit_cast(builder, TKC_U32, start));
    return BINARY(AND, negated, emit_integer(builder, TKC_U32, width_of(lowering) - 1));
}

ValueId emit_body(Lowering *lowering) {
    Builder *builder = lowering->builder;
    ValueId extent = emit_extent(lowering, lowering->peeled);
    Type type = type_of(builder, extent);
    ValueId rest = BINARY(SUBTRACT, extent, emit_cast(builder, type, emit_head(lowering)));
    return BINARY(AND, rest, emit_integer(builder, type, -width_of(lowering)));
}

ValueId emit_end_position(Lowering *lowering) {
    Builder *builder = lowering->builder;
    ValueId body = emit_body(lowering);
    ValueId place = emit_index(lowering, (Point){.index = lowering->places[lowering->peeled]});
    ValueId is_head = BINARY(LESS, place, emit_head(lowering));
    place = emit_cast(builder, type_of(builder, body), place);
    return WHERE(is_head, place, BINARY(ADD, place, body));
}

/* A loop takes the ends in its first turn. */
ValueId emit_has_end(Lowering *lowering) {
    Builder *builder = lowering->builder;
    ValueId position = emit_end_position(lowering);
    ValueId is_inside = BINARY(LESS, position, emit_extent(lowering, lowering->peeled));
    if (peeled_dimension(lowering)->factors[LEVEL_LOOP] == 1) return is_inside;
    ValueId turn = lowering->loop_counters[lowering->peeled];
    return BINARY(AND, is_inside, BINARY(EQUAL, turn, emit_integer(builder, type_of(builder, turn), 0)));
}

bool is_aligned_here(const Lowering *lowering, const Layout *layout, Type type, Index index, int lanes) {
    if (!has_bit(index.sum->variables, VARIABLE_HEAD) || lanes > width_of(lowering))
        return is_aligned(layout, type, index, lanes);
    Index head = index_variable(lowering->pool, VARIABLE_HEAD, width_of(lowering));
    Index body_start = index_add(lowering->pool, lowering->row_start, 1, head);
    return is_aligned(layout, type, index_add(lowering->pool, index, -1, body_start), lanes);
}

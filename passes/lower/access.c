/* Vectorisation: gather a thread's accesses of single elements into the widest aligned loads and stores.
 * It looks only at addresses, so it serves a reversed, interleaved or transposed tensor as well as a plain one, and it
 * never touches an element that nobody asked for. */
#include <stdlib.h>

#include "passes/lower/lowering.h"

static int compare_numbers(int64_t a, int64_t b) { return (a > b) - (a < b); }

static int compare_points(const Point *a, const Point *b) {
    if (a->index.sum != b->index.sum) return compare_numbers(a->index.sum->number, b->index.sum->number);
    return a->slot != b->slot ? compare_numbers(a->slot, b->slot) : compare_numbers(a->index.offset, b->index.offset);
}

static int compare_elements(const void *left, const void *right) {
    const Element *a = left;
    const Element *b = right;
    if (a->guard != b->guard) return compare_numbers(a->guard, b->guard);
    if (a->memory != b->memory) return compare_numbers(a->memory, b->memory);
    int order = compare_points(&a->point, &b->point);
    return order ? order : compare_numbers(a->origin.span.offset, b->origin.span.offset);
}

static bool is_at(const Element *element, const Element *first, int64_t lane) {
    return element->memory == first->memory && element->guard == first->guard &&
           element->point.slot == first->point.slot &&
           index_equal(element->point.index, index_shift(first->point.index, lane));
}

/* Elements that one instruction serves. Several loads may want the same lane. */
typedef struct {
    const Element *first, *end;
    Type type;
    int lanes;
    Address address;
    ValueId value;
} Run;

static Run longest_run(const Lowering *lowering, bool loads, const Element *first, const Element *end) {
    static const Layout aligned;
    const Memory *memory = &lowering->builder->kernel->memories.items[first->memory];
    const Layout *layout =
        memory->space == SPACE_GLOBAL ? &lowering->plan->buffers.items[memory->buffer].layout : &aligned;
    Run run = {first, first + 1, memory->type, .lanes = 1};
    const Element *next = first;
    for (int lanes = 1; lanes * type_size(run.type) <= VECTOR_BYTES && next < end && is_at(next, first, lanes - 1);
         lanes++) {
        do next++;
        while (loads && next < end && is_at(next, first, lanes - 1));
        if (is_power_of_two(lanes) && is_aligned_here(lowering, layout, run.type, first->point.index, lanes))
            run = (Run){first, next, run.type, .lanes = lanes};
    }
    return run;
}

static ValueId emit_access(Builder *builder, InstructionKind kind, Run run) {
    builder->origin = run.first->origin;
    ValueId operands[] = {run.address.base, run.first->guard, run.value};
    return emit(builder, (Instruction){kind, run.type, run.lanes, ACCESS_VALUE + (kind == DO_STORE), operands,
                                       run.address.step, .memory = run.first->memory});
}

static void deal_lanes(Lowering *lowering, Run run) {
    Builder *builder = lowering->builder;
    builder->origin = run.first->origin;
    ValueId loaded = run.value;
    if (lowering->schedule->wait == WAIT_PACKED && loaded < lowering->sweep_start && run.lanes > 1)
        loaded = emit_like(builder, DO_PIN, loaded, lowering->sweep_start);
    for (const Element *element = run.first; element < run.end; element++) {
        int64_t lane = element->point.index.offset - run.first->point.index.offset;
        *element->value = run.lanes == 1
                              ? loaded
                              : emit(builder, (Instruction){DO_EXTRACT, run.type, 1, 1, &loaded, .immediate = lane});
    }
}

/* The vector that the run's values are the lanes of, in order, or NONE. */
static ValueId find_source_vector(const Builder *builder, Run run) {
    ValueId source = NONE;
    for (int lane = 0; lane < run.lanes; lane++) {
        const Instruction *value = value_of(builder, *run.first[lane].value);
        if (value->kind != DO_EXTRACT || value->immediate != lane) return NONE;
        if (lane > 0 && value->operands[0] != source) return NONE;
        source = value->operands[0];
    }
    return value_of(builder, source)->lanes == run.lanes ? source : NONE;
}

static bool is_narrowing(const Builder *builder, ValueId id) {
    const Instruction *value = value_of(builder, id);
    return value->kind == DO_APPLY && value->op == OP_CAST && is_float(value->type) && is_narrow(value->type);
}

/* The GPU rounds two floats to a narrow type in one instruction. */
static ValueId emit_pair(Builder *builder, Type type, ValueId low, ValueId high) {
    if (!is_narrowing(builder, low) || !is_narrowing(builder, high))
        return emit(builder, (Instruction){DO_VECTOR, type, 2, 2, .operands = (ValueId[]){low, high}});
    ValueId wide[] = {value_of(builder, low)->operands[0], value_of(builder, high)->operands[0]};
    return emit(builder, (Instruction){DO_PACK, type, 2, 2, .operands = wide});
}

static ValueId gather_vector(Builder *builder, Run run) {
    if (run.lanes == 1) return *run.first->value;
    ValueId source = find_source_vector(builder, run);
    if (source != NONE) return source;
    bool pairs = is_float(run.type) && is_narrow(run.type);
    ValueId parts[VECTOR_BYTES] = {0};
    int count = 0;
    for (const Element *element = run.first; element < run.end; element += 1 + pairs)
        parts[count++] = pairs ? emit_pair(builder, run.type, *element[0].value, *element[1].value) : *element->value;
    return count == 1 ? parts[0]
                      : emit(builder, (Instruction){DO_VECTOR, run.type, run.lanes, count, .operands = parts});
}

/* The accesses come one after another, in order of their guards, so that a back end can test each guard once. */
void emit_accesses(Lowering *lowering, InstructionKind load_or_store, Elements *elements) {
    if (elements->count == 0) return;
    Builder *builder = lowering->builder;
    bool loads = load_or_store == DO_LOAD;
    qsort(elements->items, (size_t)elements->count, sizeof(Element), compare_elements);
    ARRAY(Run) runs = {0};
    const Element *end = elements->items + elements->count;
    for (const Element *element = elements->items; element < end;) {
        Run run = longest_run(lowering, loads, element, end);
        builder->origin = (Origin){element->origin.span, NULL};
        run.address = emit_address(lowering, element->point);
        if (!loads) run.value = gather_vector(builder, run);
        if (loads || !is_constant(builder, element->guard, false)) PUSH(builder->arena, &runs, run);
        element = run.end;
    }
    FOR_EACH (Run, run, runs) run->value = emit_access(builder, load_or_store, *run);
    for (int i = 0; loads && i < runs.count; i++) deal_lanes(lowering, runs.items[i]);
}

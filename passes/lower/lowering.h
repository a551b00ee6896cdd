/* What the parts of the lowering share.
 *
 * A thread holds several points of the domain at once, one for each combination of its dimensions' unroll and vector
 * steps. These are its slots. A term has one value for each slot of the dimensions that it varies over, and keeps it
 * under the slot whose other steps are 0. */
#ifndef PASSES_LOWER_LOWERING_H
#define PASSES_LOWER_LOWERING_H

#include "ir/group/schedule.h"
#include "passes/lower/builder.h"

/* The variables of a kernel's index expressions. Each dimension has a loop counter. */
enum { VARIABLE_BLOCK, VARIABLE_THREAD, VARIABLE_LOOP };

typedef struct {
    int parts[MAX_DIMENSIONS]; /* What each dimension's step adds to the slot's number. */
    Index positions[MAX_DIMENSIONS];
    Index axes[MAX_AXES];
} Slot;

typedef struct {
    Mask varies;      /* Dimensions. */
    ValueId *values;  /* By slot. */
    bool is_finished; /* For a reduction: its values are at hand. */
    int memory;       /* For a load or a store, its array. For a reduction, its first shared array or NONE. */
    int argument;
} TermState;

typedef struct {
    const Plan *plan;
    const Group *group;
    const Schedule *schedule;
    IndexPool *pool;
    Builder *builder;
    TermState *terms;
    const int *depths;

    Slot *slots;
    int slot_count;
    Index first_positions[MAX_DIMENSIONS]; /* At slot 0, in a loop's first turn. */
    ValueId loop_counters[MAX_DIMENSIONS];

    Mask open_loops;
    bool is_unmasked;    /* Every slot is known to lie inside the domain. */
    ValueId sweep_start; /* The first instruction of the current pass over the data. */
} Lowering;

/* ---- geometry.c: where a thread is ---- */

void place_slots(Lowering *lowering);

/* The slot under which a term that varies over these dimensions keeps its value for this one. */
int project_slot(const Lowering *lowering, int slot, Mask dimensions);

static inline ValueId *term_value(const Lowering *lowering, TermId id, int slot) {
    return &lowering->terms[id].values[project_slot(lowering, slot, lowering->terms[id].varies)];
}

/* This thread's or block's place among those that the dimensions' factors at one level make. */
Index place_among(const Lowering *lowering, Mask dimensions, Level level);

/* The bits of a lane's number that the dimensions use. */
Mask lane_bits(const Lowering *lowering, Mask dimensions);

/* In 32 bits wherever the bounds allow. */
ValueId emit_index(Lowering *lowering, Index index);
ValueId emit_is_negative(Lowering *lowering, Index index);

/* Whether the slot is inside the dimensions' extents. */
ValueId emit_is_inside(Lowering *lowering, int slot, Mask dimensions);

/* ---- access.c: loads and stores, as wide as they can be ---- */

typedef struct {
    int memory;
    Index index;
    ValueId guard;
    ValueId *value; /* What to store, or where to put what is loaded. */
    Origin origin;
} Element;

typedef ARRAY(Element) Elements;

void emit_accesses(Lowering *lowering, InstructionKind load_or_store, Elements *elements);

/* ---- reduce.c: a reduction at each level ---- */

typedef struct Reduction Reduction;

/* Call this before the reduction's loops, if it has any. */
Reduction *begin_reduction(Lowering *lowering, TermId id, bool has_loops);

/* Call these inside the loops: the first for each slot, once its operands have values, and then the second. */
void fold_slot(Lowering *lowering, Reduction *reduction, int slot);
void end_turn(Lowering *lowering, Reduction *reduction);

/* Call this after the loops. Every thread that took part gets the results, as the terms' values. */
void finish_reductions(Lowering *lowering, Reduction *const *reductions, int count);

/* ---- points.c: the body of a sweep ---- */

typedef ARRAY(TermId) TermList;

/* One pass over the data, for the sake of some reductions and stores. */
typedef struct {
    TermList sinks;
    ARRAY(Reduction *) reductions;
} Sweep;

/* The terms under the sweep's sinks, in order. The search stops at reductions, or only at finished ones. */
TermList find_needed_terms(const Lowering *lowering, const Sweep *sweep, bool into_reductions);

/* Call this inside all the sweep's loops, once the reductions that it needs are finished. */
void visit_points(Lowering *lowering, const Sweep *sweep);

#endif

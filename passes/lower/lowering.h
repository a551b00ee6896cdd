/* What the parts of the lowering share.
 *
 * A thread holds several points of the domain at once, one for each combination of its dimensions' unroll and vector
 * steps. These are its slots. A term has one value for each slot of the dimensions that it varies over, and keeps it
 * under the slot whose other steps are 0. */
#ifndef PASSES_LOWER_LOWERING_H
#define PASSES_LOWER_LOWERING_H

#include "ir/schedule/peel.h"
#include "ir/schedule/route.h"
#include "passes/emit/builder.h"

/* The variables of a kernel's index expressions. Each dimension has one, which numbers the vectors along it. They say
 * nothing of blocks and loops, so that an expression has the same form however many of those there are. A peeled row
 * adds the length of its head, and the position of this thread's element of its ends. */
enum { VARIABLE_THREAD, VARIABLE_HEAD, VARIABLE_END, VARIABLE_VECTOR };

/* Where a slot lies along one dimension. A dimension that one thread holds whole counts as a single vector. */
typedef struct {
    int part, lane_part; /* What it adds to the slot's number, and how much of that is for the lane. */
    int lane;
    ValueId is_inside; /* As last emitted, or NONE. */
    int64_t vectors;   /* How far its vector is ahead of the thread's first. */
} Step;

typedef struct {
    Step steps[MAX_DIMENSIONS];
    Index axes[MAX_AXES];
} Slot;

typedef struct {
    Mask varies;      /* Dimensions. */
    ValueId *values;  /* By slot. */
    Index *indices;   /* By slot: its index over the kernel's variables, once point_at has worked that out. */
    bool is_finished; /* Its values are at hand for later sweeps. */
    int memory;       /* For a load or a store, its array. For a reduction, its first shared array or NONE. */
    Span span;        /* The source that its instructions serve. */
    int argument;
    int staging;       /* For a load or a store that is not direct, its shared array. */
    bool is_spliced;   /* See peel.h. */
    bool is_for_owner; /* See update.h. */
    struct Key *keys;  /* For a sorting whose keys never leave the registers. */
    ValueId *carries;  /* For a scan in a loop, by slot, the cells that hold what the earlier turns add up to. */
} TermState;

typedef struct {
    const Plan *plan;
    const Group *group;
    const Schedule *schedule;
    IndexPool *pool; /* A fresh one, so that the order of its sums owes nothing to earlier passes. */
    Builder *builder;
    TermState *terms;
    const Route *routes;
    const Schedule *grid; /* Whose order the blocks are numbered in. It is `schedule`, except while a tile moves. */

    Slot *slots;
    int slot_count;
    int first_slot, end_slot;     /* Those being visited. A loop leaves out the ends of a peeled row. */
    Mask gridded;                 /* The dimensions that read the block's number. */
    Index places[MAX_DIMENSIONS]; /* This thread's, among its block's along the dimension. */
    ValueId loop_counters[MAX_DIMENSIONS];
    ValueId vectors[MAX_DIMENSIONS]; /* What emit_vector last gave, or NONE. */

    int peeled;       /* The dimension that is, or NONE. */
    Index row_start;  /* Where that one starts in memory. */
    int64_t margin;   /* What each of its ends takes for the sake of splicing. */
    int64_t boundary; /* The elements to a multiple of which its body is aligned. */
    Spacing spacing;  /* Of its rows. */
    ValueId head;     /* The elements before its body. */

    Mask open_loops;
    Mask masked;           /* The dimensions in which a slot may lie past the extent. */
    ValueId sweep_start;   /* The first instruction of the current pass over the data. */
    bool peers_have_begun; /* The cluster's first barrier has been awaited. */
} Lowering;

/* ---- geometry.c: where a thread is ---- */

static inline const Dimension *dimension_at(const Lowering *lowering, int number) {
    return &lowering->schedule->dimensions[number];
}

static inline Index thread_index(const Lowering *lowering) {
    return index_variable(lowering->pool, VARIABLE_THREAD, schedule_threads(lowering->schedule));
}

void place_slots(Lowering *lowering);

/* The slot under which a term that varies over these dimensions keeps its value for this one. */
int project_slot(const Lowering *lowering, int slot, Mask dimensions);

static inline Origin term_origin(const Lowering *lowering, TermId id) {
    return (Origin){lowering->terms[id].span, group_term(lowering->group, id)->origin.name};
}

static inline ValueId *term_value(const Lowering *lowering, TermId id, int slot) {
    return &lowering->terms[id].values[project_slot(lowering, slot, lowering->terms[id].varies)];
}

/* This thread's or block's place among those that the dimensions' factors at one level make. */
Index place_among(const Lowering *lowering, Mask dimensions, Level level);

/* Among the threads of its block along the dimensions, with the lanes lowest. */
Index place_in_team(const Lowering *lowering, Mask dimensions);

/* The bits of a lane's number that the dimensions use. */
Mask lane_bits(const Lowering *lowering, Mask dimensions);

/* Where this block is along a dimension: among the grid's factor, and with its rank among the cluster's too. */
ValueId emit_grid_place(Lowering *lowering, int wanted);
ValueId emit_block_place(Lowering *lowering, int number);
ValueId emit_rank(Lowering *lowering);

/* A slot's position along a dimension, counted from the start of the block's tile. */
Index position_in_tile(const Lowering *lowering, int slot, int number);

/* The number of the vector that slot 0 holds along a dimension: in its loop's first turn, and in this one. */
ValueId emit_first_vector(Lowering *lowering, int number);
ValueId emit_vector(Lowering *lowering, int number);

ValueId emit_extent(Lowering *lowering, int number);

/* Makes slot 0 hold this vector instead, until the current region ends. NONE stands for that of the loop's counter. */
void move_to_vector(Lowering *lowering, int number, ValueId vector);

/* Whether the dimension ends in the middle of a vector, whose lanes then need a guard each. */
bool is_ragged(const Dimension *dimension);

/* Whether the slot is inside the dimensions' extents. */
ValueId emit_is_inside(Lowering *lowering, int slot, Mask dimensions);

/* ---- ends.c: a peeled row ---- */

/* The first sets `peeled`, `margin`, `boundary` and `spacing`, and marks the loads that are spliced. The second sets
 * `row_start` and `head`, once the slots are placed. */
void plan_ends(Lowering *lowering);
void find_head(Lowering *lowering);

/* The elements in its whole vectors. */
ValueId emit_body(Lowering *lowering);

/* This thread's element of the row's ends, and whether it has one. */
ValueId emit_end_position(Lowering *lowering);
ValueId emit_has_end(Lowering *lowering);

/* As is_aligned, but knowing that the body starts aligned. */
bool is_aligned_here(const Lowering *lowering, const Layout *layout, Type type, Index index, int lanes);

/* ---- memory/address.c: index expressions as instructions ---- */

/* An index over the kernel's variables. It has its true value only in a slot that is inside the domain. */
typedef struct {
    Index index;
    int slot;       /* The first whose vectors the variables mean. */
    int64_t anchor; /* The term's offset in slot 0, whose argument the nearby offsets share. */
    bool is_shared; /* It is in shared memory, whose layout no size decides. */

    /* What else the address adds, unless the divisor is 0. Its type holds the whole address. */
    ValueId base;
    int64_t base_divisor;
} Point;

/* Where a term's index is in a slot, and where any index over the group's axes is. */
Point point_at(const Lowering *lowering, TermId id, int slot);
Point point_of(const Lowering *lowering, Index index, int slot);

/* A value, and a constant that an access can add to it for nothing. */
typedef struct {
    ValueId base;
    int64_t step;
} Address;

/* In 32 bits wherever the bounds allow. */
Address emit_address(Lowering *lowering, Point point);
ValueId emit_index(Lowering *lowering, Point point);

ValueId emit_is_negative(Lowering *lowering, Point point);

/* For an index that is never negative. */
ValueId emit_is_zero(Lowering *lowering, Point point);

/* ---- memory/access.c: loads and stores, as wide as they can be ---- */

typedef struct {
    int memory;
    Point point;
    ValueId guard;
    ValueId *value; /* What to store, or where to put what is loaded. */
    Origin origin;
    int most_spliced; /* The lanes that a load off alignment may take from two aligned vectors, or 0. */
} Element;

typedef ARRAY(Element) Elements;

void emit_accesses(Lowering *lowering, InstructionKind load_or_store, Elements *elements);

void emit_additions(Lowering *lowering, Elements *elements);

/* One element of a shared array. */
ValueId load_shared(Builder *builder, int memory, ValueId index);
void store_shared(Builder *builder, int memory, ValueId index, ValueId guard, ValueId value);

void emit_prefetches(Lowering *lowering, Elements *elements);

/* Moves each element to the one at the same place in the other list, and ignores their values. What goes from global to
 * shared memory has landed only after a drain. */
void emit_transfer(Lowering *lowering, Elements *from, Elements *to);

/* ---- quotients.c: a vector's lanes over one divisor ---- */

/* Whether the term is a division whose lanes may gain by going together. */
bool shares_divisor(const Lowering *lowering, TermId id);

/* Gives it its values in the slots of one vector, once its operands have theirs. */
bool try_dividing_together(Lowering *lowering, TermId id, int first, int end);

/* ---- reduce/reduce.c: a reduction at each level ---- */

typedef struct Reduction Reduction;
typedef ARRAY(Reduction *) Reductions;
typedef ARRAY(TermId) TermList;

/* Such as "sum of products". */
const char *reducer_noun(Reducer reducer);

/* Starts those of the terms that are reductions. Call this before their loops, if they have any. */
Reductions begin_reductions(Lowering *lowering, const TermList *terms, bool has_loops);

/* Call these inside the loops: the first for each slot, once its operands have values, and then the second. */
void fold_slot(Lowering *lowering, Reduction *reduction, int slot);
void end_turn(Lowering *lowering, Reduction *reduction);

/* Call this after the loops. Every thread that took part gets the results, as the terms' values. */
void finish_reductions(Lowering *lowering, const Reductions *reductions);

/* ---- reduce/exchange.c: merging across warps and blocks ---- */

/* Call this at the start of the kernel. */
void greet_peers(Lowering *lowering);

/* ---- lines/scan.c ---- */

ValueId scan_identity(Builder *builder, const Term *scan);

/* Call the first just before the scan's loop, if it has one. The second gives it values, once its operand has. */
void begin_scan(Lowering *lowering, TermId id);
void emit_scan(Lowering *lowering, TermId id);

/* ---- lines/chain.c: a scan across blocks ---- */

/* Takes the block's totals of so many lines from shared memory, from element `first` on. After them it leaves, as
 * [level][line], what the earlier blocks add up to at each level of the chain. */
void poll_chain(Lowering *lowering, TermId id, int64_t first, int64_t lines);

/* One of those lines, as a thread has read it back. */
typedef struct {
    ValueId number;
    int64_t lines;
    ValueId total, *levels;
    ValueId posts; /* Whether this thread stands for the line's others. */
} ChainLine;

/* Gives all that lies before the block. */
ValueId finish_chain_line(Lowering *lowering, TermId id, ChainLine line);

/* ---- lines/sort.c ---- */

/* Call the first in each turn, once the sorting's operands have values, and the second after its loops. */
void file_keys(Lowering *lowering, TermId id);
void sort_keys(Lowering *lowering, TermId id);
ValueId read_sorted(Lowering *lowering, TermId id, int slot);

/* ---- memory/staging.c: accesses that go through shared memory ---- */

/* Call these before the first sweep and after the last. */
void stage_in(Lowering *lowering);
void stage_out(Lowering *lowering);

/* Such an access's element in shared memory, for one in global memory. */
Element staged_element(Lowering *lowering, TermId id, int slot, Element global);

/* The two sides of a move between the memories. */
typedef struct {
    Elements global, shared;
} Move;

void emit_move(Lowering *lowering, TermId id, Move *move);

/* Covers the same tile with vectors of this width, taking as many of the lanes and warps as divide it. */
void deal_threads(Dimension *dimension, int64_t width, int64_t *lanes, int64_t *warps);

/* Where the slot's row or run starts in the shared array. It is counted over all the dimensions but these. */
Index place_of_row(const Lowering *lowering, const Route *route, Mask along, int slot);

/* ---- memory/runs.c: runs of a staged tile ---- */

/* Whether masked slots or splices read elements of the shared array that nothing wrote. */
bool reads_past_runs(Lowering *lowering, TermId id);

void move_runs(Lowering *lowering, TermId id);
Element run_element(Lowering *lowering, TermId id, int slot, Element element);

/* ---- memory/tally.c: scatters that add up in shared memory first ---- */

/* Call these before the first sweep and after the last. */
void clear_tallies(Lowering *lowering);
void flush_tallies(Lowering *lowering);

/* The element of the block's tally that stands for one in global memory. */
Element tallied_element(Lowering *lowering, TermId id, Element global);

/* ---- sweeps.c ---- */

/* Does all the stores, and the reductions that they need. */
void emit_sweeps(Lowering *lowering);

void open_loop(Lowering *lowering, int dimension);
void close_loop(Lowering *lowering, int dimension);

/* ---- points.c: the body of a sweep ---- */

/* One pass over the data, for the sake of some reductions and stores. */
typedef struct {
    TermList sinks;
    Reductions reductions;
} Sweep;

/* The terms under the sweep's sinks, in order. The search stops at finished terms, and may at any reduction. */
TermList find_needed_terms(const Lowering *lowering, const Sweep *sweep, bool into_reductions);

/* A term that needs no operand, no load and no reduction. */
ValueId emit_leaf(Lowering *lowering, TermId id);

/* Whether this thread is the first along each of the dimensions. */
ValueId emit_is_first_along(Lowering *lowering, Mask dimensions);

/* A load's or a store's element in global memory. */
Element global_element(Lowering *lowering, TermId id, int slot);

/* Does the loads or the stores among the terms, in the slots being visited. */
void access_all(Lowering *lowering, const TermList *terms, TermKind kind);

/* Starts the loads that need no reduction and do not vary along the dimension, for later sweeps to find. */
void load_ahead(Lowering *lowering, int number);

/* Call this inside all the sweep's loops, once the reductions that it needs are finished. */
void visit_points(Lowering *lowering, const Sweep *sweep);

/* ---- memory/prefetch.c ---- */

bool prefetches_chain(const Lowering *lowering);

/* Call the first at the start of each turn of the dimension's loop, and the second when a chained scan has its data. */
void prefetch_turn(Lowering *lowering, const Sweep *sweep, int number);
void prefetch_part(Lowering *lowering, TermId scan);

#endif

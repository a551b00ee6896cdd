/* Staging: turn a graph into groups of one store each, folding every view into an index expression.
 *
 * A backward sweep asks each node for its value at some coordinates, and the node passes that demand on to its
 * operands. A node may instead be given a buffer and a stage of its own, and then answers demands with loads. A forward
 * sweep builds one term for each demand. So a cheap producer is repeated in each consumer, because arithmetic costs
 * less than a trip to memory; the rest start apart, and merging decides. */
#include <assert.h>
#include <string.h>

#include "passes/fuse/fuse.h"

enum {
    CHEAP = 48, /* The instructions that are worth repeating to save a temporary. */
    LOAD_COST = 4,
    MANY_REPEATS = 8,
    MAX_INDEX_SIZE = 64, /* These two bound the growth of addresses under long chains of views and joins. */
    MAX_GUARD_DEPTH = 16,
};

/* A chain of tests that says where an operand of a concat exists. */
typedef struct {
    int outer, depth;
    Index test;
    bool wanted;
} Guard;

typedef struct {
    Group *group;
    int buffer, demand_count;
} Stage;

typedef struct {
    Stage *stage;
    int guard;
    Index *coordinates;
    int next;                /* The same node's next demand. */
    int operands[MAX_ARITY]; /* The demands that this one made. */
    bool is_stored;          /* It is the value that its stage writes. */
    TermId term;
} Demand;

typedef struct {
    int first_demand, demand_count;
    int first_result;
    int cost;   /* Of computing it from loads, with nothing shared. */
    int buffer; /* Where it is kept, if it is. */
} NodeState;

typedef struct {
    Plan *plan;
    IndexPool *pool;
    const int *destinations;
    NodeState *nodes;
    int *next_result; /* Links the results that are one node. */
    ARRAY(Demand) demands;
    ARRAY(Guard) guards;
    Map demand_numbers, guard_numbers;
} Stager;

/* ---- Buffers and domains ---- */

int add_temporary(Plan *plan, Type type, const Shape *shape) {
    const char *name = arena_format(plan->arena, "t%d", plan->buffers.count);
    return PUSH(plan->arena, &plan->buffers,
                (Buffer){BUFFER_TEMPORARY, name, type, shape, dense_layout(shape), .offset = NONE});
}

static int add_table(Plan *plan, const Node *node) {
    const char *name = arena_format(plan->arena, "table%d", plan->buffers.count);
    return PUSH(plan->arena, &plan->buffers,
                (Buffer){BUFFER_TABLE, name, node->type, node->shape, dense_layout(node->shape), .table = node->table});
}

/* A part of a tensor: so many elements along each axis, from a first one. */
typedef struct {
    Shape shape;
    int64_t firsts[MAX_RANK];
} Window;

/* A group over a window. Extents of 1 get no axis. */
static Group *group_over(IndexPool *pool, const Window *window, Index *coordinates) {
    Domain domain = {0};
    for (int axis = 0; axis < window->shape.rank; axis++) {
        int64_t extent = window->shape.extents[axis];
        coordinates[axis] = index_shift(index_variable(pool, domain.count, extent), window->firsts[axis]);
        if (extent > 1) domain.extents[domain.count++] = extent;
    }
    return group_create(pool, &domain);
}

/* Coordinates along an extent of 1 are ignored, so a reduction's store can use those of its operand. */
static TermId add_access(const Plan *plan, Group *group, Term access, const Index *coordinates, TermId operand) {
    const Buffer *buffer = &plan->buffers.items[access.buffer];
    access.type = buffer->type;
    access.index = index_constant(0);
    for (int axis = 0; axis < buffer->shape->rank; axis++)
        if (buffer->shape->extents[axis] > 1)
            access.index = index_add(group->pool, access.index, buffer->layout.strides[axis], coordinates[axis]);
    if (operand != NONE) access.operands[access.operand_count++] = operand;
    return group_add(group, access);
}

Group *make_copy(const Plan *plan, IndexPool *pool, int from, int to, Origin origin) {
    Index coordinates[MAX_RANK];
    Group *group = group_over(pool, &(Window){.shape = *plan->buffers.items[to].shape}, coordinates);
    TermId value = add_access(plan, group, (Term){TERM_LOAD, .buffer = from, .origin = origin}, coordinates, NONE);
    add_access(plan, group, (Term){TERM_STORE, .buffer = to, .origin = origin}, coordinates, value);
    return group;
}

/* ---- The backward sweep ---- */

static const Node *node_at(const Stager *stager, NodeId id) { return graph_node(stager->plan->graph, id); }

static const Demand *demand_at(const Stager *stager, int number) {
    assert(stager->demands.items && number < stager->demands.count);
    return &stager->demands.items[number];
}

/* A node's demands, the latest first. */
#define FOR_EACH_DEMAND(number, stager, state) \
    for (int number = (state)->first_demand; (number) != NONE; (number) = demand_at(stager, number)->next)

static int add_demand(Stager *stager, NodeId id, Demand demand) {
    NodeState *state = &stager->nodes[id];
    demand.next = state->first_demand;
    state->demand_count++;
    demand.stage->demand_count++;
    return state->first_demand = PUSH(stager->plan->arena, &stager->demands, demand);
}

static int demand_value(Stager *stager, NodeId id, Stage *stage, int guard, const Index *coordinates) {
    struct {
        const Stage *stage;
        int node, guard;
        Index coordinates[MAX_RANK];
    } key = {stage, id, guard, {{0}}};
    size_t bytes = (size_t)node_at(stager, id)->shape->rank * sizeof *coordinates;
    memcpy(key.coordinates, coordinates, bytes);
    int *number = map_slot(&stager->demand_numbers, &key, sizeof key - sizeof key.coordinates + bytes);
    if (*number == NONE)
        *number = add_demand(
            stager, id, (Demand){stage, guard, .coordinates = arena_copy(stager->plan->arena, coordinates, bytes)});
    return *number;
}

/* Starts a stage that runs over the window and stores the node in the buffer. */
static int start_stage(Stager *stager, NodeId id, const Window *window, int buffer) {
    Index *coordinates = NEW(stager->plan->arena, Index, window->shape.rank);
    Stage *stage = NEW(stager->plan->arena, Stage, 1);
    *stage = (Stage){group_over(stager->pool, window, coordinates), buffer, 0};
    return add_demand(stager, id, (Demand){stage, NONE, coordinates, .is_stored = true});
}

static int guard_depth(const Stager *stager, int guard) {
    return guard == NONE ? 0 : stager->guards.items[guard].depth;
}

static int add_guard(Stager *stager, int outer, Index test, bool wanted) {
    int64_t key[] = {outer, (intptr_t)test.sum, test.offset, wanted};
    int *number = map_slot(&stager->guard_numbers, key, sizeof key);
    Guard guard = {outer, guard_depth(stager, outer) + 1, test, wanted};
    if (*number == NONE) *number = PUSH(stager->plan->arena, &stager->guards, guard);
    return *number;
}

/* The place along a concat's axis, counted from the start of its second operand. */
static Index past_the_seam(const Stager *stager, const Node *node, const Demand *demand) {
    int axis = node->concat_axis;
    return index_shift(demand->coordinates[axis], -node_at(stager, node->operands[0])->shape->extents[axis]);
}

/* Gives NONE for a side that the demand never reaches. */
static int demand_side(Stager *stager, const Node *node, const Demand *demand, int side) {
    Index seam = past_the_seam(stager, node, demand);
    bool reaches_first = index_low(seam) < 0;
    bool reaches_second = index_high(seam) >= 0;
    if (!(side == 0 ? reaches_first : reaches_second)) return NONE;
    Index coordinates[MAX_RANK] = {0};
    memcpy(coordinates, demand->coordinates, (size_t)node->shape->rank * sizeof *coordinates);
    if (side == 1) coordinates[node->concat_axis] = seam;
    if (node_at(stager, node->operands[side])->shape->extents[node->concat_axis] == 1)
        coordinates[node->concat_axis] = index_constant(0);
    int guard = reaches_first && reaches_second ? add_guard(stager, demand->guard, seam, side == 0) : demand->guard;
    return demand_value(stager, node->operands[side], demand->stage, guard, coordinates);
}

/* Reshapes each run of axes that has the same size on both sides by itself, so that the others keep their coordinates.
 */
static void reshape_coordinates(IndexPool *pool, const Shape *to, const Index *at, const Shape *from, Index *result) {
    for (int axis = 0; axis < from->rank; axis++) result[axis] = index_constant(0);
    for (int i = 0, j = 0; i < to->rank && j < from->rank;) {
        int first_i = i;
        int first_j = j;
        int64_t left = to->extents[i++];
        int64_t right = from->extents[j++];
        while (left != right)
            if (left < right)
                left *= to->extents[i++];
            else
                right *= from->extents[j++];
        Index position = index_flatten(pool, at + first_i, to->extents + first_i, i - first_i);
        if (left > 1) index_unflatten(pool, position, from->extents + first_j, j - first_j, result + first_j);
    }
}

/* Where a view's element lies in its operand. */
static void view_coordinates(IndexPool *pool, const Node *view, const Index *at, const Shape *from, Index *result) {
    if (view->kind == NODE_RESHAPE) {
        reshape_coordinates(pool, view->shape, at, from, result);
        return;
    }
    for (int axis = 0; axis < from->rank; axis++) {
        int source = view->kind == NODE_TRANSPOSE ? view->permutation[axis] : axis;
        result[source] = from->extents[source] == 1 ? index_constant(0) : at[axis];
    }
    if (view->kind == NODE_SLICE)
        result[view->slice.axis] =
            index_add(pool, index_constant(view->slice.start), view->slice.step, result[view->slice.axis]);
}

static void pass_demand_on(Stager *stager, const Node *node, int number) {
    Demand demand = stager->demands.items[number];
    Index viewed[MAX_RANK] = {0};
    if (is_view(node->kind))
        view_coordinates(stager->pool, node, demand.coordinates, node_at(stager, node->operands[0])->shape, viewed);
    const Index *coordinates = is_view(node->kind) ? viewed : demand.coordinates;
    for (int i = 0; i < node->operand_count; i++) {
        int made = node->kind == NODE_CONCAT
                       ? demand_side(stager, node, &demand, i)
                       : demand_value(stager, node->operands[i], demand.stage, demand.guard, coordinates);
        stager->demands.items[number].operands[i] = made;
    }
}

static bool is_unwieldy(const Stager *stager, const Node *node, const Demand *demand) {
    int size = 0;
    for (int axis = 0; axis < node->shape->rank; axis++) size += demand->coordinates[axis].sum->size;
    return size > MAX_INDEX_SIZE || guard_depth(stager, demand->guard) > MAX_GUARD_DEPTH;
}

static bool is_widening(const Stager *stager, const Node *node) {
    return node->kind == NODE_APPLY && node->op == OP_CAST &&
           computed_type(node_at(stager, node->operands[0])->type) == node->type;
}

/* Once an input is overwritten, what replaced it can no longer be computed again. */
static bool is_update(const Stager *stager, int result) {
    return result != NONE && stager->plan->buffers.items[result_buffer(stager->plan, result)].overwrites_input;
}

static bool deserves_buffer(const Stager *stager, NodeId id) {
    const Node *node = node_at(stager, id);
    const NodeState *state = &stager->nodes[id];
    if (node->operand_count == 0) return false;
    if (node->kind == NODE_REDUCE) return true;
    bool computes = !is_view(node->kind) && !is_widening(stager, node);
    if (computes && stager->plan->options.no_fuse) return true;
    if (computes && state->demand_count && is_update(stager, state->first_result)) return true;
    bool is_dear = computes && state->cost > CHEAP;
    if (is_dear && state->demand_count + (state->first_result != NONE) > 1) return true;
    FOR_EACH_DEMAND (number, stager, state) {
        const Demand *demand = demand_at(stager, number);
        int64_t repeats = domain_size(&demand->stage->group->domain, ~(Mask)0) / shape_size(node->shape);
        if (is_dear && (repeats >= MANY_REPEATS || demand->stage->demand_count > MAX_TERMS)) return true;
        if (is_unwieldy(stager, node, demand)) return true;
    }
    return false;
}

/* What a kept node's stage runs over: only as much as is asked for, so that the last row of a norm costs one row. */
static Window find_window(const Stager *stager, NodeId id) {
    const Node *node = node_at(stager, id);
    const NodeState *state = &stager->nodes[id];
    Window window = {.shape = node->kind == NODE_REDUCE ? *node_at(stager, node->operands[0])->shape : *node->shape};
    for (int axis = 0; axis < node->shape->rank && state->first_result == NONE; axis++) {
        int64_t last = node->shape->extents[axis] - 1;
        int64_t low = last;
        int64_t high = 0;
        FOR_EACH_DEMAND (number, stager, state) {
            low = smaller(low, larger(index_low(demand_at(stager, number)->coordinates[axis]), 0));
            high = larger(high, smaller(index_high(demand_at(stager, number)->coordinates[axis]), last));
        }
        if (last == 0) continue;
        window.firsts[axis] = low;
        window.shape.extents[axis] = high - low + 1;
    }
    return window;
}

/* A node that is kept and is also a result is kept in that result. */
static void sweep_backward(Stager *stager, NodeId id) {
    const Node *node = node_at(stager, id);
    NodeState *state = &stager->nodes[id];
    int result = state->first_result;
    if (result == NONE && state->first_demand == NONE) return;
    bool is_kept = deserves_buffer(stager, id);
    if (is_kept && result != NONE) {
        state->buffer = stager->destinations[result];
        result = stager->next_result[result];
    } else if (is_kept) {
        state->buffer = add_temporary(stager->plan, node->type, node->shape);
    }
    for (; result != NONE; result = stager->next_result[result])
        start_stage(stager, id, &(Window){.shape = *node->shape}, stager->destinations[result]);
    if (is_kept) {
        Window window = find_window(stager, id);
        pass_demand_on(stager, node, start_stage(stager, id, &window, state->buffer));
        return;
    }
    FOR_EACH_DEMAND (number, stager, state) pass_demand_on(stager, node, number);
}

/* ---- The forward sweep ---- */

static TermId add_test(Group *group, Index test) {
    return group_add(group, (Term){TERM_TEST, TKC_BOOL, .index = test});
}

static TermId guard_term(const Stager *stager, Group *group, int number) {
    if (number == NONE) return NONE;
    const Guard *guard = &stager->guards.items[number];
    TermId test = add_test(group, guard->test);
    if (!guard->wanted) test = group_add(group, (Term){TERM_APPLY, TKC_BOOL, 1, {test}, .op = OP_NOT});
    TermId outer = guard_term(stager, group, guard->outer);
    return outer == NONE ? test : group_add(group, (Term){TERM_APPLY, TKC_BOOL, 2, {outer, test}, .op = OP_AND});
}

static TermId load_term(const Stager *stager, const Demand *demand, int buffer, Origin origin) {
    Group *group = demand->stage->group;
    Term load = {TERM_LOAD, .buffer = buffer, .origin = origin};
    return add_access(stager->plan, group, load, demand->coordinates, guard_term(stager, group, demand->guard));
}

/* Batch invariance adds the elements up in the order of their positions, whatever their order in memory. */
static Term reduction_term(const Stager *stager, const Node *node, const Demand *demand, Term term) {
    const Shape *shape = node_at(stager, node->operands[0])->shape;
    bool is_ordered = stager->plan->options.is_batch_invariant;
    term.kind = TERM_REDUCE;
    term.reducer = node->reduce.reducer;
    term.reduced = 0;
    term.is_along_rows = is_ordered && node->reduce.axes > first_bits(shape->rank) / 2;
    term.index = index_constant(0);
    FOR_EACH_BIT (axis, node->reduce.axes) {
        term.reduced |= demand->coordinates[axis].sum->variables;
        if (is_ordered || reducer_table[term.reducer].finds_position)
            term.index = index_add(stager->pool, demand->coordinates[axis], shape->extents[axis], term.index);
    }
    return term;
}

static TermId compute_term(const Stager *stager, const Node *node, const Demand *demand) {
    Group *group = demand->stage->group;
    Term term = {.type = node->type, .origin = node->origin};
    for (int i = 0; i < node->operand_count; i++)
        if (demand->operands[i] != NONE)
            term.operands[term.operand_count++] = stager->demands.items[demand->operands[i]].term;
    switch (node->kind) {
    case NODE_PARAMETER: term.kind = TERM_ARGUMENT, term.parameter = node->parameter; break;
    case NODE_CONSTANT:
        term.kind = node->constant.from_size ? TERM_SIZE : TERM_CONSTANT;
        term.constant = node->constant.value;
        break;
    case NODE_IOTA: term.kind = TERM_POSITION, term.index = demand->coordinates[0]; break;
    case NODE_APPLY: term.kind = TERM_APPLY, term.op = node->op; break;
    case NODE_REDUCE: term = reduction_term(stager, node, demand, term); break;
    case NODE_CONCAT:
        if (term.operand_count == 1) return term.operands[0];
        TermId is_first = add_test(group, past_the_seam(stager, node, demand));
        term = (Term){TERM_APPLY, node->type, 3, {is_first, term.operands[0], term.operands[1]}, .op = OP_WHERE};
        term.origin = node->origin;
        break;
    case NODE_GATHER:
    case NODE_SCATTER:
    case NODE_SCAN:
    case NODE_ORDER:
    case NODE_TABLE: /* It is always loaded. */
    case NODE_RESHAPE:
    case NODE_TRANSPOSE:
    case NODE_BROADCAST:
    case NODE_SLICE: return term.operands[0];
    }
    return group_add(group, term);
}

/* A kept node's own stage made its last demand, so it is finished before any that loads from it. */
static void sweep_forward(Stager *stager, NodeId id) {
    const Node *node = node_at(stager, id);
    const NodeState *state = &stager->nodes[id];
    FOR_EACH_DEMAND (number, stager, state) {
        Demand *demand = &stager->demands.items[number];
        Stage *stage = demand->stage;
        bool loads = state->buffer != NONE && state->buffer != stage->buffer;
        demand->term =
            loads ? load_term(stager, demand, state->buffer, node->origin) : compute_term(stager, node, demand);
        if (!demand->is_stored) continue;
        Term store = {TERM_STORE, .buffer = stage->buffer, .origin = node->origin};
        add_access(stager->plan, stage->group, store, demand->coordinates, demand->term);
        PUSH(stager->plan->arena, &stager->plan->groups, refine_axes(stage->group));
    }
}

/* ---- Setting up ---- */

static NodeState first_state(Stager *stager, const Node *node) {
    NodeState state = {.first_demand = NONE, .first_result = NONE, .buffer = NONE};
    if (node->kind == NODE_TABLE) state.buffer = add_table(stager->plan, node);
    if (node->kind == NODE_PARAMETER && !stager->plan->graph->parameters.items[node->parameter].is_scalar)
        state.buffer = node->parameter;
    if (state.buffer != NONE || node->kind == NODE_REDUCE) {
        state.cost = LOAD_COST;
        return state;
    }
    state.cost = node->kind == NODE_APPLY ? (int)larger(op_table[node->op].cost, 1) : node->kind == NODE_CONCAT;
    for (int i = 0; i < node->operand_count; i++) state.cost += stager->nodes[node->operands[i]].cost;
    state.cost = (int)smaller(state.cost, CHEAP + 1);
    return state;
}

void make_stages(Plan *plan, IndexPool *pool, const int *destinations) {
    const Graph *graph = plan->graph;
    Stager stager = {plan, pool, destinations, .demand_numbers.arena = plan->arena, .guard_numbers.arena = plan->arena};
    stager.nodes = NEW(plan->arena, NodeState, graph->nodes.count);
    stager.next_result = NEW(plan->arena, int, graph->results.count);
    for (NodeId id = 0; id < graph->nodes.count; id++) stager.nodes[id] = first_state(&stager, graph_node(graph, id));
    for (int result = graph->results.count - 1; result >= 0; result--) {
        NodeId id = graph->results.items[result].node;
        if (shape_size(graph_node(graph, id)->shape) == 0) continue;
        stager.next_result[result] = stager.nodes[id].first_result;
        stager.nodes[id].first_result = result;
    }
    for (NodeId id = graph->nodes.count - 1; id >= 0; id--) sweep_backward(&stager, id);
    for (NodeId id = 0; id < graph->nodes.count; id++) sweep_forward(&stager, id);
}

/* A plan: one graph, for one layout of its tensors, on its way to kernels. The passes fill it in from top to bottom. */
#ifndef IR_PLAN_H
#define IR_PLAN_H

#include "ir/kernel/kernel.h"
#include "ir/reasons.h"
#include "ir/target.h"

typedef enum {
    BUFFER_PARAMETER,
    BUFFER_RESULT,
    BUFFER_TEMPORARY, /* A part of the launch's workspace. */
    BUFFER_TABLE,     /* Constants, which the runtime copies to aligned device memory once. */
} BufferKind;

enum { WORKSPACE_ALIGNMENT = 256 };

/* A tensor in device memory. */
typedef struct {
    BufferKind kind;
    const char *name;
    Type type;
    const Shape *shape;
    Layout layout;
    union {
        int position;      /* Among the parameters, or among the results. */
        int64_t offset;    /* In the workspace, in bytes. It is NONE if fusion left the temporary unused. */
        const void *table; /* Dense elements. */
    };
    bool overwrites_input; /* It is a result, and is exactly the memory of some parameter. */
    bool holds_parts;      /* It passes partial results from the first group of a split to the second. */
} Buffer;

static inline size_t table_bytes(const Buffer *table) {
    return (size_t)(shape_size(table->shape) * type_size(table->type));
}

/* How the caller's tensor for one parameter or result lies. */
typedef struct {
    Layout layout;
    int overwritten_by; /* For a parameter, the result that is exactly its memory. Otherwise NONE. */
} Placement;

typedef struct {
    tkc_math math;
    bool no_fuse;
    bool is_static;          /* Sizes are constants in the kernels, rather than arguments. */
    bool is_batch_invariant; /* The order of a reduction depends on nothing but its own length. */
    const char *schedule;    /* Replaces the tiler's choices, unless it is NULL. */
} PlanOptions;

/* Why two groups stayed apart. */
typedef struct {
    const struct Group *first, *second;
    const char *reason;
} Refusal;

/* The numbers of the groups that one launch runs, each in a range of its blocks. They are independent. */
typedef ARRAY(int) Bundle;

typedef struct {
    /* From the caller. Each graph pass replaces `graph` with a new one that has the same signature. */
    Arena *arena;
    Target target;
    PlanOptions options;
    const Graph *graph;
    const Placement *parameters, *results;

    /* From fusion. Each group comes after those that it must wait for. */
    ARRAY(Buffer) buffers;
    ARRAY(struct Group *) groups;
    ARRAY(Refusal) refusals;

    /* From tiling and lowering: one of each for each group. Splicing then leaves one kernel for each bundle. */
    struct Schedule *schedules;
    ARRAY(Kernel) kernels;

    /* From bundling and buffer planning. The bundles are in launch order. */
    ARRAY(Bundle) bundles;
    int64_t workspace_bytes;
} Plan;

/* For each group, the number of its bundle, or NONE. */
int *plan_launch_numbers(const Plan *plan);

/* A copy of what a launch reads, once the plan's tables are on the device: the signature, the buffers and the kernels.
 * Only the simulator needs their instructions. */
Plan plan_for_launching(Arena *arena, const Plan *plan, bool with_instructions);

#endif

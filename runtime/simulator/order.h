/* Which accesses of a simulated kernel come before which, whatever order the simulator happens to run them in.
 *
 * Time is counted in phases. Each belongs to one block, which begins one when it starts, passes a barrier or releases.
 * An earlier access comes before a thread's present one if it was made
 *   - by an earlier kernel, or by that thread;
 *   - by that block, before a barrier;
 *   - by any block of the cluster, before a releasing `arrive` that has been awaited.
 * A post hands over only its own word, so in global memory any two blocks race, even within a cluster. */
#ifndef RUNTIME_SIMULATOR_ORDER_H
#define RUNTIME_SIMULATOR_ORDER_H

#include "runtime/simulator/machine.h"

typedef uint32_t Phase;

enum { NEVER = 0 };

/* Each but the first is a phase before which all of the block's own are over, for someone. */
typedef struct {
    Phase now;
    Phase synchronised; /* For its own threads. */
    Phase released;     /* For the cluster, after the next `await`. */
    Phase acquired;     /* For the cluster. */
} BlockClock;

typedef struct {
    Arena *arena;
    Phase latest, kernel_start, cluster_start;
    ARRAY(int) blocks; /* The owner of each of this kernel's phases. */
    int first_block;   /* Of this cluster. */
    BlockClock ranks[MAX_CLUSTER];
} Clock;

void clock_begin_cluster(Clock *clock, const Cluster *cluster);
void clock_pass_barrier(Clock *clock, const Block *block);
void clock_release(Clock *clock, const Block *block);
void clock_pass_await(Clock *clock);

/* Whose phase it is, or NONE if it is from before this kernel. */
static inline int block_of(const Clock *clock, Phase phase) {
    return phase < clock->kernel_start ? NONE : clock->blocks.items[phase - clock->kernel_start];
}

static inline bool is_from_other_block(const Clock *clock, Phase phase, const Block *block) {
    return block_of(clock, phase) != NONE && block_of(clock, phase) != block->number;
}

/* Whether an access in this phase comes before a present one by the block. Earlier clusters had shared memory of their
 * own, so only their global accesses count. */
static inline bool comes_before(const Clock *clock, Space space, Phase phase, const Block *block, bool by_same_thread) {
    if (space == SPACE_GLOBAL && is_from_other_block(clock, phase, block)) return false;
    if (phase < clock->cluster_start) return true;
    int rank = block_of(clock, phase) - clock->first_block;
    if (phase < clock->ranks[rank].acquired) return true;
    return rank == block->rank && (by_same_thread || phase < clock->ranks[rank].synchronised);
}

#endif

#include "runtime/simulator/order.h"

static Phase begin_phase(Clock *clock, const Block *block) {
    PUSH(clock->arena, &clock->blocks, (int)block->number);
    return clock->ranks[block->rank].now = ++clock->latest;
}

void clock_begin_cluster(Clock *clock, const Cluster *cluster) {
    clock->cluster_start = clock->latest + 1;
    clock->first_block = (int)cluster->blocks[0].number;
    if (cluster->number == 0) {
        clock->kernel_start = clock->cluster_start;
        clock->blocks.count = 0;
    }
    for (int rank = 0; rank < cluster_size(cluster->launch->kernel); rank++) {
        clock->ranks[rank] = (BlockClock){0};
        begin_phase(clock, &cluster->blocks[rank]);
    }
}

void clock_pass_barrier(Clock *clock, const Block *block) {
    clock->ranks[block->rank].synchronised = begin_phase(clock, block);
}

void clock_release(Clock *clock, const Block *block) { clock->ranks[block->rank].released = begin_phase(clock, block); }

void clock_pass_await(Clock *clock) {
    for (int rank = 0; rank < MAX_CLUSTER; rank++) clock->ranks[rank].acquired = clock->ranks[rank].released;
}

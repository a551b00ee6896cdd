/* Accesses that blocks on other host threads may make to the same element at the same time. */
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "runtime/simulator/machine.h"

static void store_element(void *address, int size, Scalar element) {
    if (size == 1) atomic_store_explicit((_Atomic uint8_t *)address, (uint8_t)element, memory_order_relaxed);
    if (size == 2) atomic_store_explicit((_Atomic uint16_t *)address, (uint16_t)element, memory_order_relaxed);
    if (size == 4) atomic_store_explicit((_Atomic uint32_t *)address, (uint32_t)element, memory_order_relaxed);
    if (size == 8) atomic_store_explicit((_Atomic uint64_t *)address, element, memory_order_relaxed);
}

/* An element at a time, so that none is left with parts of two values. */
static void store(const Access *access, const Register *value, int lane) {
    Type type = access->instruction->type;
    for (int i = 0; i < access->instruction->lanes; i++) {
        int offset = i * type_size(type);
        Scalar element = read_lane(value + offset / WORD_BYTES, type, lane) >> 8 * (offset % WORD_BYTES);
        store_element(element_address(access->array, access->elements[lane] + i), type_size(type), element);
    }
}

static Scalar sum_of(Type type, Scalar a, Scalar b) {
    return scalar_apply(OP_ADD, type, type, (Scalar[MAX_ARITY]){a, b});
}

static void add_to_word(_Atomic uint32_t *element, Type type, Scalar addend) {
    uint32_t old = atomic_load(element);
    while (!atomic_compare_exchange_weak(element, &old, (uint32_t)sum_of(type, old, addend))) continue;
}

static void add_to_pair(_Atomic uint64_t *element, Type type, Scalar addend) {
    uint64_t old = atomic_load(element);
    while (!atomic_compare_exchange_weak(element, &old, sum_of(type, old, addend))) continue;
}

static void *lane_address(const Access *access, int lane) {
    return element_address(access->array, access->elements[lane]);
}

static void accumulate(const Access *access, const Register *value) {
    Type type = access->instruction->type;
    FOR_EACH_BIT (lane, access->lanes) {
        if (type_size(type) == WORD_BYTES)
            add_to_word(lane_address(access, lane), type, read_lane(value, type, lane));
        else
            add_to_pair(lane_address(access, lane), type, read_lane(value, type, lane));
    }
}

static Status post(const Access *access, const Register *value) {
    FOR_EACH_BIT (lane, access->lanes) {
        if (!read_lane(value, TKC_I64, lane))
            return access_fault(access, lane, access->elements[lane], "with a zero, which no poll can see");
        store(access, value, lane);
    }
    return TKC_OK;
}

static bool is_earlier_cluster_running(const Cluster *cluster) {
    for (int i = 0; i < MAX_WORKERS; i++)
        if (atomic_load(&cluster->progress->running[i]) < cluster->number) return true;
    return false;
}

/* Gives 0 if the word will never be posted. The lowest running cluster waits for no one, so every wait ends. */
static Scalar wait_for_post(const Cluster *cluster, _Atomic uint64_t *word) {
    while (!atomic_load(word) && is_earlier_cluster_running(cluster)) sched_yield();
    return atomic_load(word);
}

static Status poll(const Access *access, Register *result) {
    memset(result, 0, 2 * sizeof *result);
    FOR_EACH_BIT (lane, access->lanes) {
        Scalar word = wait_for_post(access->warp->block->cluster, lane_address(access, lane));
        if (!word) return access_fault(access, lane, access->elements[lane], "which no earlier block posts");
        write_lane(result, TKC_I64, lane, word);
    }
    return TKC_OK;
}

Status move_atomically(const Access *access, Register *value) {
    InstructionKind kind = access->instruction->kind;
    if (kind == DO_POLL) return poll(access, value);
    if (kind == DO_POST) return post(access, value);
    if (kind == DO_ACCUMULATE)
        accumulate(access, value);
    else
        FOR_EACH_BIT (lane, access->lanes) store(access, value, lane);
    return TKC_OK;
}

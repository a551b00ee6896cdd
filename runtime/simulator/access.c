/* Loads and stores. Bounds are checked with or without the sanitizer, since the memory around a buffer is the host's.
 */
#include <inttypes.h>
#include <string.h>

#include "runtime/simulator/sanitizer.h"

Status access_fault(const Access *access, int lane, int64_t element, const char *problem) {
    return thread_fault(access->warp->block, access->warp->first_thread + lane, access->instruction,
                        "%s %s[%" PRId64 "], %s", is_store(access) ? "writes" : "reads", access->array->memory->name,
                        element, problem);
}

static void find_elements(Access *access) {
    const Instruction *instruction = access->instruction;
    ValueId id = instruction->operands[ACCESS_INDEX];
    const Register *index = warp_value(access->warp, id);
    Type type = kernel_value(access->warp->block->launch->kernel, id)->type;
    FOR_EACH_LANE (lane) {
        Scalar wide = type == TKC_I32 ? (Scalar)(int32_t)index->words[lane] : read_lane(index, type, lane);
        access->elements[lane] = (int64_t)(wide + (Scalar)instruction->immediate);
    }
}

static Status check_bounds(const Access *access) {
    Reach reach = access->array->reach;
    int64_t end = reach.first + reach.count, last_start = end - access->instruction->lanes;
    FOR_EACH_LANE (lane) {
        int64_t element = access->elements[lane];
        if (!has_bit(access->lanes, lane) || (element >= reach.first && element <= last_start)) continue;
        return access_fault(access, lane, element < reach.first ? element : larger(element, end),
                            "which is out of bounds");
    }
    return TKC_OK;
}

/* Moves `bytes` bytes, at most a word, between one register and memory. It is inlined for each constant width. */
static inline void move_word(const Access *access, Register *value, int offset, size_t bytes) {
    const Array array = *access->array;
    const int64_t size = type_size(array.memory->type);
    const Mask lanes = access->lanes;
    if (is_store(access)) {
        FOR_EACH_LANE (lane)
            if (has_bit(lanes, lane))
                memcpy(array.base + access->elements[lane] * size + offset, &value->words[lane], bytes);
        return;
    }
    FOR_EACH_LANE (lane) {
        uint32_t word = 0;
        if (has_bit(lanes, lane)) memcpy(&word, array.base + access->elements[lane] * size + offset, bytes);
        value->words[lane] = word;
    }
}

static void move(const Access *access, Register *value) {
    int bytes = type_size(access->instruction->type) * access->instruction->lanes;
    if (bytes == 1) move_word(access, value, 0, 1);
    if (bytes == 2) move_word(access, value, 0, 2);
    for (int word = 0; word < bytes / WORD_BYTES; word++)
        move_word(access, value + word, word * WORD_BYTES, WORD_BYTES);
}

Status run_access(const Warp *warp, ValueId id) {
    const Launch *launch = warp->block->launch;
    const Instruction *instruction = kernel_value(launch->kernel, id);
    Access access = {.warp = warp,
                     .instruction = instruction,
                     .array = &warp->block->arrays[instruction->memory],
                     .lanes = lanes_where(warp, warp_value(warp, instruction->operands[ACCESS_GUARD]))};
    find_elements(&access);
    TRY(check_bounds(&access));
    if (launch->sanitizer) TRY(sanitizer_check_access(launch->sanitizer, &access));
    move(&access, warp_value(warp, is_store(&access) ? instruction->operands[ACCESS_VALUE] : id));
    return TKC_OK;
}

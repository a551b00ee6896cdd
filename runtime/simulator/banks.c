/* What an access to shared memory costs.
 *
 * Neighbouring words lie in neighbouring banks, and in one wavefront a bank serves one word, to any number of lanes. A
 * wavefront takes only as many neighbouring lanes as could fill the banks: 16 of 8 bytes each, or 8 of 16. */
#include "runtime/simulator/machine.h"

enum { BANK_COUNT = 32 };

/* An access is aligned to its width, so two lanes share all their banks or none, and the first word speaks for all. */
static int count_wavefronts(const Access *access, Mask lanes) {
    int64_t words[WARP_SIZE];
    int depths[BANK_COUNT] = {0}, count = 0, deepest = 0;
    FOR_EACH_BIT (lane, lanes) {
        int64_t word = access->elements[lane] * type_size(access->instruction->type) / WORD_BYTES;
        int seen = 0;
        while (seen < count && words[seen] != word) seen++;
        if (seen < count) continue;
        words[count++] = word;
        deepest = (int)larger(deepest, ++depths[word % BANK_COUNT]);
    }
    return deepest;
}

void count_bank_use(BankUse *use, const Access *access) {
    int together = BANK_COUNT / words_in(access_bytes(access));
    for (int first = 0; first < WARP_SIZE; first += together) {
        Mask lanes = access->lanes & (ALL_LANES >> (WARP_SIZE - together) << first);
        use->wavefronts += count_wavefronts(access, lanes);
        use->ideal += lanes != 0;
    }
}

#include "runtime/cache/digest.h"

/* The header then holds the whole of xxHash, so there is nothing to link and no name to hide. */
#define XXH_INLINE_ALL
#include <xxhash.h>

Digest digest_of(const void *bytes, size_t length) {
    XXH128_hash_t hash = XXH3_128bits(length ? bytes : "", length);
    return (Digest){hash.high64, hash.low64};
}

Digest digest_extend(Digest first, const void *bytes, size_t length) {
    Digest both[] = {first, digest_of(bytes, length)};
    return digest_of(both, sizeof both);
}

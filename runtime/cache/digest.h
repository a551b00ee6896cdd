/* Hashes wide enough to stand for what they were made from: XXH3, at 128 bits. They are proof against accidents, not
 * against an attacker, whom the cache folder's permissions keep out. */
#ifndef RUNTIME_CACHE_DIGEST_H
#define RUNTIME_CACHE_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t high, low;
} Digest;

Digest digest_of(const void *bytes, size_t length);

/* The digest of some more bytes after those that `first` stands for. */
Digest digest_extend(Digest first, const void *bytes, size_t length);

static inline bool digests_equal(Digest a, Digest b) { return a.high == b.high && a.low == b.low; }

/* A hash of the library's sources, which the build works out. The command and both libraries share it. */
extern const char build_digest[];

#endif

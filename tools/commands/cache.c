/* `tkc cache`: describes the disk cache, or empties it. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "runtime/private.h"
#include "tools/commands/commands.h"

static double mebibytes(uint64_t bytes) { return (double)bytes / (1 << 20); }

static Outcome describe(const tkc_context *context) {
    tkc_disk_cache cache = tkc_disk_cache_describe(context);
    if (!cache.folder) return FAIL("the disk cache is off: %s", cache.hindrance);
    if (cache.error) return FAIL("cannot read %s: %s", cache.folder, strerror(cache.error));
    printf("folder   %s\n", cache.folder);
    printf("entries  %" PRIu64 "\n", cache.entries);
    printf("size     %.2f MiB\n", mebibytes(cache.bytes));
    printf("limit    %.2f MiB\n", mebibytes(cache.limit));
    if (cache.hindrance) printf("note     %s\n", cache.hindrance);
    return DONE;
}

static Outcome clear(const tkc_context *context) {
    tkc_disk_cache cache = tkc_disk_cache_clear(context);
    if (!cache.folder) return FAIL("the disk cache is off: %s", cache.hindrance);
    if (cache.error) return FAIL("cannot clear %s: %s", cache.folder, strerror(cache.error));
    printf("removed %" PRIu64 " %s (%.2f MiB) from %s\n", cache.entries, cache.entries == 1 ? "entry" : "entries",
           mebibytes(cache.bytes), cache.folder);
    return DONE;
}

Outcome command_cache(tkc_context *context, const Options *options) {
    return strcmp(options->files.items[0], "clear") == 0 ? clear(context) : describe(context);
}

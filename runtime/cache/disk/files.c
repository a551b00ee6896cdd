/* Reading a full folder takes as long as a compile, so its size is kept in a tally: a file with one byte for each block
 * that the entries take. Appending needs no lock, and the folder is read only when the tally passes the limit. */
#include "runtime/cache/disk/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ir/support/map.h"
#include "runtime/cache/disk/folder.h"
#include "runtime/support/clock.h"
#include "runtime/support/file.h"

enum { BLOCK_BYTES = 4096, KEY_DIGITS = 32, ABANDONED_SECONDS = 3600 };

static const char entry_suffix[] = ".tkc-kernel", draft_suffix[] = ".tkc-draft", tally_name[] = "tkc-tally";

/* ---- Names ---- */

static FileName name_with(Digest digest, const char *suffix) {
    FileName name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64 "%s", digest.high, digest.low, suffix);
    return name;
}

FileName entry_name(Digest key) { return name_with(key, entry_suffix); }

/* The address of a local variable tells threads apart. */
FileName draft_name(Digest key) {
    uint64_t writer[] = {(uint64_t)getpid(), (uintptr_t)&key, clock_nanoseconds()};
    return name_with(digest_extend(key, writer, sizeof writer), draft_suffix);
}

static bool is_named_with(const char *name, const char *suffix) {
    return strspn(name, "0123456789abcdef") == KEY_DIGITS && strcmp(name + KEY_DIGITS, suffix) == 0;
}

static int kind_of(const char *name) {
    if (is_named_with(name, entry_suffix)) return FILE_ENTRY;
    if (is_named_with(name, draft_suffix)) return FILE_DRAFT;
    return strcmp(name, tally_name) == 0 ? FILE_TALLY : NONE;
}

/* ---- Reading and writing ---- */

uint64_t space_for(uint64_t bytes) { return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES; }

bool visit_files(int folder, void (*visit)(void *state, const CacheFile *file), void *state) {
    int again = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = again == NONE ? NULL : fdopendir(again);
    if (!listing) {
        if (again != NONE) close(again);
        return false;
    }
    for (const struct dirent *item; (item = readdir(listing));) {
        struct stat status;
        int kind = kind_of(item->d_name);
        if (kind == NONE || fstatat(folder, item->d_name, &status, AT_SYMLINK_NOFOLLOW) || S_ISDIR(status.st_mode))
            continue;
        CacheFile file = {.kind = kind, .space = space_for((uint64_t)status.st_size), .used = status.st_mtim};
        memcpy(file.name.text, item->d_name, strlen(item->d_name));
        visit(state, &file);
    }
    closedir(listing);
    return true;
}

/* ---- Eviction ---- */

typedef struct {
    int folder;
    CacheFile *entries;
    size_t count, capacity;
    uint64_t space;
} Census;

/* Without memory an entry still counts, but is not among those that can go this time. */
static void remember(Census *census, const CacheFile *entry) {
    if (census->count == census->capacity) {
        size_t capacity = 2 * census->capacity + 64;
        CacheFile *entries = realloc(census->entries, capacity * sizeof *entries);
        if (!entries) return;
        census->entries = entries;
        census->capacity = capacity;
    }
    census->entries[census->count++] = *entry;
}

static void take_census(void *state, const CacheFile *file) {
    Census *census = state;
    if (file->kind == FILE_DRAFT && time(NULL) - file->used.tv_sec > ABANDONED_SECONDS)
        unlinkat(census->folder, file->name.text, 0);
    if (file->kind != FILE_ENTRY) return;
    census->space += file->space;
    remember(census, file);
}

static int compare_uses(const void *a, const void *b) {
    struct timespec left = ((const CacheFile *)a)->used, right = ((const CacheFile *)b)->used;
    if (left.tv_sec != right.tv_sec) return left.tv_sec < right.tv_sec ? -1 : 1;
    return (left.tv_nsec > right.tv_nsec) - (left.tv_nsec < right.tv_nsec);
}

/* Gives the space that is left. An eighth of the limit is freed, so that the next census is far off; the newest entry
 * goes only for the limit itself. */
static uint64_t evict(int folder, uint64_t limit) {
    Census census = {.folder = folder};
    visit_files(folder, take_census, &census);
    if (census.count) qsort(census.entries, census.count, sizeof *census.entries, compare_uses);
    for (size_t i = 0; i < census.count && census.space > (i + 1 < census.count ? limit - limit / 8 : limit); i++) {
        unlinkat(folder, census.entries[i].name.text, 0);
        census.space -= census.entries[i].space;
    }
    free(census.entries);
    return census.space;
}

static bool add_to_tally(int tally, uint64_t space) {
    static const char marks[1024];
    for (uint64_t left = space / BLOCK_BYTES, step; left; left -= step) {
        step = left < sizeof marks ? left : sizeof marks;
        if (!append_bytes(tally, marks, step)) return false;
    }
    return true;
}

/* An empty tally knows nothing of the entries that are there. */
static bool tally_allows(int tally, uint64_t space, uint64_t limit) {
    struct stat status;
    return fstat(tally, &status) == 0 && status.st_size > 0 && add_to_tally(tally, space) &&
           fstat(tally, &status) == 0 && (uint64_t)status.st_size <= limit / BLOCK_BYTES;
}

/* The tally is emptied before the census, so an entry that arrives meanwhile may count twice but is never missed. */
void count_entry(int folder, uint64_t bytes, uint64_t limit) {
    int flags = O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int tally = off_standard_streams(openat(folder, tally_name, flags, S_IRUSR | S_IWUSR));
    if (tally == NONE) {
        evict(folder, limit);
        return;
    }
    if (!tally_allows(tally, space_for(bytes), limit)) {
        bool is_emptied = ftruncate(tally, 0) == 0;
        uint64_t space = evict(folder, limit);
        if (!is_emptied || !add_to_tally(tally, space)) unlinkat(folder, tally_name, 0);
    }
    close(tally);
}

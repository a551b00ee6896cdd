/* The files in the disk cache's folder: their names, and keeping their total within its limit. A `folder` here is an
 * open descriptor. Any number of threads and processes may share one, and none ever waits for another. */
#ifndef RUNTIME_CACHE_DISK_FILES_H
#define RUNTIME_CACHE_DISK_FILES_H

#include <time.h>

#include "runtime/cache/digest.h"

typedef struct {
    char text[64];
} FileName;

FileName entry_name(Digest key);

/* What an entry is called while it is being written. It differs from call to call. */
FileName draft_name(Digest key);

typedef enum { FILE_ENTRY, FILE_DRAFT, FILE_TALLY } FileKind;

typedef struct {
    FileName name;
    FileKind kind;
    uint64_t space;
    struct timespec used;
} CacheFile;

/* Calls `visit` for tkc's files, and for no other. It is false, with errno set, if the folder cannot be read. */
bool visit_files(int folder, void (*visit)(void *state, const CacheFile *file), void *state);

/* What a file of this length counts for: whole blocks. */
uint64_t space_for(uint64_t bytes);

/* Counts a new entry, and evicts those used longest ago if the folder is now past its limit. */
void count_entry(int folder, uint64_t bytes, uint64_t limit);

#endif

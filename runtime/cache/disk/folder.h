/* The disk cache's folder: where it is, and whether it can be trusted. */
#ifndef RUNTIME_CACHE_DISK_FOLDER_H
#define RUNTIME_CACHE_DISK_FOLDER_H

#include <limits.h>
#include <sys/stat.h>

#include "ir/support/diagnostic.h"

#define DEFAULT_CACHE_LIMIT ((uint64_t)256 << 20)

typedef struct {
    char path[PATH_MAX]; /* Absolute. It is empty if the cache is off, or has no home. */
    uint64_t limit;      /* In bytes. With 0, nothing is read or written. */
} CacheFolder;

/* From the options and the environment. It touches no file. */
Status folder_choose(CacheFolder *folder, const tkc_context_options *options, Diagnostic *diagnostic);

/* Whether it is this user's, and nobody else may write it. Code is loaded from nowhere else. */
bool is_private(const struct stat *file);

/* A descriptor for the caller to close, or NONE if the folder is missing or is not private. */
int folder_open(const CacheFolder *folder);
int folder_create(const CacheFolder *folder);

#endif

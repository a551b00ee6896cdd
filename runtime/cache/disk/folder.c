#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for secure_getenv. */
#include "runtime/cache/disk/folder.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ir/support/map.h"
#include "runtime/support/error.h"

/* ---- Where it is ---- */

static const char *variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* A relative path is fixed now, because the program may change its folder later. */
static void set_path(CacheFolder *folder, const char *root, const char *below) {
    char here[PATH_MAX] = "";
    if (*root != '/' && !getcwd(here, sizeof here)) return;
    int length = snprintf(folder->path, sizeof folder->path, "%s%s%s%s", here, *here ? "/" : "", root, below);
    if (length >= (int)sizeof folder->path) folder->path[0] = '\0';
}

/* The XDG specification has a relative XDG_CACHE_HOME ignored. */
static void choose_path(CacheFolder *folder, const char *given) {
    const char *named = given && *given ? given : variable("TKC_CACHE_DIR");
    const char *caches = variable("XDG_CACHE_HOME");
    const char *home = variable("HOME");
    if (named)
        set_path(folder, named, "");
    else if (caches && *caches == '/')
        set_path(folder, caches, "/tkc");
    else if (home)
        set_path(folder, home, "/.cache/tkc");
}

static Status read_limit(const char *text, Diagnostic *diagnostic, uint64_t *limit) {
    static const char units[] = "KMG";
    char *end;
    errno = 0;
    uint64_t count = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, *end) : NULL;
    uint64_t scale = unit ? (uint64_t)1 << 10 * (unit - units + 1) : 1;
    if (isdigit((unsigned char)*text) && !errno && !end[unit ? 1 : 0] && !__builtin_mul_overflow(count, scale, limit))
        return TKC_OK;
    return BAD_ARGUMENT(diagnostic, "TKC_CACHE_LIMIT takes a size such as 65536, 512K, 64M or 2G, not '%s'", text);
}

Status folder_choose(CacheFolder *folder, const tkc_context_options *options, Diagnostic *diagnostic) {
    const char *limit = variable("TKC_CACHE_LIMIT");
    folder->path[0] = '\0';
    folder->limit = options->cache_limit ? options->cache_limit : DEFAULT_CACHE_LIMIT;
    if (options->no_disk_cache) return TKC_OK;
    if (limit && !options->cache_limit) TRY(read_limit(limit, diagnostic, &folder->limit));
    choose_path(folder, options->cache_folder);
    return TKC_OK;
}

/* ---- Opening it ---- */

bool is_private(const struct stat *file) { return file->st_uid == geteuid() && !(file->st_mode & (S_IWGRP | S_IWOTH)); }

/* What is checked is the descriptor, through which all later work goes, so the folder cannot be swapped for another. */
int folder_open(const CacheFolder *folder) {
    struct stat status;
    int descriptor = folder->limit ? open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : NONE;
    if (descriptor == NONE || (fstat(descriptor, &status) == 0 && is_private(&status))) return descriptor;
    close(descriptor);
    return NONE;
}

int folder_create(const CacheFolder *folder) {
    int descriptor = folder_open(folder);
    if (descriptor != NONE || !folder->path[0] || !folder->limit) return descriptor;
    char path[PATH_MAX];
    memcpy(path, folder->path, sizeof path);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    mkdir(path, S_IRWXU);
    return folder_open(folder);
}

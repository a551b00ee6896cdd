/* Describing the disk cache and emptying it, for `tkc cache`. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "runtime/cache/disk/files.h"
#include "runtime/context.h"
#include "runtime/private.h"

typedef struct {
    tkc_disk_cache *cache;
    int folder;
    bool clears;
} Survey;

static void survey_file(void *state, const CacheFile *file) {
    const Survey *survey = state;
    if (survey->clears && unlinkat(survey->folder, file->name.text, 0) != 0) {
        if (errno != ENOENT) survey->cache->error = errno;
    } else if (file->kind == FILE_ENTRY) {
        survey->cache->entries++;
        survey->cache->bytes += file->space;
    }
}

/* Whether the nearest folder above `path` that exists lets it be made. */
static bool can_create(const char *path) {
    char above[PATH_MAX];
    memcpy(above, path, strlen(path) + 1);
    for (char *slash; (slash = strrchr(above, '/'));) {
        slash[slash == above] = '\0';
        if (access(above, F_OK) == 0) return access(above, W_OK | X_OK) == 0;
        if (slash == above) break;
    }
    return false;
}

static const char *hindrance_to(const CacheFolder *folder, int descriptor) {
    struct stat status;
    if (!folder->limit) return "TKC_CACHE_LIMIT is 0, so it is not used";
    if (descriptor == NONE)
        return errno == ENOENT && can_create(folder->path) ? NULL : "it cannot be opened or made; set TKC_CACHE_DIR";
    if (fstat(descriptor, &status) || status.st_uid != geteuid())
        return "it is another user's, so it is not used; set TKC_CACHE_DIR";
    if (!is_private(&status)) return "others may write to it, so it is not used; run 'chmod go-w' on it";
    return access(folder->path, W_OK) == 0 ? NULL : "it is read-only, so new kernels are not kept";
}

static tkc_disk_cache survey_folder(const CacheFolder *folder, bool clears) {
    if (!folder->path[0]) return (tkc_disk_cache){.hindrance = "there is no folder for it; set TKC_CACHE_DIR"};
    tkc_disk_cache cache = {.folder = folder->path, .limit = folder->limit};
    int descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor == NONE && errno != ENOENT) cache.error = errno;
    cache.hindrance = hindrance_to(folder, descriptor);
    if (descriptor == NONE) return cache;
    if (!visit_files(descriptor, survey_file, &(Survey){&cache, descriptor, clears})) cache.error = errno;
    close(descriptor);
    return cache;
}

tkc_disk_cache tkc_disk_cache_describe(const tkc_context *context) { return survey_folder(&context->disk, false); }
tkc_disk_cache tkc_disk_cache_clear(const tkc_context *context) { return survey_folder(&context->disk, true); }

#define _GNU_SOURCE /* NOLINT: for dladdr1 and dlinfo. */
#include "runtime/compile/search.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ir/support/arena.h"

static bool find_in(const char *root, const char *below, const char *name, char *path) {
    struct stat file;
    return root && *root && snprintf(path, PATH_MAX, "%s%s/%s", root, below, name) < PATH_MAX &&
           stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

static bool find_in_list(const char *variable, const char *name, char *path) {
    for (const char *rest = secure_getenv(variable); rest && *rest; rest += strspn(rest, ":")) {
        char folder[PATH_MAX];
        size_t length = strcspn(rest, ":");
        snprintf(folder, sizeof folder, "%.*s", (int)length, rest);
        if (find_in(folder, "", name, path)) return true;
        rest += length;
    }
    return false;
}

/* ---- Where the loader would look ---- */

/* Whatever else its format holds, the loader's cache holds each library's whole path as a C string. */
static bool find_in_loader_cache(const char *name, char *path) {
    FILE *cache = fopen("/etc/ld.so.cache", "rbe");
    if (!cache) return false;
    char *entry = NULL;
    bool found = false;
    for (size_t room = 0; !found && getdelim(&entry, &room, '\0', cache) > 0;) {
        char *slash = strrchr(entry, '/');
        if (*entry != '/' || strcmp(slash + 1, name) != 0) continue;
        *slash = '\0';
        found = find_in(entry, "", name, path);
    }
    free(entry);
    fclose(cache);
    return found;
}

/* A framework in this process may have brought its own copy. */
static bool find_loaded(const char *name, char *path) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (!library) return false;
    char folder[PATH_MAX];
    bool found = dlinfo(library, RTLD_DI_ORIGIN, folder) == 0 && find_in(folder, "", name, path);
    dlclose(library);
    return found;
}

static bool find_as_loader(const char *name, char *path) {
    return find_in_list("LD_LIBRARY_PATH", name, path) || find_in_loader_cache(name, path) || find_loaded(name, path);
}

/* ---- tkc's own files ---- */

/* The folder of the library, or of the program that it is linked into, which the loader has no name for. */
static bool find_own_folder(char *folder) {
    static const char inside = 0;
    Dl_info symbol;
    struct link_map *object;
    if (dladdr1(&inside, &symbol, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name)
        return dlinfo(object, RTLD_DI_ORIGIN, folder) == 0;
    if (!realpath("/proc/self/exe", folder)) return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

/* The folders of the program's run path, which is how one that libtkc.a is linked into can name tkc's. */
static bool find_on_run_path(const char *name, char *path) {
    void *program = dlopen(NULL, RTLD_LAZY);
    if (!program) return false;
    Dl_serinfo size;
    Dl_serinfo *list = dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
    bool found = false;
    if (list) *list = size;
    if (list && dlinfo(program, RTLD_DI_SERINFO, list) == 0)
        for (unsigned i = 0; i < list->dls_cnt && !found; i++)
            found = find_in(list->dls_serpath[i].dls_name, "", name, path);
    free(list);
    dlclose(program);
    return found;
}

bool find_plugin(const char *name, char path[PATH_MAX]) {
    static const char *const places[] = {"", TKC_TO_LIBRARIES, "/../lib"};
    char folder[PATH_MAX];
    if (!TKC_HAS_LLVM) return false;
    bool has_folder = find_own_folder(folder);
    for (int i = 0; has_folder && i < COUNT_OF(places); i++)
        if (find_in(folder, places[i], name, path)) return true;
    return find_on_run_path(name, path) || find_as_loader(name, path);
}

/* ---- CUDA's files. `folders` are where toolkits and NVIDIA's Python packages keep one kind, up to a NULL. ---- */

static bool find_in_toolkit(const char *root, const char *const *folders, const char *name, char *path) {
    for (; *folders; folders++)
        if (find_in(root, *folders, name, path)) return true;
    return false;
}

/* scripts/setup leaves NVIDIA's packages in the build folder, and they move with it. */
static bool find_in_own_packages(const char *const *folders, const char *name, char *path) {
    static const char below[] = "/cuda/nvidia/cu13";
    char root[PATH_MAX + sizeof below];
    if (!find_own_folder(root)) return false;
    memcpy(root + strlen(root), below, sizeof below);
    return find_in_toolkit(root, folders, name, path);
}

static bool find_in_chosen_toolkit(const char *const *folders, const char *name, char *path) {
    static const char *const variables[] = {"TKC_CUDA_HOME", "CUDA_HOME", "CUDA_PATH"};
    for (int i = 0; i < COUNT_OF(variables); i++)
        if (find_in_toolkit(secure_getenv(variables[i]), folders, name, path)) return true;
    return find_in_toolkit(TKC_CUDA_ROOT, folders, name, path) || find_in_own_packages(folders, name, path);
}

static bool find_in_usual_toolkit(const char *const *folders, const char *name, char *path) {
    return find_in_toolkit("/usr/local/cuda", folders, name, path) || find_in_toolkit("/opt/cuda", folders, name, path);
}

bool find_cuda_library(const char *name, char path[PATH_MAX]) {
    static const char *const folders[] = {"/lib64", "/lib", NULL};
    return find_in_chosen_toolkit(folders, name, path) || find_as_loader(name, path) ||
           find_in_usual_toolkit(folders, name, path);
}

bool find_cuda_bitcode(const char *name, char path[PATH_MAX]) {
    static const char *const folders[] = {"/nvvm/libdevice", "/lib/nvidia-cuda-toolkit/libdevice", NULL};
    return find_in_chosen_toolkit(folders, name, path) || find_in_usual_toolkit(folders, name, path);
}

bool find_cuda_program(const char *name, char path[PATH_MAX]) {
    static const char *const folders[] = {"/bin", NULL};
    return find_in_chosen_toolkit(folders, name, path) || find_in_list("PATH", name, path) ||
           find_in_usual_toolkit(folders, name, path);
}

#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier): for nftw. */
#include "tests/support/scratch.h"

#include <check.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char before[PATH_MAX], folder[PATH_MAX];

void scratch_enter(void) {
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/tkc-test-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    ck_assert(getcwd(before, sizeof before) && mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void scratch_leave(void) { ck_assert(chdir(before) == 0 && nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS) == 0); }

int scratch_count(const char *pattern) {
    glob_t found = {0};
    int count = glob(pattern, 0, NULL, &found) == 0 ? (int)found.gl_pathc : 0;
    globfree(&found);
    return count;
}

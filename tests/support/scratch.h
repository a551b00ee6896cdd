/* A folder for one test's files. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

/* Makes a new private folder and goes into it. */
void scratch_enter(void);

/* Goes back, and removes the folder with all that is in it. */
void scratch_leave(void);

/* How many files match a shell pattern. */
int scratch_count(const char *pattern);

#endif

/* Finding the name that a misspelt one was meant to be. */
#ifndef FRONTEND_SUGGEST_H
#define FRONTEND_SUGGEST_H

#include "ir/support/arena.h"

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn a into b, whatever their case. It is
 * INT_MAX if either is too long to be a name that someone typed. */
int edit_distance(const char *a, const char *b);

/* Start one as (Suggestion){.written = name}. Of equally near candidates, the first is kept. */
typedef struct {
    const char *written;
    const char *nearest; /* NULL while no candidate is near enough. */
    int distance;
} Suggestion;

void consider_spelling(Suggestion *suggestion, const char *candidate);

/* The end of a message: "; did you mean 'x'?", or nothing. */
const char *did_you_mean(Arena *arena, const Suggestion *suggestion);

#endif

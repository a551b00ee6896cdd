/* Messages on standard error, and the strings that go into them. */
#include "tools/report.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Flushing first keeps the two streams in order when they go to one place. */
static void print_line(const char *prefix, const char *format, va_list arguments) {
    fflush(stdout);
    fputs(prefix, stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void print_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("tkc: ", format, arguments);
    va_end(arguments);
}

void print_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("tkc: error: ", format, arguments);
    va_end(arguments);
}

Outcome outcome_of(tkc_error *error) {
    if (!error) return DONE;
    if (error->line) {
        fflush(stdout);
        fputs(error->report, stderr);
    } else {
        print_error("%s", error->message);
    }
    tkc_error_free(error);
    return FAILED;
}

Outcome outcome_of_options(tkc_error *error) {
    bool is_misuse = error && error->status == TKC_ERROR_ARGUMENT;
    Outcome outcome = outcome_of(error);
    return is_misuse ? MISUSED : outcome;
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) exit(FAIL("out of host memory"));
    return memory;
}

char *format_string(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = allocate(bytes, 1);
    va_start(arguments, format);
    vsnprintf(text, bytes, format, arguments);
    va_end(arguments);
    return text;
}

bool has_suffix(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

enum { LONGEST_NAME = 160 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }
static bool same_letter(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn a into b, whatever their case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][LONGEST_NAME + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++) rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = least(least(row[j - 1], above[j]) + 1, above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

/* A name is near if about a third of it is wrong, or if it lacks only one end, as "ln_f.bias" may lack "model.". */
void suggestion_consider(Suggestion *suggestion, const char *candidate) {
    size_t wanted_length = strlen(suggestion->wanted), length = strlen(candidate);
    if (wanted_length > LONGEST_NAME || length > LONGEST_NAME) return;
    size_t distance = edit_distance(suggestion->wanted, wanted_length, candidate, length);
    bool is_near = distance <= (wanted_length + 1) / 3 || (wanted_length > 3 && strstr(candidate, suggestion->wanted));
    if (!is_near || (suggestion->text[0] && distance >= suggestion->distance)) return;
    suggestion->distance = distance;
    snprintf(suggestion->text, sizeof suggestion->text, "; did you mean '%s'?", candidate);
}

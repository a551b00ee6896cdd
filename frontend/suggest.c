/* The nearest name, by edit distance and by what other array libraries call the same thing. */
#include "frontend/suggest.h"

#include <string.h>

#include "ir/support/integer.h"

/* Longer names are not compared, which keeps the search linear. */
enum { LONGEST_NAME = 48 };

static const struct {
    const char *theirs, *ours;
} synonyms[] = {
    {"float", "f32"},   {"float16", "f16"},        {"float32", "f32"}, {"float64", "f64"},
    {"half", "f16"},    {"bfloat16", "bf16"},      {"double", "f64"},  {"int", "i32"},
    {"int8", "i8"},     {"int16", "i16"},          {"int32", "i32"},   {"int64", "i64"},
    {"uint8", "u8"},    {"uint32", "u32"},         {"dim", "axis"},    {"clip", "clamp"},
    {"cat", "concat"},  {"concatenate", "concat"}, {"power", "pow"},   {"permute", "transpose"},
    {"arcsin", "asin"}, {"arccos", "acos"},        {"arctan", "atan"}, {"arctan2", "atan2"},
};

static bool is_synonym(const char *theirs, const char *ours) {
    for (int i = 0; i < COUNT_OF(synonyms); i++)
        if (strcmp(synonyms[i].theirs, theirs) == 0) return strcmp(synonyms[i].ours, ours) == 0;
    return false;
}

static bool is_same_letter(char a, char b) { return a == b || (a ^ b) == 0x20; }

/* An edit inserts, removes or replaces a character, or swaps two neighbours. Case does not count. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (int i = 0; i <= a_length; i++) cost[i][0] = i;
    for (int j = 0; j <= b_length; j++) cost[0][j] = j;
    for (int i = 1; i <= a_length; i++) {
        for (int j = 1; j <= b_length; j++) {
            int64_t best = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = smaller(best, cost[i - 1][j - 1] + !is_same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = smaller(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (int)best;
        }
    }
    return cost[a_length][b_length];
}

void consider_spelling(Suggestion *suggestion, const char *candidate) {
    const char *written = suggestion->written;
    int written_length = (int)strnlen(written, LONGEST_NAME + 1);
    int length = (int)strnlen(candidate, LONGEST_NAME + 1);
    if (written_length > LONGEST_NAME || length > LONGEST_NAME) return;
    int distance = is_synonym(written, candidate) ? 0 : edit_distance(written, written_length, candidate, length);
    /* A third of the name may be wrong. Any letter is one edit from any other, so there only the case may be. */
    int64_t longest = larger(written_length, length);
    int64_t allowed = longest == 1 ? 0 : larger(longest / 3, 1);
    if (distance > allowed || (suggestion->nearest && distance >= suggestion->distance)) return;
    suggestion->nearest = candidate;
    suggestion->distance = distance;
}

const char *did_you_mean(Arena *arena, const Suggestion *suggestion) {
    return suggestion->nearest ? arena_format(arena, "; did you mean '%s'?", suggestion->nearest) : "";
}

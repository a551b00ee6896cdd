/* Reading UTF-8, for messages that show or name a character. */
#ifndef IR_SUPPORT_UTF8_H
#define IR_SUPPORT_UTF8_H

#include <stdint.h>

enum { LONGEST_CHARACTER = 4 };

typedef struct {
    uint32_t code;
    int bytes; /* 0 if the text is not UTF-8 there. */
} Character;

/* The character that starts at `at`, which is before `end`. */
Character decode_utf8(const char *at, const char *end);

#endif

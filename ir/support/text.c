#include "ir/support/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Gives the end of the text, with room for `length` more bytes and a NUL. */
static char *reserve(Text *text, size_t length) {
    if (!text->data || text->length + length >= text->capacity) {
        size_t capacity = 2 * (text->length + length) + 64;
        char *data = arena_allocate(text->arena, capacity, 1);
        if (text->data) memcpy(data, text->data, text->length);
        text->data = data;
        text->capacity = capacity;
    }
    return text->data + text->length;
}

void text_append(Text *text, const char *bytes, size_t length) {
    char *end = reserve(text, length);
    if (length) memcpy(end, bytes, length);
    end[length] = '\0';
    text->length += length;
}

void text_print(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *end = reserve(text, length);
    va_start(arguments, format);
    vsnprintf(end, length + 1, format, arguments);
    va_end(arguments);
    text->length += length;
}

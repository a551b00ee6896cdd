/* The ways in which data files store elements, and how those become a parameter's type. */
#ifndef TOOLS_DATA_ENCODING_H
#define TOOLS_DATA_ENCODING_H

#include "tools/data/tensor.h"

/* It holds every element of every encoding exactly, 64-bit integers included. */
typedef long double Number;

typedef struct {
    const char *safetensors_name, *npy_code; /* NULL where that format lacks it. */
    size_t size;
    tkc_type type;                         /* The language's type with the same bits, if there is no `decode`. */
    Number (*decode)(const void *element); /* For an encoding that the language lacks. */
} Encoding;

/* These give NULL for an unknown name. A code is one such as "f4", without its byte order. */
const Encoding *encoding_of_safetensors(const char *name);
const Encoding *encoding_of_npy(const char *code);
const Encoding *encoding_of_type(tkc_type type);

static inline bool encoding_is_type(const Encoding *encoding, tkc_type type) {
    return !encoding->decode && encoding->type == type;
}

Number decode_number(const Encoding *encoding, const void *element);

/* Rounds once to a float type. It gives false, and stores nothing, for a number that an integer type cannot hold. */
bool store_number(void *element, tkc_type type, Number number);

#endif

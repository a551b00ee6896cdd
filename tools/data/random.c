/* Seeded random tensors. Normal values come from a table of quantiles, which is fast, and which is built with
 * correctly rounded arithmetic alone, so that every machine and C library gives the same bits. */
#include <string.h>

#include "runtime/private.h"
#include "tools/data/tensor.h"

enum { CELL_BITS = 16, CELLS = 1 << CELL_BITS, WIDE_INTEGER_LIMIT = 100 };

/* SplitMix64, by Steele, Lea and Flood. */
static inline uint64_t next_word(uint64_t *state) {
    uint64_t word = *state += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

/* The normal quantiles at CELLS + 1 evenly spaced probabilities. The quantile x and its density f obey x' = 1 / f and
 * f' = -x, which the midpoint rule follows outwards from the median. */
static const double *normal_quantiles(void) {
    static double quantiles[CELLS + 1];
    if (quantiles[CELLS] > 0) return quantiles;
    const double step = 1.0 / (CELLS + 1);
    double x = 0, density = 0.3989422804014327;
    for (int i = 1; i <= CELLS / 2; i++) {
        double middle_x = x + step / 2 / density, middle_density = density - step / 2 * x;
        x += step / middle_density;
        density -= step * middle_x;
        quantiles[CELLS / 2 + i] = x;
        quantiles[CELLS / 2 - i] = -x;
    }
    return quantiles;
}

/* The word's top bits choose a cell, and the rest a place within it. */
static inline double normal_of(const double *quantiles, uint64_t word) {
    const double *cell = quantiles + (word >> (64 - CELL_BITS));
    double fraction = (double)(int64_t)(word << CELL_BITS >> CELL_BITS) * 0x1p-48;
    return cell[0] + (cell[1] - cell[0]) * fraction;
}

static void fill_wide_floats(const tkc_tensor *tensor, uint64_t state) {
    const double *quantiles = normal_quantiles();
    size_t count = tensor_elements(tensor);
    if (tensor->type == TKC_F32) {
        for (size_t i = 0; i < count; i++) ((float *)tensor->data)[i] = (float)normal_of(quantiles, next_word(&state));
    } else {
        for (size_t i = 0; i < count; i++) ((double *)tensor->data)[i] = normal_of(quantiles, next_word(&state));
    }
}

/* The value that a type with few random values takes for each cell. */
static double cell_value(tkc_type type, uint64_t cell) {
    if (is_float_type(type)) return normal_of(normal_quantiles(), (2 * cell + 1) << (63 - CELL_BITS));
    if (type == TKC_BOOL) return (double)(cell % 2);
    if (type == TKC_U8) return (double)(cell % 256);
    if (type == TKC_I8) return (double)(cell % 256) - 128;
    return (double)(cell % WIDE_INTEGER_LIMIT);
}

static const char *cell_table(tkc_type type) {
    static int64_t tables[TKC_F64 + 1][CELLS];
    static bool is_built[TKC_F64 + 1];
    char *table = (char *)tables[type];
    for (size_t cell = 0; cell < CELLS && !is_built[type]; cell++) {
        double value = cell_value(type, cell);
        tkc_convert(table + cell * tkc_type_size(type), type, &value, TKC_F64, 1);
    }
    is_built[type] = true;
    return table;
}

/* One word chooses four elements. Inlining makes `size` a constant, and each copy one move. */
static inline __attribute__((always_inline)) void fill_from_table(char *data, size_t count, const char *table,
                                                                  size_t size, uint64_t state) {
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        uint64_t word = next_word(&state);
#pragma GCC unroll 4
        for (size_t j = 0; j < 4; j++, word >>= CELL_BITS)
            memcpy(data + (i + j) * size, table + word % CELLS * size, size);
    }
    for (uint64_t word = next_word(&state); i < count; i++, word >>= CELL_BITS)
        memcpy(data + i * size, table + word % CELLS * size, size);
}

static void fill_by_cells(const tkc_tensor *tensor, uint64_t state) {
    const char *table = cell_table(tensor->type);
    size_t count = tensor_elements(tensor);
    switch (tkc_type_size(tensor->type)) {
    case 1: fill_from_table(tensor->data, count, table, 1, state); break;
    case 2: fill_from_table(tensor->data, count, table, 2, state); break;
    case 4: fill_from_table(tensor->data, count, table, 4, state); break;
    default: fill_from_table(tensor->data, count, table, 8, state); break;
    }
}

/* Each name has a stream of its own, so that giving one parameter a value leaves the others' data as it was. */
static uint64_t first_state(const char *name, uint64_t seed) {
    uint64_t state = seed;
    for (; *name; name++) state = next_word(&state) ^ (unsigned char)*name;
    return next_word(&state);
}

void tensor_randomize(const tkc_tensor *tensor, const char *name, uint64_t seed) {
    uint64_t state = first_state(name, seed);
    if (tensor->type == TKC_F32 || tensor->type == TKC_F64) {
        fill_wide_floats(tensor, state);
    } else {
        fill_by_cells(tensor, state);
    }
}

static bool are_coprime(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a == 1;
}

/* Steps that share no factor with the limit visit every index before any again. */
void tensor_randomize_indices(const tkc_tensor *tensor, const char *name, uint64_t seed, int64_t extent,
                              bool distinct) {
    size_t size = tkc_type_size(tensor->type);
    bool is_signed = tensor->type != TKC_U8 && tensor->type != TKC_U32;
    uint64_t reach = (uint64_t)1 << (8 * size - is_signed), limit = (uint64_t)extent < reach ? (uint64_t)extent : reach;
    uint64_t state = first_state(name, seed), index = next_word(&state) % limit, step = next_word(&state) % limit;
    while (!are_coprime(limit, step)) step++;
    for (size_t i = 0, count = tensor_elements(tensor); i < count; i++) {
        index = (distinct ? index + step : next_word(&state)) % limit;
        memcpy((char *)tensor->data + i * size, &index, size); /* The low bytes come first. */
    }
}

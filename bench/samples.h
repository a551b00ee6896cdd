/* Measurements of one thing, and their median. */
#ifndef BENCH_SAMPLES_H
#define BENCH_SAMPLES_H

#include <stddef.h>

enum { MOST_SAMPLES = 512 };

/* One of zeros is empty. */
typedef struct {
    double values[MOST_SAMPLES];
    size_t count;
} Samples;

/* It keeps them in order. NaN stands for a measurement that could not be made, and is left out. */
void samples_add(Samples *samples, double value);

/* These are NaN if there are none. */
double samples_median(const Samples *samples);
double samples_largest(const Samples *samples);

double seconds_now(void);

/* The last part of a path. */
const char *file_name(const char *path);

#endif

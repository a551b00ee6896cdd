#include "bench/samples.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "runtime/support/clock.h"

void samples_add(Samples *samples, double value) {
    assert(samples->count < MOST_SAMPLES);
    if (isnan(value)) return;
    size_t place = samples->count++;
    for (; place > 0 && samples->values[place - 1] > value; place--)
        samples->values[place] = samples->values[place - 1];
    samples->values[place] = value;
}

double samples_median(const Samples *samples) {
    size_t count = samples->count;
    return count ? (samples->values[(count - 1) / 2] + samples->values[count / 2]) / 2 : NAN;
}

double samples_largest(const Samples *samples) { return samples->count ? samples->values[samples->count - 1] : NAN; }

double seconds_now(void) { return (double)clock_nanoseconds() / 1e9; }

const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The sweep: a few reductions, on the same amount of data cut into rows of many lengths. */
#ifndef BENCH_SWEEP_SWEEP_H
#define BENCH_SWEEP_SWEEP_H

#include "tools/commands/job.h"

/* The inputs as the host has them. Every point of one type takes its tensors from the start of the same three. */
enum { X, WEIGHT, BIAS, INPUTS };

typedef struct {
    const tkc_tensor *inputs;
    size_t rows, columns;
} Matrix;

/* A result by arithmetic in double, and the size of the numbers that went into it. */
typedef struct {
    double value, scale;
} Answer;

typedef struct {
    const char *name, *parameters, *expression;
    bool is_by_column; /* Its lines are the matrix's columns, and not its rows. */
    bool keeps_line;   /* A line gives a result for each of its elements, and not just one. */
    void (*answer)(const Matrix *matrix, size_t line, Answer *answers);
} Subject;

enum { SUBJECTS = 4, TYPES = 2, LENGTHS = 40 };

extern const Subject subjects[SUBJECTS];
extern const tkc_type sweep_types[TYPES];
extern const size_t sweep_lengths[LENGTHS];

typedef struct {
    const Subject *subject; /* It is NULL if the point was not asked for. */
    tkc_type type;
    size_t rows, columns;
    bool is_right;
    size_t kernels;
    char *schedule;
    double seconds, share; /* Of the copy rate. Both are 0 unless the point was timed. */
} Point;

typedef struct {
    const char *device;
    double copy_rate; /* In bytes a second. It is 0 on the simulator, where nothing is timed. */
    Point points[TYPES][LENGTHS][SUBJECTS];
} Sweep;

/* ---- subjects.c ---- */

/* The caller frees it. */
char *point_source(const Point *point);

/* Compares a few lines of a result in device memory with their answers. */
Outcome check_point(tkc_context *context, const Point *point, const tkc_tensor *inputs, const tkc_tensor *result);

/* ---- measure.c ---- */

/* Runs the points of one type. A point that fails is reported and left not right, and the others still run. */
Outcome measure_type(tkc_context *context, const Options *options, Sweep *sweep, size_t type);

/* ---- report.c ---- */

void print_table(const Sweep *sweep);
Outcome write_json(const Sweep *sweep, const char *path);

/* Prints the median and the worst point, and fails if one misses its target or any point is not right. */
Outcome judge(const Sweep *sweep);

#endif

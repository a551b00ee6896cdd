/* What is swept, and its answers by arithmetic that shares nothing with the compiler. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/sweep/sweep.h"

const tkc_type sweep_types[TYPES] = {TKC_BF16, TKC_F32};

/* Powers of two, their neighbours, and primes. */
const size_t sweep_lengths[LENGTHS] = {2,     3,     4,     5,     7,     8,     13,     16,     17,     31,
                                       32,    33,    61,    64,    127,   128,   129,    255,    256,    509,
                                       512,   1023,  1024,  1025,  2048,  4093,  4096,   4097,   8191,   8192,
                                       16384, 16385, 32749, 32768, 65536, 65537, 131071, 131072, 262139, 262144};

static double element(const tkc_tensor *tensor, size_t index) {
    if (tensor->type == TKC_F32) return ((const float *)tensor->data)[index];
    uint32_t bits = (uint32_t)((const uint16_t *)tensor->data)[index] << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double at(const Matrix *matrix, size_t row, size_t column) {
    return element(&matrix->inputs[X], row * matrix->columns + column);
}

/* The data is standard normal, so no exponential overflows. */
static void softmax(const Matrix *matrix, size_t row, Answer *answers) {
    double total = 0;
    for (size_t i = 0; i < matrix->columns; i++) total += exp(at(matrix, row, i));
    for (size_t i = 0; i < matrix->columns; i++) answers[i].value = answers[i].scale = exp(at(matrix, row, i)) / total;
}

static void layer_norm(const Matrix *matrix, size_t row, Answer *answers) {
    double count = (double)matrix->columns, mean = 0, variance = 0;
    for (size_t i = 0; i < matrix->columns; i++) mean += at(matrix, row, i) / count;
    for (size_t i = 0; i < matrix->columns; i++) variance += pow(at(matrix, row, i) - mean, 2) / count;
    for (size_t i = 0; i < matrix->columns; i++) {
        double normal = (at(matrix, row, i) - mean) / sqrt(variance + 1e-5);
        double weight = element(&matrix->inputs[WEIGHT], i), bias = element(&matrix->inputs[BIAS], i);
        answers[i] = (Answer){normal * weight + bias, (1 + fabs(normal)) * fabs(weight) + fabs(bias)};
    }
}

/* The scale is the size that a sum of random signs is likely to have. The sum of the magnitudes would hide lost terms.
 */
static Answer sum(const Matrix *matrix, size_t first, size_t step, size_t count) {
    double total = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double term = element(&matrix->inputs[X], first + i * step);
        total += term;
        squares += term * term;
    }
    return (Answer){total, sqrt(squares)};
}

static void row_sum(const Matrix *matrix, size_t row, Answer *answers) {
    *answers = sum(matrix, row * matrix->columns, 1, matrix->columns);
}

static void column_sum(const Matrix *matrix, size_t column, Answer *answers) {
    *answers = sum(matrix, column, matrix->columns, matrix->rows);
}

const Subject subjects[SUBJECTS] = {
    {"softmax", "", "softmax(x)", false, true, softmax},
    {"layer_norm", ", w: T[N], b: T[N]", "layer_norm(x, w, b)", false, true, layer_norm},
    {"row_sum", "", "sum(x, axis=1)", false, false, row_sum},
    {"column_sum", "", "sum(x, axis=0)", true, false, column_sum},
};

char *point_source(const Point *point) {
    const Subject *subject = point->subject;
    return format_string("const T = %s\nsize M = %zu, N = %zu\ngraph swept_%s(x: T[M, N]%s) -> (y: T) { return %s }\n",
                         tkc_type_name(point->type), point->rows, point->columns, subject->name, subject->parameters,
                         subject->expression);
}

/* ---- Checking ---- */

/* An element may be wrong by its own rounding, and by this much of its scale. */
static const double TOLERANCE = 1e-4;

static Outcome compare_line(const Point *point, size_t line, const tkc_tensor *actual, const Answer *answers) {
    double rounding = point->type == TKC_BF16 ? 0x1p-8 : 0x1p-24;
    for (size_t i = 0; i < tensor_elements(actual); i++) {
        double value = element(actual, i), expected = answers[i].value;
        if (fabs(value - expected) <= rounding * fabs(expected) + TOLERANCE * answers[i].scale) continue;
        return FAIL("result %zu of %s %zu is %.9g and should be %.9g", i,
                    point->subject->is_by_column ? "column" : "row", line, value, expected);
    }
    return DONE;
}

static Outcome check_line(tkc_context *context, const Point *point, const tkc_tensor *inputs, const tkc_tensor *result,
                          size_t line) {
    size_t count = point->subject->keeps_line ? point->columns : 1;
    tkc_tensor actual = {allocate(count, tkc_type_size(point->type)), point->type, 1, {(int64_t)count}, NULL};
    Answer *answers = allocate(count, sizeof *answers);
    point->subject->answer(&(Matrix){inputs, point->rows, point->columns}, line, answers);
    Outcome outcome =
        outcome_of(tkc_copy_to_host(context, actual.data, tensor_element(result, line * count), tensor_bytes(&actual)));
    if (outcome == DONE) outcome = compare_line(point, line, &actual, answers);
    free(answers);
    free(actual.data);
    return outcome;
}

/* Neighbouring lines of odd length differ in their alignment. */
Outcome check_point(tkc_context *context, const Point *point, const tkc_tensor *inputs, const tkc_tensor *result) {
    size_t count = point->subject->is_by_column ? point->columns : point->rows;
    const size_t lines[] = {0, 1, count / 3, count * 5 / 7, count - 2, count - 1};
    for (size_t i = 0, unchecked = 0; i < LENGTH_OF(lines); i++) {
        if (lines[i] < unchecked) continue;
        REQUIRE(check_line(context, point, inputs, result, lines[i]));
        unchecked = lines[i] + 1;
    }
    return DONE;
}

/* The sweep's table, its JSON and its verdict. */
#include <jansson.h>

#include "bench/samples.h"
#include "bench/sweep/sweep.h"

static const double LEAST_MEDIAN = 0.93, LEAST_SHARE = 0.80;

enum { POINTS = TYPES * LENGTHS * SUBJECTS, COLUMNS = TYPES * SUBJECTS };

_Static_assert(MOST_SAMPLES - POINTS >= 0, "every point is a sample");

/* In the table's order. */
static const Point *point_at(const Sweep *sweep, size_t index) {
    return &sweep->points[index % TYPES][index / COLUMNS][index / TYPES % SUBJECTS];
}

static void print_cell(const Sweep *sweep, const Point *point) {
    if (point->is_right && sweep->copy_rate > 0) {
        printf(" %6.1f%c", 100 * point->share, point->share < LEAST_SHARE ? '*' : ' ');
    } else {
        printf(" %6s ", !point->subject ? "-" : point->is_right ? "ok" : "FAILED");
    }
}

void print_table(const Sweep *sweep) {
    if (sweep->copy_rate > 0)
        printf("%s: percent of its copy rate, %.0f GB/s\n", sweep->device, sweep->copy_rate / 1e9);
    printf("%6s", "");
    for (size_t i = 0; i < SUBJECTS; i++) printf(" %14s ", subjects[i].name);
    printf("\n%6s", "length");
    for (size_t i = 0; i < COLUMNS; i++) printf(" %6s ", tkc_type_name(sweep_types[i % TYPES]));
    putchar('\n');
    for (size_t length = 0; length < LENGTHS; length++) {
        bool is_chosen = false;
        for (size_t i = 0; i < COLUMNS; i++) is_chosen |= point_at(sweep, length * COLUMNS + i)->subject != NULL;
        if (!is_chosen) continue;
        printf("%6zu", sweep_lengths[length]);
        for (size_t i = 0; i < COLUMNS; i++) print_cell(sweep, point_at(sweep, length * COLUMNS + i));
        putchar('\n');
    }
}

typedef struct {
    size_t count, failed, slow;
    double median;
    const Point *worst;
} Summary;

static Summary summarise(const Sweep *sweep) {
    Summary summary = {0};
    Samples shares = {0};
    for (size_t i = 0; i < POINTS; i++) {
        const Point *point = point_at(sweep, i);
        if (!point->subject) continue;
        summary.count++;
        summary.failed += !point->is_right;
        summary.slow += point->share < LEAST_SHARE;
        samples_add(&shares, point->share);
        if (!summary.worst || point->share < summary.worst->share) summary.worst = point;
    }
    summary.median = samples_median(&shares);
    return summary;
}

static json_t *point_json(const Point *point) {
    return json_pack("{s:s, s:s, s:I, s:I, s:b, s:I, s:s?, s:f, s:f}", "graph", point->subject->name, "type",
                     tkc_type_name(point->type), "rows", (json_int_t)point->rows, "length", (json_int_t)point->columns,
                     "right", point->is_right, "kernels", (json_int_t)point->kernels, "schedule", point->schedule,
                     "microseconds", point->seconds * 1e6, "share_of_copy_rate", point->share);
}

Outcome write_json(const Sweep *sweep, const char *path) {
    Summary summary = summarise(sweep);
    json_t *points = json_array();
    for (size_t i = 0; i < POINTS; i++)
        if (point_at(sweep, i)->subject) json_array_append_new(points, point_json(point_at(sweep, i)));
    json_t *report = json_pack("{s:s, s:f, s:f, s:o, s:o}", "device", sweep->device, "copy_rate_gb_s",
                               sweep->copy_rate / 1e9, "median_share_of_copy_rate", summary.median, "worst",
                               summary.worst ? point_json(summary.worst) : json_null(), "points", points);
    bool is_written = json_dump_file(report, path, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) == 0;
    json_decref(report);
    return is_written ? DONE : FAIL("cannot write %s", path);
}

static bool judge_times(const Summary *summary) {
    const Point *worst = summary->worst;
    bool is_median_met = summary->median >= LEAST_MEDIAN;
    printf("median %.1f%%, target %.0f%%: %s\n", 100 * summary->median, 100 * LEAST_MEDIAN,
           is_median_met ? "met" : "MISSED");
    printf("worst %.1f%% (%s, %s, length %zu), target %.0f%%: ", 100 * worst->share, worst->subject->name,
           tkc_type_name(worst->type), worst->columns, 100 * LEAST_SHARE);
    if (summary->slow) {
        printf("MISSED by %zu of %zu points\n", summary->slow, summary->count);
    } else {
        puts("met");
    }
    return is_median_met && !summary->slow;
}

Outcome judge(const Sweep *sweep) {
    Summary summary = summarise(sweep);
    printf("\n%zu of %zu points are right\n", summary.count - summary.failed, summary.count);
    bool is_timed = sweep->copy_rate > 0 && summary.worst;
    return (!is_timed || judge_times(&summary)) && !summary.failed ? DONE : FAILED;
}

/* A schedule while it is being chosen. */
#ifndef PASSES_TILE_TILER_H
#define PASSES_TILE_TILER_H

#include "passes/tile/tile.h"
#include "passes/tile/vectors.h"

enum {
    BLOCK_THREADS = 128,
    LINE_VECTORS = LINE_BYTES / VECTOR_BYTES,
    ROW_BYTES_IN_FLIGHT = 32,  /* For each thread of a row, which stands idle during the reduction. */
    LOOP_BYTES_IN_FLIGHT = 64, /* For each thread, in one turn of a loop. */
    MOST_HELD_BYTES = 128,     /* Half the registers of a thread in the largest block. */
    FOLLOWED_SLOTS = 16,       /* Of one result in one turn, if they must be kept until it ends. */
    MOST_UNROLLED = 16,        /* However narrow an access is, it takes registers for its value, address and mask. */
};

/* How the two sides of a transpose keep their vectors. In all but the first, the fastest side has runs if it is off
 * alignment. */
typedef enum {
    SIDES_ALIGNED,       /* Each has what its alignment allows. */
    SIDES_FASTEST_RUNS,  /* The other side has what its alignment allows. */
    SIDES_CROSSING_RUNS, /* The other side is cut into runs. */
    SIDES_JOINED,        /* The other side is short, and its rows lie end to end as one run. */
} Sides;

typedef struct {
    Survey survey;
    const Target *target;
    Schedule *schedule;
    bool is_plain; /* Nothing is to be peeled, staged or parked, because that was tried and did not fit. */
    int parallel;  /* The dimension of the axes that nothing reduces. It may have none. */
    Mask reduced;  /* Dimensions, but for that of the axes which a thread takes whole. */
    int crossing;  /* The one that goes down the columns, if there are reductions along rows too. Else NONE. */
    Sides sides;
    int64_t extents[MAX_DIMENSIONS]; /* What the factors are chosen for, which may be more than is there. */
} Tiler;

/* ---- dimensions.c ---- */

/* Among reduced axes, those of the outermost dimension, or 0 if there is no way to order them. */
Mask next_reduced_class(const Survey *survey, Mask axes);

/* Orders a dimension's axes as a position counts them. */
void order_by_position(Dimension *dimension, Index position);

/* Puts each axis in a dimension, and gives the reason if there is no way to, or else NULL. */
const char *gather_dimensions(Tiler *tiler);

/* ---- factors.c: handing out factors ---- */

static inline Dimension *dimension_of(const Tiler *tiler, int number) { return &tiler->schedule->dimensions[number]; }
static inline Dimension *row_of(const Tiler *tiler) { return dimension_of(tiler, tiler->schedule->fastest); }
static inline int outermost_reduced(const Tiler *tiler) { return lowest_bit(tiler->reduced); }
static inline int64_t *factor(const Tiler *tiler, int number, Level level) {
    return &dimension_of(tiler, number)->factors[level];
}
static inline int64_t used(const Tiler *tiler, Level level) {
    return schedule_factor(tiler->schedule, ALL_DIMENSIONS, level);
}

/* How many times the factors so far must repeat: along one dimension, and along all that are reduced. */
int64_t remaining(const Tiler *tiler, int number);
int64_t remaining_reduced(const Tiler *tiler);

/* How many times as many points a thread may yet hold. */
int64_t spare_slots(const Tiler *tiler);

/* The unrolling that brings what a thread loads up to `bytes`. */
int64_t unrolling_for(const Tiler *tiler, int64_t bytes);

/* The threads that the GPU runs at once, those of a block that runs a loop, and whether this group has so many. */
int64_t filling_threads(const Tiler *tiler);
int64_t looping_threads(const Tiler *tiler);
bool fills_gpu(const Tiler *tiler);

/* 1, 2, 3, 4, 6, 8, 12 and so on. */
int64_t round_to_step(int64_t count);

/* Multiplies a factor by as much of `offered` as the dimension can use, and returns what is left of the offer. */
int64_t give(Tiler *tiler, int number, Level level, int64_t offered);
void give_to_reduced(Tiler *tiler, Level level, int64_t offered);
void give_vector(Tiler *tiler, int number);

/* Gives the reduced dimensions so many threads, as lanes and then as warps. */
void give_threads(Tiler *tiler, int64_t threads);

/* Brings the block up to BLOCK_THREADS. A small tensor gets the block of a large one, and so its kernel. */
void give_warps(Tiler *tiler, int number);

/* Gives the parallel dimension whatever lanes are left, even if it cannot use them, and then warps. */
void fill_block(Tiler *tiler);

/* ---- blocks.c: reductions that take more than one turn or block ---- */

/* What a block's results are reduced from. */
double bytes_of_block(const Tiler *tiler);

/* The size of cluster that would keep the GPU busy, once the parallel dimension has its factors. */
int64_t filling_cluster(const Tiler *tiler);

/* Gives the reduced dimensions so many threads, and what it takes to stream the rest of them. */
void stream_reduction(Tiler *tiler, int64_t threads);

/* Gives the axes that blocks share out their parts, so as to make this many threads in all. */
void share_out(Tiler *tiler, int64_t threads);

/* ---- parking.c ---- */

/* Gives the reduced dimension a cluster, threads and a loop under which its data is parked, unless it does not fit. */
bool try_parking(Tiler *tiler);

/* ---- alignment.c: long rows off alignment ---- */

/* Peels the fastest dimension, if that widens its accesses. */
bool try_peeling(Tiler *tiler);
bool has_spliced_load(const Tiler *tiler);

/* Stages the tile, if that gives the fastest dimension the vectors that it lacks. */
bool try_staging_runs(Tiler *tiler);

/* ---- kinds/: a file for each kind of kernel ---- */

void tile_rows(Tiler *tiler);
void tile_columns(Tiler *tiler);
void tile_rows_and_columns(Tiler *tiler);
void tile_scan(Tiler *tiler);

/* These stage short rows, and choose the whole schedule: where only the rows are reduced, and in the first half of a
 * split. */
bool try_staging_rows(Tiler *tiler);
bool try_staging_parts(Tiler *tiler);

/* Gives each thread whole rows, if they are tiny and a reduction goes down them too. That becomes the fastest. */
bool try_folding_rows(Tiler *tiler);

Sides choose_sides(const Tiler *tiler, int *fastest); /* Also sets which of the survey's the threads lie along. */
void tile_transposition(Tiler *tiler);
void fit_transposition(Tiler *tiler); /* Once the grid covers it. */

void tile_sorting(Tiler *tiler);
void fit_sorting(Tiler *tiler); /* Once the block is full. */

/* It does nothing unless the group has a scatter that is worth a tally. */
void tile_tallies(Tiler *tiler);

/* Under batch invariance. It gives the reason if the group's reductions have no one order, or else NULL. */
const char *tile_invariantly(Tiler *tiler);

#endif

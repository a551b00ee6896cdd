/* The overlap search, against marking every byte. */
#include "runtime/tensors/overlap.h"
#include "tests/unit/suites.h"

enum { MEMORY_BYTES = 4096, TRIALS = 100000 };

static _Alignas(16) char memory[MEMORY_BYTES];

static int pick(uint64_t *state, int low, int high) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return low + (int)((*state >> 33) % (uint64_t)(high - low + 1));
}

static View random_view(uint64_t *state) {
    static const Type types[] = {TKC_U8, TKC_F16, TKC_F32, TKC_F64};
    View view = {.type = types[pick(state, 0, 3)], .shape.rank = pick(state, 0, 4)};
    view.data = &memory[MEMORY_BYTES / 2 + type_size(view.type) * pick(state, -6, 6)];
    for (int axis = 0; axis < view.shape.rank; axis++) {
        view.shape.extents[axis] = pick(state, 0, 30) ? pick(state, 1, 4) : 0;
        view.layout.strides[axis] = pick(state, -18, 18);
    }
    return view;
}

/* Sets `mark` in each byte of the view, and gives all the marks that were there before. */
static int mark_bytes(char *marks, const View *view, int mark) {
    int found = 0;
    for (int64_t element = 0; element < shape_size(&view->shape); element++) {
        int64_t offset = (char *)view->data - memory;
        int64_t rest = element;
        for (int axis = 0; axis < view->shape.rank; rest /= view->shape.extents[axis++])
            offset += rest % view->shape.extents[axis] * view->layout.strides[axis] * type_size(view->type);
        for (int byte = 0; byte < type_size(view->type); byte++) {
            found |= marks[offset + byte];
            marks[offset + byte] = (char)(marks[offset + byte] | mark);
        }
    }
    return found;
}

START_TEST(agrees_with_marking_bytes) {
    uint64_t state = 1;
    int interleaved = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        char marks[MEMORY_BYTES] = {0};
        View a = random_view(&state);
        View b = random_view(&state);
        Overlap itself = mark_bytes(marks, &a, 1) ? OVERLAP_SOME : OVERLAP_NONE;
        Overlap shared = mark_bytes(marks, &b, 2) & 1 ? OVERLAP_SOME : OVERLAP_NONE;
        if (view_overlaps_itself(&a) != itself || views_overlap(&a, &b) != shared || views_overlap(&b, &a) != shared)
            ck_abort_msg("trial %d is wrong", trial);
        interleaved += shared == OVERLAP_NONE && footprints_meet(view_footprint(&a), view_footprint(&b));
    }
    ck_assert_int_gt(interleaved, TRIALS / 10);
}

static View matrix(int offset, int64_t rows, int64_t columns, int64_t row_stride, int64_t column_stride) {
    return (View){(float *)memory + offset, TKC_F32, {2, {rows, columns}}, {{row_stride, column_stride}, 0}};
}

static Overlap overlap(View a, View b) { return views_overlap(&a, &b); }

START_TEST(settles_slices_of_huge_tensors) {
    const int64_t many = 1 << 22;
    ck_assert_int_eq(overlap(matrix(0, many, 64, 128, 1), matrix(64, many, 64, 128, 1)), OVERLAP_NONE);
    ck_assert_int_eq(overlap(matrix(0, many, 65, 128, 1), matrix(64, many, 64, 128, 1)), OVERLAP_SOME);
    ck_assert_int_eq(overlap(matrix(0, many, 64, 384, 1), matrix(64, many, 64, 256, 1)), OVERLAP_NONE);
    ck_assert_int_eq(overlap(matrix(0, 1, many, 0, 4), matrix(1, 1, many, 0, 6)), OVERLAP_NONE);
    ck_assert_int_eq(overlap(matrix(0, 1, many, 0, 4), matrix(2, 1, many, 0, 6)), OVERLAP_SOME);
    View even_columns = matrix(0, many, many + 1, 2 * many + 1, 2);
    ck_assert_int_eq(overlap(even_columns, matrix(1, many, many, 2 * many + 1, 2)), OVERLAP_NONE);
    ck_assert_int_eq(view_overlaps_itself(&even_columns), OVERLAP_NONE);
}

/* The strides are close together and all 1 modulo 100. Their sums miss 50 modulo 100, but no pruning sees that. */
START_TEST(gives_up_on_a_hard_case) {
    View tangled = {memory, TKC_U8, {.rank = MAX_RANK}, {{0}, 0}};
    for (int axis = 0; axis < MAX_RANK; axis++) {
        tangled.shape.extents[axis] = 4;
        tangled.layout.strides[axis] = 100001 + 100 * axis;
    }
    View other = tangled;
    other.data = &memory[50];
    for (int axis = 0; axis < MAX_RANK; axis++) other.layout.strides[axis] += 1000;
    ck_assert_int_eq(views_overlap(&tangled, &other), OVERLAP_UNKNOWN);
}

static bool coincide(View a, View b) { return views_coincide(&a, &b); }

START_TEST(coincidence_ignores_only_unit_axes) {
    View row = {memory, TKC_I32, {1, {6}}, {{2}, 0}};
    ck_assert(coincide(row, matrix(0, 1, 6, 99, 2)));
    ck_assert(coincide(matrix(0, 6, 1, 2, 7), row));
    ck_assert(!coincide(row, matrix(1, 1, 6, 99, 2)));
    ck_assert(!coincide(row, matrix(0, 1, 6, 99, 1)));
    ck_assert(!coincide(row, matrix(0, 2, 3, 6, 2)));
    ck_assert(!coincide(matrix(0, 3, 3, 3, 1), matrix(0, 3, 3, 1, 3)));
    row.type = TKC_F16;
    ck_assert(!coincide(row, matrix(0, 1, 6, 99, 2)));
}

Suite *overlap_suite(void) {
    Suite *suite = suite_create("overlap");
    TCase *tests = tcase_create("overlap");
    tcase_add_test(tests, agrees_with_marking_bytes);
    tcase_add_test(tests, settles_slices_of_huge_tensors);
    tcase_add_test(tests, gives_up_on_a_hard_case);
    tcase_add_test(tests, coincidence_ignores_only_unit_axes);
    suite_add_tcase(suite, tests);
    return suite;
}

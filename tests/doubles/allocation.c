/* The library's use of host memory, seen through allocation functions that the linker puts in front of libc's. */
#include <errno.h>
#include <pthread.h>

#include "tests/doubles/suites.h"
#include "tests/fake_cuda/fake.h"
#include "tests/support/api.h"
#include "tests/support/scratch.h"

static atomic_int allocations;
static int failing_allocation;
static bool has_no_helpers;

static bool may_allocate(void) { return ++allocations != failing_allocation; }

/* NOLINTBEGIN(bugprone-reserved-identifier, misc-use-internal-linkage): the linker chose these names. */
#define WRAP(Result, name, parameters, arguments, failure)                  \
    Result __real_##name parameters;                                        \
    __attribute__((visibility("default"))) Result __wrap_##name parameters; \
    Result __wrap_##name parameters { return may_allocate() ? __real_##name arguments : (failure); }

WRAP(void *, malloc, (size_t bytes), (bytes), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *old, size_t bytes), (old, bytes), NULL)
WRAP(int, posix_memalign, (void **memory, size_t alignment, size_t bytes), (memory, alignment, bytes), 1)

/* The compiler's own thread is the one with a large stack. */
static bool is_helper(const pthread_attr_t *attributes) {
    size_t bytes;
    return attributes && pthread_attr_getstacksize(attributes, &bytes) == 0 && bytes <= 8 << 20;
}

__typeof__(pthread_create) __real_pthread_create;
__attribute__((visibility("default"))) __typeof__(pthread_create) __wrap_pthread_create;
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *), void *state) {
    return has_no_helpers && is_helper(attributes) ? EAGAIN : __real_pthread_create(thread, attributes, work, state);
}
/* NOLINTEND(bugprone-reserved-identifier, misc-use-internal-linkage) */

static const char source[] = "graph f(x: f32[M, 2]) -> (y) { return softmax(x + f32([2, 3])) }";
static const tkc_compile_options unfused = {.size = sizeof unfused, .no_fuse = true};

START_TEST(a_warm_run_allocates_nothing) {
    api_open("cuda");
    tkc_graph *graph = api_compile_with(source, unfused);
    tkc_tensor x = TENSOR(api_counting(8), 4, 2);
    SUCCEEDS(tkc_run(graph, &x, 1, &x, 1, NULL));
    int before = allocations;
    tkc_error *error = tkc_run(graph, &x, 1, &x, 1, NULL);
    int made = allocations - before;
    SUCCEEDS(error);
    ck_assert_int_eq(made, 0);
    api_close();
}

static tkc_error *do_everything(const char *device) {
    float data[8] = {0};
    tkc_tensor x = TENSOR(data, 4, 2);
    tkc_context *context = NULL;
    tkc_graph *graph = NULL;
    tkc_output *output = NULL;
    tkc_context_options options = {
        .size = sizeof options, .device = device, .sanitize = strcmp(device, "cpu") == 0, .no_disk_cache = true};
    tkc_names *names = NULL;
    tkc_error *error = tkc_context_create(&options, &context);
    if (!error) error = tkc_list_graphs(source, NULL, &names);
    tkc_names_free(names);
    if (!error) error = tkc_compile(context, source, &unfused, &graph);
    if (!error) error = tkc_infer(graph, &x, 1, &x, 1);
    if (!error) error = tkc_emit(graph, &x, 1, &x, 1, "json", &output);
    if (!error) error = tkc_run_reference(graph, &x, 1, &x, 1);
    if (!error) error = tkc_run(graph, &x, 1, &x, 1, NULL);
    tkc_output_free(output);
    tkc_graph_free(graph);
    tkc_context_free(context);
    return error;
}

/* AddressSanitizer finds what leaks on the host. */
static void fail_each_allocation(const char *device) {
    for (int which = 1;; which++) {
        allocations = 0;
        failing_allocation = which;
        tkc_error *error = do_everything(device);
        bool has_failed = allocations >= which;
        failing_allocation = 0;
        ck_assert(fake_cuda.held == 0 && fake_cuda.pushed == 0);
        if (!has_failed) {
            SUCCEEDS(error);
            ck_assert_int_gt(which, 10);
            return;
        }
        FAILS(error, TKC_ERROR_MEMORY, "memory");
    }
}

START_TEST(any_allocation_may_fail_on_the_simulator) { fail_each_allocation("cpu"); }
START_TEST(any_allocation_may_fail_on_a_gpu) { fail_each_allocation("cuda"); }

START_TEST(a_thread_that_cannot_start_only_costs_time) {
    api_open("cuda");
    tkc_tensor x = TENSOR(api_counting(8), 4, 2);
    has_no_helpers = true;
    SUCCEEDS(tkc_run(api_compile_with(source, unfused), &x, 1, &x, 1, NULL));
    has_no_helpers = false;
    ck_assert_uint_gt(api_activity().compiles, 2);
    api_close();
}

static tkc_error *prepare_through_the_disk(bool is_cold) {
    tkc_tensor x = TENSOR(NULL, 4);
    tkc_context *context = NULL;
    tkc_graph *graph = NULL;
    tkc_context_options options = {.size = sizeof options, .device = "cuda", .cache_folder = "cache"};
    tkc_error *error = tkc_context_create(&options, &context);
    if (!error && is_cold) tkc_disk_cache_clear(context);
    if (!error) error = tkc_compile(context, "graph f(x: f32[N]) -> (y) { return x + 1 }", NULL, &graph);
    if (!error) error = tkc_prepare(graph, &x, 1, &x, 1);
    tkc_graph_free(graph);
    tkc_context_free(context);
    return error;
}

/* The disk cache's own allocations fail without a word, as a miss or as a census that evicts nothing. */
START_TEST(any_allocation_may_fail_with_a_disk_cache) {
    scratch_enter();
    SUCCEEDS(prepare_through_the_disk(true));
    int forgiven = 0;
    for (int which = 1;; which++) {
        allocations = 0;
        failing_allocation = which;
        tkc_error *error = prepare_through_the_disk(_i);
        bool has_failed = allocations >= which;
        failing_allocation = 0;
        ck_assert(fake_cuda.held == 0 && scratch_count("cache/*.tkc-draft") == 0);
        api_expect(error, error ? TKC_ERROR_MEMORY : TKC_OK, "memory", __FILE__, __LINE__);
        if (!has_failed) break;
        forgiven += !error;
    }
    ck_assert(forgiven == 1 && scratch_count("cache/*.tkc-kernel") == 1);
    scratch_leave();
}

START_TEST(even_an_error_may_find_no_memory) {
    failing_allocation = allocations + 1;
    tkc_error *error = tkc_context_create(NULL, NULL);
    ck_assert_str_eq(error->report, "error: out of host memory\n");
    FAILS(error, TKC_ERROR_MEMORY, "out of host memory");
}

Suite *allocation_suite(void) {
    Suite *suite = suite_create("allocation");
    TCase *tests = tcase_create("allocation");
    tcase_add_test(tests, a_warm_run_allocates_nothing);
    tcase_add_test(tests, any_allocation_may_fail_on_the_simulator);
    tcase_add_test(tests, any_allocation_may_fail_on_a_gpu);
    tcase_add_loop_test(tests, any_allocation_may_fail_with_a_disk_cache, 0, 2);
    tcase_add_test(tests, a_thread_that_cannot_start_only_costs_time);
    tcase_add_test(tests, even_an_error_may_find_no_memory);
    suite_add_tcase(suite, tests);
    return suite;
}

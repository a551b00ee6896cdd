/* Random graphs through each back end to a cubin, for each generation of GPU in turn. This needs no GPU. */
#include <stdlib.h>

#include "tests/random/generator/generator.h"
#include "tests/random/suites.h"
#include "tests/random/trial.h"

enum { DEFAULT_COUNT = 40 };

static void assemble(const char *backend, int seed) {
    static const char *const archs[] = {"sm_75", "sm_80", "sm_89", "sm_90", "sm_120"};
    const char *arch = archs[seed % COUNT_OF(archs)];
    setenv("TKC_TEST_BACKEND", backend, 1);
    setenv("TKC_TEST_ARCH", arch, 1);
    open_test_device();
    Trial trial = random_trial(&test_arena, (uint64_t)seed);
    Dice dice = {~(uint64_t)seed};
    ck_assert(assemble_trial(&trial, arena_format(&test_arena, "seed %d by %s", seed, backend), &dice));
    close_test_device();
}

START_TEST(by_llvm) { assemble("llvm", _i); }
START_TEST(by_nvrtc) { assemble("nvrtc", _i); }

Suite *assembly_suite(void) {
    const char *count = getenv("TKC_RANDOM_COUNT");
    int end = 1 + (count ? (int)strtol(count, NULL, 10) : DEFAULT_COUNT);
    TCase *llvm = tcase_create("llvm"), *nvrtc = tcase_create("nvrtc");
    tcase_add_loop_test(llvm, by_llvm, 1, end);
    tcase_add_loop_test(nvrtc, by_nvrtc, 1, end);
    Suite *suite = suite_create("assembly");
    if (TKC_HAS_LLVM) suite_add_tcase(suite, llvm);
    suite_add_tcase(suite, nvrtc);
    return suite;
}

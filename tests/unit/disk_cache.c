/* The disk cache's files, with made-up code in them. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/cache/disk/entries.h"
#include "runtime/cache/disk/files.h"
#include "tests/support/api.h"
#include "tests/support/scratch.h"
#include "tests/unit/suites.h"

enum { BLOCK = 4096, CODE_BYTES = 100, NOBODY = 65534, DAY = 86400 };

static CacheFolder folder;

static tkc_error *choose(tkc_context_options options) {
    tkc_context *context;
    options.size = sizeof options;
    options.device = "cpu";
    tkc_error *error = tkc_context_create(&options, &context);
    Diagnostic diagnostic;
    if (!error) ck_assert_int_eq(folder_choose(&folder, &options, &diagnostic), TKC_OK);
    tkc_context_free(context);
    return error;
}

static void set_up(void) {
    scratch_enter();
    SUCCEEDS(choose((tkc_context_options){.cache_folder = "new/cache", .cache_limit = 1 << 20}));
}

/* Entry n holds the byte n, over and over. */
static Digest key_of(int entry) { return digest_of(&entry, sizeof entry); }

static void store(int entry) {
    char code[CODE_BYTES];
    memset(code, entry, sizeof code);
    disk_write(&folder, key_of(entry), &(tkc_output){code, sizeof code});
}

static bool has(int entry) {
    char expected[CODE_BYTES];
    memset(expected, entry, sizeof expected);
    tkc_output *code = disk_read(&folder, key_of(entry));
    if (!code) return false;
    if (code->length != CODE_BYTES || memcmp(code->data, expected, CODE_BYTES) != 0) ck_abort_msg("wrong code");
    tkc_output_free(code);
    return true;
}

typedef struct {
    char text[128];
} Path;

static Path path_to(FileName name) {
    Path path;
    snprintf(path.text, sizeof path.text, "new/cache/%s", name.text);
    return path;
}

static Path path_of(int entry) { return path_to(entry_name(key_of(entry))); }
static int entry_count(void) { return scratch_count("new/cache/*.tkc-kernel"); }

static void write_file(const char *path, const void *bytes, size_t length) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    ck_assert(file >= 0 && write(file, bytes, length) == (ssize_t)length && close(file) == 0);
}

static void make_old(const char *path, time_t seconds) {
    struct timespec then = {.tv_sec = time(NULL) - seconds};
    ck_assert_int_eq(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

static unsigned mode_of(const char *path) {
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return status.st_mode & 0777;
}

START_TEST(finds_its_folder) {
    setenv("HOME", "/home", 1);
    setenv("XDG_CACHE_HOME", "/xdg", 1);
    setenv("TKC_CACHE_DIR", "/named", 1);
    SUCCEEDS(choose((tkc_context_options){.cache_folder = "/given"}));
    ck_assert_str_eq(folder.path, "/given");
    SUCCEEDS(choose((tkc_context_options){.no_disk_cache = true}));
    ck_assert_str_eq(folder.path, "");
    static const char *const steps[][3] = {{"TKC_CACHE_DIR", "/named", "/named"},
                                           {"TKC_CACHE_DIR", "", "/xdg/tkc"},
                                           {"XDG_CACHE_HOME", "relative", "/home/.cache/tkc"},
                                           {"HOME", "", ""}};
    for (int i = 0; i < COUNT_OF(steps); i++) {
        setenv(steps[i][0], steps[i][1], 1);
        SUCCEEDS(choose((tkc_context_options){0}));
        ck_assert_str_eq(folder.path, steps[i][2]);
    }
}

START_TEST(reads_its_limit) {
    static const char *const sizes[] = {"3", "3K", "3M", "3G"};
    static const char *const mistakes[] = {"-1", "M", "1.5G", "3MB", "3 M", "99999999999G", "99999999999999999999"};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        setenv("TKC_CACHE_LIMIT", sizes[i], 1);
        SUCCEEDS(choose((tkc_context_options){0}));
        ck_assert_uint_eq(folder.limit, (uint64_t)3 << 10 * i);
    }
    for (int i = 0; i < COUNT_OF(mistakes); i++) {
        setenv("TKC_CACHE_LIMIT", mistakes[i], 1);
        FAILS(choose((tkc_context_options){0}), TKC_ERROR_ARGUMENT, "TKC_CACHE_LIMIT takes a size");
    }
    setenv("TKC_CACHE_LIMIT", "0", 1);
    SUCCEEDS(choose((tkc_context_options){.cache_folder = "new/cache"}));
    store(1);
    ck_assert_int_eq(scratch_count("*"), 0);
    unsetenv("TKC_CACHE_LIMIT");
}

START_TEST(keeps_entries_private) {
    mode_t mask = umask(0);
    ck_assert(!has(1) && scratch_count("*") == 0);
    store(1);
    umask(mask);
    ck_assert(has(1) && !has(2));
    ck_assert(mode_of("new") == 0700 && mode_of("new/cache") == 0700 && mode_of(path_of(1).text) == 0600);
}

START_TEST(misses_a_damaged_entry) {
    char bytes[BLOCK] = {0};
    store(1);
    int file = open(path_of(1).text, O_RDONLY);
    ssize_t length = read(file, bytes, sizeof bytes);
    ck_assert(close(file) == 0 && length > CODE_BYTES);
    for (size_t place = 0; place < (size_t)length; place++) {
        write_file(path_of(1).text, bytes, place);
        ck_assert(!has(1));
        bytes[place] ^= 2;
        write_file(path_of(1).text, bytes, (size_t)length);
        ck_assert(!has(1));
        bytes[place] ^= 2;
    }
    write_file(path_of(1).text, bytes, (size_t)length + 1);
    write_file(path_of(2).text, bytes, (size_t)length);
    ck_assert(!has(1) && !has(2));
    store(1);
    ck_assert(has(1));
}

START_TEST(misses_what_is_no_plain_file) {
    store(1);
    ck_assert(rename(path_of(1).text, "new/cache/moved") == 0 && symlink("moved", path_of(1).text) == 0);
    ck_assert(mkfifo(path_of(2).text, 0600) == 0 && mkdir(path_of(3).text, 0700) == 0);
    ck_assert(!has(1) && !has(2) && !has(3));
    for (int entry = 1; entry <= 3; entry++) store(entry);
    ck_assert(has(1) && has(2) && !has(3) && scratch_count("new/cache/*.tkc-draft") == 0);
}

/* Only root can give a file away. */
START_TEST(trusts_nothing_that_others_can_change) {
    store(1);
    Path entry = path_of(1);
    const char *path = _i ? entry.text : "new/cache";
    unsigned mode = mode_of(path);
    ck_assert(chmod(path, mode | S_IWGRP) == 0 && !has(1));
    ck_assert(chmod(path, mode | S_IWOTH) == 0 && !has(1));
    store(2);
    ck_assert_int_eq(entry_count(), _i ? 2 : 1);
    ck_assert(chmod(path, mode | S_IRGRP | S_IROTH) == 0 && has(1));
    if (geteuid() == 0) ck_assert(chown(path, NOBODY, NOBODY) == 0 && !has(1));
}

/* Permissions do not bind root, who therefore stands in for another user. */
START_TEST(still_reads_a_read_only_folder) {
    bool is_root = geteuid() == 0;
    if (is_root) ck_assert(chown(".", NOBODY, NOBODY) == 0 && seteuid(NOBODY) == 0);
    store(1);
    ck_assert_int_eq(chmod("new/cache", 0500), 0);
    store(2);
    ck_assert(has(1) && !has(2) && chmod("new/cache", 0700) == 0);
    if (is_root) ck_assert_int_eq(seteuid(0), 0);
}

START_TEST(survives_a_folder_that_cannot_be_made) {
    write_file("new", "", 0);
    store(1);
    ck_assert(!has(1));
}

/* A limit on the size of files stands in for a full disk. */
START_TEST(leaves_nothing_of_an_entry_that_does_not_fit) {
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){CODE_BYTES, before.rlim_max});
    store(1);
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert(!has(1) && scratch_count("new/cache/*") == 0);
    folder.limit = BLOCK - 1;
    store(1);
    ck_assert(!has(1));
}

START_TEST(evicts_what_was_used_longest_ago) {
    folder.limit = (uint64_t)8 * BLOCK;
    for (int entry = 0; entry < 8; entry++) {
        store(entry);
        make_old(path_of(entry).text, DAY - entry);
    }
    Path abandoned = path_to(draft_name(key_of(20))), in_hand = path_to(draft_name(key_of(21)));
    const char *others[] = {abandoned.text, in_hand.text, "new/cache/notes.tkc-kernel"};
    for (int i = 0; i < COUNT_OF(others); i++) write_file(others[i], "x", 1);
    make_old(others[0], DAY);
    make_old(others[2], DAY);
    ck_assert(entry_count() == 9 && has(0));
    store(8);
    for (int entry = 0; entry <= 8; entry++) ck_assert_int_eq(has(entry), entry != 1 && entry != 2);
    ck_assert(access(others[0], F_OK) != 0 && access(others[1], F_OK) == 0 && access(others[2], F_OK) == 0);
}

START_TEST(keeps_its_limit_though_the_tally_is_lost) {
    folder.limit = (uint64_t)8 * BLOCK;
    for (int entry = 0; entry < 40; entry++) {
        store(entry);
        ck_assert_int_le(entry_count(), 8);
        if (entry % 3 == 0)
            ck_assert_int_eq(_i ? unlink("new/cache/tkc-tally") : truncate("new/cache/tkc-tally", 0), 0);
    }
    ck_assert_int_ge(entry_count(), 7);
}

enum { PROCESSES = 32, ENTRIES = 64 };

/* All store the same entries, from different starting points. With room for them all, none is ever missed. */
static int fill(int process, bool has_room) {
    for (int i = 0; i < ENTRIES; i++) {
        int entry = (i + process / 4) % ENTRIES;
        store(entry);
        if (!has(entry) && has_room) return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

START_TEST(many_processes_fill_it_at_once) {
    bool has_room = _i;
    if (!has_room) folder.limit = (uint64_t)ENTRIES / 4 * BLOCK;
    pid_t processes[PROCESSES];
    for (int i = 0; i < PROCESSES; i++) {
        processes[i] = fork();
        if (processes[i] == 0) _exit(fill(i, has_room));
    }
    for (int i = 0, status; i < PROCESSES; i++) ck_assert(waitpid(processes[i], &status, 0) > 0 && status == 0);
    ck_assert_int_eq(scratch_count("new/cache/*.tkc-draft"), 0);
    store(0);
    int sound = 0;
    for (int entry = 0; entry < ENTRIES; entry++) sound += has(entry);
    ck_assert_int_eq(sound, entry_count());
    ck_assert(has_room ? sound == ENTRIES : sound > 0 && sound <= ENTRIES / 4);
}

Suite *disk_cache_suite(void) {
    Suite *suite = suite_create("disk cache");
    TCase *tests = tcase_create("disk cache");
    tcase_add_checked_fixture(tests, set_up, scratch_leave);
    tcase_add_test(tests, finds_its_folder);
    tcase_add_test(tests, reads_its_limit);
    tcase_add_test(tests, keeps_entries_private);
    tcase_add_test(tests, misses_a_damaged_entry);
    tcase_add_test(tests, misses_what_is_no_plain_file);
    tcase_add_loop_test(tests, trusts_nothing_that_others_can_change, 0, 2);
    tcase_add_test(tests, still_reads_a_read_only_folder);
    tcase_add_test(tests, survives_a_folder_that_cannot_be_made);
    tcase_add_test(tests, leaves_nothing_of_an_entry_that_does_not_fit);
    tcase_add_test(tests, evicts_what_was_used_longest_ago);
    tcase_add_loop_test(tests, keeps_its_limit_though_the_tally_is_lost, 0, 2);
    tcase_add_loop_test(tests, many_processes_fill_it_at_once, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}

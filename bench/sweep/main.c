/* Times softmax, layer norm, row sums and column sums over rows of many lengths, against the GPU's copy rate, and
 * checks their results. Naming graphs, types or lengths leaves the others of that kind out. The simulator only checks.
 */
#include <stdlib.h>
#include <string.h>

#include "bench/sweep/sweep.h"
#include "tools/commands/timing.h"

#define USAGE                                                                                                 \
    "usage: bench_sweep [--device DEVICE] [--kibibytes N] [--json FILE] [--batch-invariant] [GRAPH | TYPE | " \
    "LENGTH]..."

enum { DEFAULT_KIBIBYTES = 256 << 10, MOST_KIBIBYTES = 1 << 30, FEWEST_ROWS = 2 };

/* Which of one kind were named, as a bit for each. Naming none chooses all. */
typedef uint64_t Choice;

typedef struct {
    Options options;
    size_t bytes;
    Choice subjects, types, lengths;
} Request;

static bool is_chosen(Choice choice, size_t index) { return !choice || (choice >> index & 1); }

/* It is 0 unless the word is a number. */
static size_t number_of(const char *word) { return word[strspn(word, "0123456789")] ? 0 : strtoull(word, NULL, 10); }

static Outcome choose(Request *request, const char *word) {
    Choice named = 0, typed = 0, sized = 0;
    for (size_t i = 0; i < SUBJECTS; i++) named |= (Choice)(strcmp(word, subjects[i].name) == 0) << i;
    for (size_t i = 0; i < TYPES; i++) typed |= (Choice)(strcmp(word, tkc_type_name(sweep_types[i])) == 0) << i;
    for (size_t i = 0; i < LENGTHS; i++) sized |= (Choice)(number_of(word) == sweep_lengths[i]) << i;
    request->subjects |= named;
    request->types |= typed;
    request->lengths |= sized;
    return named || typed || sized ? DONE : MISUSE("'%s' is no graph, type or length of the sweep; " USAGE, word);
}

static Outcome read_bytes(const char *word, size_t *bytes) {
    size_t kibibytes = number_of(word);
    *bytes = kibibytes << 10;
    if (kibibytes && kibibytes <= MOST_KIBIBYTES) return DONE;
    return MISUSE("--kibibytes takes a number from 1 to %d, not '%s'", MOST_KIBIBYTES, word);
}

static Outcome read_request(Request *request, char **words) {
    for (; *words; words++) {
        if (strcmp(*words, "--batch-invariant") == 0) {
            request->options.is_batch_invariant = true;
        } else if (strcmp(*words, "--device") == 0 && words[1]) {
            request->options.device = *++words;
        } else if (strcmp(*words, "--json") == 0 && words[1]) {
            request->options.output = *++words;
        } else if (strcmp(*words, "--kibibytes") == 0 && words[1]) {
            REQUIRE(read_bytes(*++words, &request->bytes));
        } else {
            REQUIRE(**words == '-' ? MISUSE(USAGE) : choose(request, *words));
        }
    }
    return DONE;
}

static void choose_points(const Request *request, Sweep *sweep, size_t type) {
    for (size_t length = 0; length < LENGTHS; length++) {
        size_t columns = sweep_lengths[length], rows = request->bytes / (columns * tkc_type_size(sweep_types[type]));
        Point point = {.type = sweep_types[type], .rows = rows < FEWEST_ROWS ? FEWEST_ROWS : rows, .columns = columns};
        for (size_t subject = 0; subject < SUBJECTS; subject++) {
            if (!is_chosen(request->lengths, length) || !is_chosen(request->subjects, subject)) continue;
            point.subject = &subjects[subject];
            sweep->points[type][length][subject] = point;
        }
    }
}

static Outcome run_sweep(tkc_context *context, const Request *request, Sweep *sweep) {
    sweep->device = tkc_context_device_name(context);
    if (tkc_context_has_gpu(context)) REQUIRE(measure_copy_rate(context, &sweep->copy_rate));
    for (size_t type = 0; type < TYPES; type++) {
        if (!is_chosen(request->types, type)) continue;
        choose_points(request, sweep, type);
        REQUIRE(measure_type(context, &request->options, sweep, type));
    }
    print_table(sweep);
    Outcome verdict = judge(sweep);
    if (request->options.output) REQUIRE(write_json(sweep, request->options.output));
    return verdict;
}

static void free_sweep(Sweep *sweep) {
    for (size_t type = 0; type < TYPES; type++)
        for (size_t length = 0; length < LENGTHS; length++)
            for (size_t subject = 0; subject < SUBJECTS; subject++) free(sweep->points[type][length][subject].schedule);
    free(sweep);
}

int main(int argument_count, char **arguments) {
    Request request = {{.command = COMMAND_BENCH, .device = "cuda"}, .bytes = (size_t)DEFAULT_KIBIBYTES << 10};
    REQUIRE(read_request(&request, arguments + (argument_count > 0)));
    const char *device = request.options.device;
    tkc_context_options options = {
        .size = sizeof options, .device = device, .sanitize = strcmp(device, "cpu") == 0, .no_disk_cache = true};
    tkc_context *context;
    REQUIRE(outcome_of_options(tkc_context_create(&options, &context)));
    Sweep *sweep = allocate(1, sizeof *sweep);
    Outcome outcome = run_sweep(context, &request, sweep);
    free_sweep(sweep);
    tkc_context_free(context);
    return (int)outcome;
}

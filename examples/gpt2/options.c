#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "errors.h"

static const char usage[] =
    "usage: gpt2 [OPTION]... model.safetensors TOKEN...\n"
    "Continues a prompt of token ids greedily, and prints the new ids.\n"
    "\n"
    "  -n, --count N    how many tokens to generate (default: 16)\n"
    "  --logits FILE    write each new token's logits, as a row of raw f32\n"
    "  --heads N        the number of heads (default: n_head in config.json, beside the model)\n"
    "  --device NAME    auto (the default), cuda, cuda:N, or cpu for the simulator\n"
    "  --sanitize       run on the simulator, and check every access\n"
    "  --dry-run        load the model and compile the kernels, but generate nothing\n"
    "  -h, --help       show this\n";

static const struct option long_options[] = {
    {"count", required_argument, NULL, 'n'}, {"logits", required_argument, NULL, 'l'},
    {"heads", required_argument, NULL, 'H'}, {"device", required_argument, NULL, 'd'},
    {"sanitize", no_argument, NULL, 's'},    {"dry-run", no_argument, NULL, 'r'},
    {"help", no_argument, NULL, 'h'},        {0},
};

static _Noreturn void exit_with_usage(FILE *stream, int status) {
    fputs(usage, stream);
    exit(status);
}

static int32_t parse_number(const char *what, const char *text, int32_t least) {
    char *end;
    long long number = strtoll(text, &end, 10);
    if (end != text && !*end && number >= least && number <= INT32_MAX) return (int32_t)number;
    fprintf(stderr, "gpt2: error: %s must be a whole number from %d to %d, not '%s'\n", what, least, INT32_MAX, text);
    exit(2);
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

Options parse_options(int argc, char **argv) {
    Options options = {.count = 16, .context.size = sizeof options.context};
    for (int option; (option = getopt_long(argc, argv, "n:h", long_options, NULL)) != -1;) {
        switch (option) {
        case 'n': options.count = parse_number("--count", optarg, 1); break;
        case 'l': options.logits_path = optarg; break;
        case 'H': options.head_count = parse_number("--heads", optarg, 1); break;
        case 'd': options.context.device = optarg; break;
        case 's': options.context.sanitize = true; break;
        case 'r': options.is_dry_run = true; break;
        case 'h': exit_with_usage(stdout, EXIT_SUCCESS);
        default: exit_with_usage(stderr, 2);
        }
    }
    if (argc - optind < 2) exit_with_usage(stderr, 2);
    options.model_path = argv[optind++];
    if (options.logits_path && is_same_file(options.logits_path, options.model_path))
        fail("--logits %s would overwrite the model", options.logits_path);
    options.prompt_length = argc - optind;
    options.prompt = allocate((size_t)options.prompt_length, sizeof *options.prompt);
    for (int i = 0; i < options.prompt_length; i++) options.prompt[i] = parse_number("a token", argv[optind + i], 0);
    return options;
}

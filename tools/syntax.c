/* The tables of the command line, and the help that is made from them. */
#include "tools/syntax.h"

#include <stdio.h>

const CommandSyntax command_syntax[] = {
    [COMMAND_COMPILE] = {"compile", "tkc FILE.tk [NAME=VALUE]... [-o OUT] [--emit STAGE]",
                         "Compile a graph; PTX on standard output by default.",
                         "A FILE of - is standard input. NAME=VALUE gives a parameter the shape of that value.\n"
                         "'tkc run --help' and its kin describe the other commands.\n"
                         "\n"
                         "Examples:\n"
                         "  tkc softmax.tk --emit cuda -D N=4096\n"
                         "  tkc softmax.tk --arch sm_80 -o softmax.cubin\n"
                         "  tkc run softmax.tk x=logits.npy -o results --check\n"},
    [COMMAND_RUN] = {"run", "tkc run FILE.tk [NAME=VALUE]... [-o DIR | -o OUT.safetensors]",
                     "Run a graph on the GPU, or else on the simulator, and print its results.",
                     "A VALUE is a number, a literal such as [[1,2],[nan,-inf]], FILE.npy or FILE.safetensors:KEY.\n"
                     "A parameter left out takes its default, or else random data.\n"
                     "\n"
                     "Examples:\n"
                     "  tkc run softmax.tk 'x=[[1,2,3]]'\n"
                     "  tkc run softmax.tk -D M=7 -D N=1025 --check --sanitize\n"
                     "  tkc run norm.tk x=x.npy w=model.safetensors:ln_f.weight -o y.safetensors\n"},
    [COMMAND_BENCH] = {"bench", "tkc bench FILE.tk... [--json]",
                       "Time graphs on the GPU, against its measured copy rate.",
                       "The floor is the time to move the least possible bytes at the copy rate.\n"
                       "With --schedule more than once, each file is timed under each schedule.\n"
                       "\n"
                       "Examples:\n"
                       "  tkc bench softmax.tk -D M=32768 -D N=4096\n"
                       "  tkc bench bench/workloads/*.tk --json\n"},
    [COMMAND_EXPLAIN] = {"explain", "tkc explain FILE.tk [NAME=VALUE]... [--json] [-o OUT]",
                         "Show the kernels that a graph becomes, and the bytes that they move.",
                         "NAME=VALUE gives a parameter the shape of that value.\n"
                         "\n"
                         "Examples:\n"
                         "  tkc explain softmax.tk -D N=50257\n"
                         "  tkc explain softmax.tk x=logits.npy --no-fuse --json\n"},
    {0},
};

enum {
    COMPILE = 1 << COMMAND_COMPILE,
    RUN = 1 << COMMAND_RUN,
    BENCH = 1 << COMMAND_BENCH,
    EXPLAIN = 1 << COMMAND_EXPLAIN,
    ALL = COMPILE | RUN | BENCH | EXPLAIN,
};

#define SETS(kind, field) TAKES_##kind, offsetof(Options, field)

const OptionSyntax option_syntax[] = {
    {"--emit", "STAGE", COMPILE, SETS(WORD, stage), "stop at this stage"},
    {"-o", "OUT", COMPILE, SETS(WORD, output), "write to this file, whose extension implies the stage"},
    {"-o", "OUT", RUN, SETS(WORD, output), "write OUT/NAME.npy for each result, or all to OUT.safetensors"},
    {"-o", "OUT", EXPLAIN, SETS(WORD, output), "write to this file; OUT.json implies --json"},
    {"--check", NULL, RUN, SETS(NOTHING, check), "compare the results with the reference evaluator"},
    {"--sanitize", NULL, RUN, SETS(NOTHING, sanitize), "use the simulator, and fail on bad accesses and races"},
    {"--seed", "N", RUN | BENCH, SETS(INTEGER, seed), "seed the random data (default: 0)"},
    {"--json", NULL, BENCH | EXPLAIN, SETS(NOTHING, json), "print JSON"},
    {"-g", "GRAPH", ALL, SETS(WORD, graph), "choose a graph, when the file has several"},
    {"-D", "NAME=VALUE", ALL, SETS(WORDS, defines), "set a constant or a size"},
    {"--device", "DEVICE", ALL, SETS(WORD, device), "auto (the default), cuda, cuda:N, or cpu, the simulator"},
    {"--arch", "ARCH", ALL, SETS(WORD, arch), "such as sm_80 (default: the GPU present, else sm_90)"},
    {"--backend", "BACKEND", ALL, SETS(WORD, backend), "nvrtc, which compiles CUDA C"},
    {"--math", "MODE", ALL, SETS(MATH, math), "default, precise or fast: where cheaper instructions may be used"},
    {"--static", NULL, ALL, SETS(NOTHING, is_static), "bake every size into the kernels, as this version always does"},
    {"--no-fuse", NULL, ALL, SETS(NOTHING, no_fuse), "make one kernel for each operation"},
    {"--schedule", "SPEC", ALL, SETS(WORDS, schedules), "use this schedule, written as --emit schedule prints it"},
    {"--dump-after", "PASS", ALL, SETS(WORD, dump_after), "show the program as this pass leaves it"},
    {"--version", NULL, ALL, SETS(NOTHING, version), "print the version"},
    {"--help", NULL, ALL, SETS(NOTHING, help), "print this help"},
    {0},
};

const StageSyntax stage_syntax[] = {
    {"ast", ".ast", "the syntax tree"},
    {"ir", ".ir", "the graph, with every type and size known"},
    {"fused", ".fused", "the graph in groups, one for each kernel"},
    {"schedule", ".schedule", "how each kernel spreads its axes over threads"},
    {"kernel", ".kernel", "the kernel IR, which the simulator runs"},
    {"cuda", ".cu", "CUDA C"},
    {"ptx", ".ptx", "PTX"},
    {"cubin", ".cubin", "machine code"},
    {"dot", ".dot", "a drawing of the plan, for Graphviz"},
    {0},
};

const AbsentFeature absent_features[] = {
    {"tune", "a tuner"},
    {"cache", "a kernel cache on disk"},
    {"doctor", "a check of the installation"},
    {"--counters", "the simulator's counters"},
    {"--batch-invariant", "batch-invariant kernels"},
    {"--backend llvm", "the LLVM back end"},
    {"--emit llvm", "the LLVM back end"},
    {"-o *.ll", "the LLVM back end"},
    {"--emit sass", "a disassembler"},
    {"-o *.sass", "a disassembler"},
    {"--emit c", "export to C"},
    {"-o *.c", "export to C"},
    {"-o *.html", "HTML reports"},
    {0},
};

static void print_commands(void) {
    puts("\nCommands:");
    for (const CommandSyntax *command = command_syntax; command->name; command++)
        printf("  %s\n      %s\n", command->usage, command->summary);
}

static void print_options(Command command) {
    puts("\nOptions:");
    for (const OptionSyntax *option = option_syntax; option->name; option++) {
        if (!command_takes(command, option)) continue;
        char spelling[32];
        snprintf(spelling, sizeof spelling, "%s %s", option->name, option->argument ? option->argument : "");
        printf("  %-19s %s\n", spelling, option->summary);
    }
}

static void print_stages(void) {
    puts("\nStages, and the extensions that imply them:");
    for (const StageSyntax *stage = stage_syntax; stage->name; stage++)
        printf("  %-9s %-9s %s\n", stage->name, stage->extension, stage->summary);
}

/* Compiling has no word of its own, so its help is also the overview. */
void print_help(Command command) {
    const CommandSyntax *syntax = &command_syntax[command];
    if (command == COMMAND_COMPILE) {
        puts("tkc compiles tensor graphs into fused kernels for NVIDIA GPUs.");
        print_commands();
    } else {
        printf("Usage: %s\n%s\n", syntax->usage, syntax->summary);
    }
    print_options(command);
    if (command == COMMAND_COMPILE) print_stages();
    printf("\n%s", syntax->details);
}

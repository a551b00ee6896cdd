/* Parses the command line, and refuses whatever can be seen to be wrong without reading a file. */
#include "tools/options.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/syntax.h"

static bool equal(const char *a, const char *b) { return strcmp(a, b) == 0; }
static void append(Words *words, const char *word) { words->items[words->count++] = word; }

/* Refuses `word`, with its argument if that is not NULL, if it asks for something that this version lacks. */
static Outcome refuse_absent(const char *word, const char *argument) {
    char *words = argument ? format_string("%s %s", word, argument) : format_string("%s", word);
    const AbsentFeature *absent = absent_features;
    while (absent->words && fnmatch(absent->words, words, 0) != 0) absent++;
    if (absent->words) print_error("%s: this version of tkc does not have %s", words, absent->feature);
    free(words);
    return absent->words ? MISUSED : DONE;
}

/* The length of NAME if the word is NAME=VALUE, and otherwise 0. No name holds a dot or a slash, so paths are safe. */
static size_t assigned_name_length(const char *word) {
    size_t length = strcspn(word, "=./");
    return word[length] == '=' ? length : 0;
}

static Outcome parse_math(const char *word, tkc_math *math) {
    static const char *const names[] = {
        [TKC_MATH_DEFAULT] = "default", [TKC_MATH_PRECISE] = "precise", [TKC_MATH_FAST] = "fast"};
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        if (!equal(word, names[i])) continue;
        *math = (tkc_math)i;
        return DONE;
    }
    return MISUSE("--math takes default, precise or fast, not '%s'", word);
}

static Outcome parse_integer(const char *option, const char *word, uint64_t *value) {
    char *end;
    errno = 0;
    *value = strtoull(word, &end, 10);
    if (isdigit((unsigned char)*word) && !*end && !errno) return DONE;
    return MISUSE("%s takes an integer from 0 to 2^64 - 1, not '%s'", option, word);
}

static Outcome set_option(Options *options, const OptionSyntax *option, const char *argument) {
    void *field = (char *)options + option->field;
    switch (option->kind) {
    case TAKES_NOTHING: *(bool *)field = true; break;
    case TAKES_WORD: *(const char **)field = argument; break;
    case TAKES_WORDS: append(field, argument); break;
    case TAKES_MATH: return parse_math(argument, field);
    case TAKES_INTEGER: return parse_integer(option->name, argument, field);
    }
    return DONE;
}

static Outcome find_option(Command command, const char *name, const OptionSyntax **found) {
    Suggestion suggestion = {.wanted = name};
    bool is_known = false;
    for (const OptionSyntax *option = option_syntax; option->name; option++) {
        is_known |= equal(name, option->name);
        if (!command_takes(command, option)) continue;
        *found = option;
        if (equal(name, option->name)) return DONE;
        if (strlen(name) > 2) suggestion_consider(&suggestion, option->name);
    }
    REQUIRE(refuse_absent(name, NULL));
    if (!is_known) return MISUSE("unknown option '%s'%s", name, suggestion.text);
    if (command == COMMAND_COMPILE) return MISUSE("%s does not apply to compiling; see 'tkc --help'", name);
    const char *word = command_syntax[command].name;
    return MISUSE("%s does not apply to 'tkc %s'; see 'tkc %s --help'", name, word, word);
}

/* Whether the word is a one-letter option with its argument attached, as in -DN=4. */
static bool has_attached_letter(const char *word) {
    for (const OptionSyntax *option = option_syntax; option->name; option++)
        if (strlen(option->name) == 2 && option->name[1] == word[1]) return word[2] != '\0';
    return false;
}

/* Reads the option at `*cursor`, and leaves the cursor on the last word that it used. */
static Outcome parse_option(Options *options, char ***cursor) {
    const char *word = equal(**cursor, "-h") ? "--help" : **cursor;
    bool is_letter = has_attached_letter(word);
    size_t length = is_letter ? 2 : strcspn(word, "=");
    const char *argument = word[length] ? word + length + !is_letter : NULL;

    const OptionSyntax *option = NULL;
    char *name = format_string("%.*s", (int)length, word);
    Outcome outcome = find_option(options->command, name, &option);
    free(name);
    REQUIRE(outcome);

    if (!option->argument)
        return argument ? MISUSE("%s takes no argument", option->name) : set_option(options, option, "");
    if (!argument && (*cursor)[1] && strncmp((*cursor)[1], "--", 2) != 0) argument = *++*cursor;
    if (!argument || !*argument) return MISUSE("%s needs an argument: %s", option->name, option->argument);
    return set_option(options, option, argument);
}

/* A first word that is no command, no file and does not look like a path is most likely a misspelt command. */
static Outcome parse_command(Options *options, char ***cursor) {
    const char *word = **cursor;
    if (equal(word, "help")) {
        options->help = true;
        word = *++*cursor;
        if (!word) return DONE;
    }
    Suggestion suggestion = {.wanted = word};
    for (const CommandSyntax *command = command_syntax; command->name; command++) {
        suggestion_consider(&suggestion, command->name);
        if (!equal(word, command->name)) continue;
        options->command = (Command)(command - command_syntax);
        ++*cursor;
        return DONE;
    }
    if (word[0] == '-') return DONE;
    REQUIRE(refuse_absent(word, NULL));
    if (strpbrk(word, "./=") || access(word, F_OK) == 0) return DONE;
    return MISUSE("'%s' is neither a command nor a file%s", word, suggestion.text);
}

static Outcome check_assignments(const Words *words) {
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        size_t length = assigned_name_length(word);
        if (!length || !word[length + 1]) return MISUSE("expected NAME=VALUE, not '%s'", word);
    }
    return DONE;
}

static Outcome check_values(const Words *values) {
    for (size_t i = 0; i < values->count; i++) {
        size_t length = assigned_name_length(values->items[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strncmp(values->items[earlier], values->items[i], length + 1) == 0)
                return MISUSE("'%.*s' is given two values", (int)length, values->items[i]);
    }
    return DONE;
}

static Outcome check_operands(const Options *options) {
    const Words *files = &options->files;
    if (!files->count) return MISUSE("no source file; usage: %s", command_syntax[options->command].usage);
    REQUIRE(check_assignments(&options->defines));
    REQUIRE(check_assignments(&options->values));
    if (options->command == COMMAND_BENCH) {
        if (!options->values.count) return DONE;
        return MISUSE("'tkc bench' uses random data and takes no '%s'; set sizes with -D", options->values.items[0]);
    }
    for (const CommandSyntax *command = command_syntax; command->name && files->count > 1; command++)
        if (equal(files->items[0], command->name)) return MISUSE("'%s' must come before the options", command->name);
    if (files->count > 1) return MISUSE("'%s' is a second source file; data is given as NAME=VALUE", files->items[1]);
    if (options->schedules.count > 1) return MISUSE("only 'tkc bench' takes --schedule more than once");
    return check_values(&options->values);
}

static Outcome check_target(const Options *options) {
    if (options->backend) REQUIRE(refuse_absent("--backend", options->backend));
    if (options->backend && !equal(options->backend, "nvrtc"))
        return MISUSE("--backend takes nvrtc, not '%s'", options->backend);
    if (options->sanitize && options->device && strncmp(options->device, "cuda", 4) == 0)
        return MISUSE("--sanitize runs on the simulator, and cannot go with --device %s", options->device);
    return DONE;
}

static Outcome check_stage(const char *name) {
    Suggestion suggestion = {.wanted = name};
    for (const StageSyntax *stage = stage_syntax; stage->name; stage++) {
        if (equal(name, stage->name)) return DONE;
        suggestion_consider(&suggestion, stage->name);
    }
    REQUIRE(refuse_absent("--emit", name));
    return MISUSE("unknown stage '%s'%s", name, suggestion.text[0] ? suggestion.text : "; 'tkc --help' lists them");
}

/* Leaves the stage NULL only where the dump of --dump-after is all that was asked for. */
static Outcome choose_compile_stage(Options *options) {
    if (options->stage) return check_stage(options->stage);
    if (options->output) REQUIRE(refuse_absent("-o", options->output));
    if (!options->dump_after) options->stage = "ptx";
    for (const StageSyntax *stage = stage_syntax; stage->name && options->output; stage++)
        if (has_suffix(options->output, stage->extension)) options->stage = stage->name;
    return DONE;
}

static Outcome choose_explain_stage(Options *options) {
    if (options->output) REQUIRE(refuse_absent("-o", options->output));
    options->stage = options->json || (options->output && has_suffix(options->output, ".json")) ? "json" : "explain";
    return DONE;
}

static Outcome check_result_path(const char *path) {
    if (!path || !(has_suffix(path, ".npy") || has_suffix(path, ".npz") || equal(path, "-"))) return DONE;
    return MISUSE("-o takes a folder, which gets NAME.npy for each result, or OUT.safetensors; not '%s'", path);
}

static Outcome check_output(Options *options) {
    switch (options->command) {
    case COMMAND_COMPILE: return choose_compile_stage(options);
    case COMMAND_EXPLAIN: return choose_explain_stage(options);
    case COMMAND_RUN: return check_result_path(options->output);
    case COMMAND_BENCH: break;
    }
    return DONE;
}

Outcome options_parse(Options *options, int argument_count, char **arguments) {
    *options = (Options){0};
    if (argument_count < 2) return MISUSE("no source file; see 'tkc --help'");
    Words *lists[] = {&options->files, &options->values, &options->defines, &options->schedules};
    for (size_t i = 0; i < LENGTH_OF(lists); i++) lists[i]->items = allocate((size_t)argument_count, sizeof(char *));

    char **cursor = arguments + 1;
    REQUIRE(parse_command(options, &cursor));
    for (bool options_ended = false; *cursor; cursor++) {
        const char *word = *cursor;
        if (options_ended || word[0] != '-' || !word[1]) {
            append(assigned_name_length(word) && !has_suffix(word, ".tk") ? &options->values : &options->files, word);
        } else if (equal(word, "--")) {
            options_ended = true;
        } else {
            REQUIRE(parse_option(options, &cursor));
        }
    }
    if (options->help || options->version) return DONE;
    REQUIRE(check_operands(options));
    REQUIRE(check_target(options));
    return check_output(options);
}

void options_free(Options *options) {
    free(options->files.items);
    free(options->values.items);
    free(options->defines.items);
    free(options->schedules.items);
}

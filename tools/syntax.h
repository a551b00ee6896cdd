/* What can be written on the command line, as tables for the parser and the help. Each ends with an entry of zeros. */
#ifndef TOOLS_SYNTAX_H
#define TOOLS_SYNTAX_H

#include "tools/options.h"

typedef struct {
    const char *name, *usage, *summary;
    const char *details; /* What the help says after the options. */
} CommandSyntax;

/* How an option's argument is kept in its field of Options. */
typedef enum { TAKES_NOTHING, TAKES_WORD, TAKES_WORDS, TAKES_MATH, TAKES_INTEGER } OptionKind;

typedef struct {
    const char *name, *argument;
    unsigned commands; /* One bit for each Command that takes it. */
    OptionKind kind;
    size_t field;
    const char *summary;
} OptionSyntax;

typedef struct {
    const char *name, *extension, *summary;
} StageSyntax;

/* A feature of the design that this version lacks, by the words that would ask for it. */
typedef struct {
    const char *words, *feature;
} AbsentFeature;

extern const CommandSyntax command_syntax[]; /* Indexed by Command. */
extern const OptionSyntax option_syntax[];
extern const StageSyntax stage_syntax[];
extern const AbsentFeature absent_features[];

static inline bool command_takes(Command command, const OptionSyntax *option) {
    return option->commands >> command & 1;
}

#endif

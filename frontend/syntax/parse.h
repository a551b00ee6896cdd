/* Text to syntax tree, and the state that the scanner and the parser share. */
#ifndef FRONTEND_SYNTAX_PARSE_H
#define FRONTEND_SYNTAX_PARSE_H

#include "frontend/syntax/ast.h"

typedef enum {
    INPUT_FILE,
    INPUT_LIBRARY, /* A file that may also declare builtins. */
    INPUT_DEFINE,  /* One expression. */
} InputKind;

typedef struct {
    InputKind kind;
    const char *text;
    size_t length;
    Span stand_in; /* The span of every token, where the text is not the user's file. */
} Input;

typedef struct {
    Declarations declarations;
    Expression *expression;
} Parsed;

/* The tree lives in the symbols' arena, and does not point into the text. */
Status parse_input(Input input, Symbols *symbols, Diagnostic *diagnostic, Parsed *parsed);

typedef struct {
    char character;
    Span span;
} Bracket;

typedef struct {
    Arena *arena;
    Input input;
    Symbols *symbols;
    Diagnostic *diagnostic;
    void *scanner;
    Parsed parsed;

    Span place;                     /* Of the text that the scanner matched last. */
    const char *matched;            /* That text. */
    int token, previous_token;      /* The last two that the parser was given. */
    const Symbol *statement_word;   /* The name that the current statement opens with, or NULL. */
    Span statement_span;            /* Of that name. */
    bool in_body;                   /* Between braces. */
    ARRAY(Bracket) brackets;        /* Those that are open. */
    DeclarationKind declaring_kind; /* What the current `const` or `size` declares. */
} Parser;

#define SYNTAX_ERROR(parser, span, ...) diagnostic_set((parser)->diagnostic, TKC_ERROR_SOURCE, span, __VA_ARGS__)

/* These read a literal that the scanner has matched. The first fails if it is 2^64 or more. */
bool read_integer_literal(const char *text, uint64_t *value);
double read_float_literal(Arena *arena, const char *text);

/* Why the bytes at `text`, which end in a NUL, start no token. */
const char *explain_stray_character(Arena *arena, const char *text);

#endif

/* The names that every program starts with: library.tk, the C bodies of its builtins, and the types. */
#include <string.h>

#include "frontend/gradient/gradient.h"
#include "frontend/operations/operations.h"
#include "frontend/syntax/parse.h"

static const Builtin builtins[] = {
    {"_count", builtin_count},
    {"_give_ties", builtin_give_ties},
    {"_is_float", builtin_is_float},
    {"_is_number", builtin_is_number},
    {"_tensor", builtin_tensor},
    {"arange", builtin_arange},
    {"bitcast", builtin_bitcast},
    {"broadcast_to", builtin_broadcast_to},
    {"cast", builtin_cast},
    {"concat", builtin_concat},
    {"flip", builtin_flip},
    {"grad", builtin_grad},
    {"len", builtin_len},
    {"pad", builtin_pad},
    {"reshape", builtin_reshape},
    {"split", builtin_split},
    {"stack", builtin_stack},
    {"stop_gradient", builtin_stop_gradient},
    {"transpose", builtin_transpose},
};

/* Any other builtin is the row of the same name in the table of operations or of reducers. */
static const Builtin elementwise = {NULL, builtin_elementwise};
static const Builtin reduction = {NULL, builtin_reduce};

static const char *const absent_names[] = {
    "take", "take_along_axis", "scatter", "scatter_add", "cumsum",  "cumprod",       "cummax",  "cummin", "topk",
    "sort", "argsort",         "uniform", "normal",      "one_hot", "cross_entropy", "dropout",
};

static bool bind_if_named(Declaration *declaration, const char *name, const Builtin *builtin, int variant) {
    if (declaration->name->text[0] != name[0] || strcmp(declaration->name->text, name) != 0) return false;
    declaration->builtin = builtin;
    declaration->variant = variant;
    return true;
}

static bool bind_builtin(Declaration *declaration) {
    for (int i = 0; i < COUNT_OF(builtins); i++)
        if (bind_if_named(declaration, builtins[i].name, &builtins[i], 0)) return true;
    for (int op = 0; op < OP_COUNT; op++)
        if (bind_if_named(declaration, op_table[op].name, &elementwise, op)) return true;
    for (int reducer = 0; reducer < REDUCER_COUNT; reducer++)
        if (bind_if_named(declaration, reducer_table[reducer].name, &reduction, reducer)) return true;
    return false;
}

static void declare(Symbols *symbols, Declarations *declarations, DeclarationKind kind, const char *name, int variant) {
    Arena *arena = symbols->ids.arena;
    Declaration *declaration = NEW(arena, Declaration, 1);
    *declaration = (Declaration){kind, symbol_intern(symbols, name, strlen(name)), .variant = variant};
    PUSH(arena, declarations, declaration);
}

Status load_library(Symbols *symbols, Diagnostic *diagnostic, Declarations *declarations) {
    Parsed parsed;
    TRY(parse_input((Input){INPUT_LIBRARY, (const char *)library_text, library_length, NO_SPAN}, symbols, diagnostic,
                    &parsed));
    *declarations = parsed.declarations;
    for (int i = 0; i < declarations->count; i++) {
        Declaration *declaration = declarations->items[i];
        if (declaration->kind == DECLARATION_BUILTIN && !bind_builtin(declaration))
            return REPORT(diagnostic, TKC_ERROR_INTERNAL, NO_SPAN, "builtin '%s' has no body", declaration->name->text);
    }
    for (int type = 0; type < TYPE_COUNT; type++)
        declare(symbols, declarations, DECLARATION_TYPE, type_name((Type)type), type);
    for (int i = 0; i < COUNT_OF(absent_names); i++)
        declare(symbols, declarations, DECLARATION_ABSENT, absent_names[i], 0);
    return TKC_OK;
}

/* The syntax tree as text: declarations and statements as they are written, and expressions in prefix form. */
#include <inttypes.h>

#include "frontend/syntax/ast.h"
#include "ir/scalar/scalar.h"

static void print_head(Text *text, const Expression *expression) {
    switch (expression->kind) {
    case EXPRESSION_INTEGER: text_print(text, "%" PRId64, expression->integer); break;
    case EXPRESSION_FLOAT: scalar_print(text, TKC_F64, scalar_from_double(TKC_F64, expression->real)); break;
    case EXPRESSION_BOOL: text_print(text, "%s", expression->integer ? "True" : "False"); break;
    case EXPRESSION_NONE: text_print(text, "None"); break;
    case EXPRESSION_ELLIPSIS: text_print(text, "..."); break;
    case EXPRESSION_NAME: text_print(text, "%s", expression->name->text); break;
    case EXPRESSION_LIST: text_print(text, "list"); break;
    case EXPRESSION_TUPLE: text_print(text, "tuple"); break;
    case EXPRESSION_SLICE: text_print(text, "slice"); break;
    case EXPRESSION_OPERATOR: text_print(text, "%s", operator_table[expression->operation].text); break;
    case EXPRESSION_AND: text_print(text, "and"); break;
    case EXPRESSION_OR: text_print(text, "or"); break;
    case EXPRESSION_NOT: text_print(text, "not"); break;
    case EXPRESSION_IS: text_print(text, "is"); break;
    case EXPRESSION_CONDITIONAL: text_print(text, "if"); break;
    case EXPRESSION_CALL: text_print(text, "call"); break;
    case EXPRESSION_KEYWORD: text_print(text, "%s=", expression->name->text); break;
    case EXPRESSION_SUBSCRIPT: text_print(text, "subscript"); break;
    case EXPRESSION_ATTRIBUTE: text_print(text, ".%s", expression->name->text); break;
    }
}

static bool is_atom(const Expression *expression) {
    return !expression->operands.count && expression->kind != EXPRESSION_LIST && expression->kind != EXPRESSION_TUPLE;
}

/* A NULL on the stack stands for a closing bracket. */
static void print_expression(Text *text, const char *before, const Expression *root) {
    ARRAY(const Expression *) stack = {0};
    PUSH(text->arena, &stack, root);
    while (stack.count) {
        const Expression *expression = stack.items[--stack.count];
        if (!expression) {
            text_print(text, ")");
            continue;
        }
        text_print(text, "%s%s", expression == root ? before : " ", is_atom(expression) ? "" : "(");
        print_head(text, expression);
        if (!is_atom(expression)) PUSH(text->arena, &stack, NULL);
        for (int i = expression->operands.count - 1; i >= 0; i--)
            PUSH(text->arena, &stack, expression->operands.items[i]);
    }
}

static void print_shape(Text *text, Expressions extents) {
    text_print(text, "[");
    for (int i = 0; i < extents.count; i++) print_expression(text, i ? ", " : "", extents.items[i]);
    text_print(text, "]");
}

static void print_formals(Text *text, const char *before, Formals formals) {
    text_print(text, "%s(", before);
    FOR_EACH (const Formal, formal, formals) {
        text_print(text, "%s%s", formal == formals.items ? "" : ", ", formal->name->text);
        if (formal->type) print_expression(text, ": ", formal->type);
        if (formal->shape) print_shape(text, formal->shape->operands);
        if (formal->default_value) print_expression(text, " = ", formal->default_value);
    }
    text_print(text, ")");
}

static void print_function(Text *text, const Declaration *function) {
    print_formals(text, "", function->parameters);
    if (function->results.count) print_formals(text, " -> ", function->results);
    FOR_EACH (const Assignment, assignment, function->body) {
        print_expression(text, "\n    ", assignment->target);
        print_expression(text, " = ", assignment->value);
    }
    print_expression(text, "\n    return ", function->value);
}

void declarations_print(Text *text, Declarations declarations) {
    static const char *const keywords[] = {[DECLARATION_GRAPH] = "graph",
                                           [DECLARATION_DEF] = "def",
                                           [DECLARATION_CONST] = "const",
                                           [DECLARATION_SIZE] = "size"};
    for (int i = 0; i < declarations.count; i++) {
        const Declaration *declaration = declarations.items[i];
        text_print(text, "%s %s", keywords[declaration->kind], declaration->name->text);
        if (declaration->kind == DECLARATION_CONST || declaration->kind == DECLARATION_SIZE)
            print_expression(text, " = ", declaration->value);
        else
            print_function(text, declaration);
        text_print(text, "\n");
    }
}

/* The text of a trial's two graphs. */
#include "tests/random/generator/builder.h"

#include "tests/random/generator/bounds.h"

Builder start_building(Arena *arena, uint64_t seed, tkc_math math, bool may_narrow) {
    Text empty = {.arena = arena};
    return (Builder){.arena = arena,
                     .dice = {seed},
                     .trial = {.arena = arena, .math = math},
                     .may_narrow = may_narrow,
                     .may_be_cheap = math == TKC_MATH_FAST || (math == TKC_MATH_DEFAULT && may_narrow),
                     .signature = empty,
                     .body = empty,
                     .results = empty,
                     .returned = empty,
                     .bounds_body = empty,
                     .bounds_results = empty,
                     .bounds_returned = empty};
}

static const char *spell_graph(Builder *builder, const Text *results, const Text *body, const Text *returned) {
    return FORMAT(builder, "graph trial(%s) -> (%s) {\n%s    return %s\n}\n", text_string(&builder->signature),
                  text_string(results), text_string(body), text_string(returned));
}

Trial finish_building(Builder *builder) {
    Trial trial = builder->trial;
    trial.source = spell_graph(builder, &builder->results, &builder->body, &builder->returned);
    trial.bounds =
        FORMAT(builder, "%s%s",
               spell_graph(builder, &builder->bounds_results, &builder->bounds_body, &builder->bounds_returned),
               bounds_library);
    return trial;
}

const char *substitute(Builder *builder, const char *pattern, const char *const *names) {
    Text text = {.arena = builder->arena};
    for (const char *next = pattern; *next; next++) {
        if (*next == '$')
            text_print(&text, "%s", names[*++next - '0']);
        else
            text_append(&text, next, 1);
    }
    return text_string(&text);
}

Tensor lay_out(Builder *builder, Type type, const Shape *shape, bool is_written) {
    if (builder->has_rows && chance(&builder->dice, 90))
        return tensor_of_rows(builder->arena, type, shape, builder->rows);
    return random_tensor(builder->arena, &builder->dice, type, shape, is_written);
}

static void add_to_list(Text *list, const char *item) { text_print(list, "%s%s", list->length ? ", " : "", item); }

Value add_parameter(Builder *builder, Tensor tensor, Data data) {
    fill_tensor(&tensor, &builder->dice, data);
    int number = PUSH(builder->arena, &builder->trial.inputs, tensor);
    Value value = {.name = FORMAT(builder, "p%d", number), .type = tensor.type, .shape = tensor.shape};
    const char *extents = tensor.is_scalar ? "" : shape_text(builder->arena, &tensor.shape);
    add_to_list(&builder->signature, FORMAT(builder, "%s: %s%s", value.name, type_name(tensor.type), extents));
    PUSH(builder->arena, &builder->values, value);
    return value;
}

Value define(Builder *builder, Value value, const char *expression) {
    value.name = FORMAT(builder, "v%d", builder->values.count);
    text_print(&builder->body, "    %s = %s\n", value.name, expression);
    text_print(&builder->bounds_body, "    %s = %s\n", value.name, expression);
    PUSH(builder->arena, &builder->values, value);
    return value;
}

const char *define_bound(Builder *builder, const char *expression) {
    const char *name = FORMAT(builder, "b%zu", builder->bounds_body.length);
    text_print(&builder->bounds_body, "    %s = %s\n", name, expression);
    return name;
}

void add_result(Builder *builder, const char *declaration, const Value *returned, const Value *value, Tensor tensor) {
    const char *name = FORMAT(builder, "y%d", builder->trial.outcomes.count);
    PUSH(builder->arena, &builder->trial.outcomes, (Outcome){tensor, .is_exact = !value->radius});
    add_to_list(&builder->results, declaration ? declaration : name);
    add_to_list(&builder->returned, returned->name);
    if (!value->radius) return;
    add_to_list(&builder->bounds_results, name);
    add_to_list(&builder->bounds_returned, value->radius);
}

/* Inferring the types and shapes that a caller does not know. */
#include "runtime/graph.h"
#include "runtime/indices.h"
#include "runtime/private.h"
#include "runtime/support/error.h"
#include "runtime/support/output.h"
#include "runtime/support/work.h"

typedef struct {
    Arena arena;
    const tkc_graph *graph;
    Call call;
    Graph *elaborated;
    Text assumed;
    tkc_index_use *index_uses; /* NULL unless they are wanted. */
    Diagnostic diagnostic;
} Inference;

static Status elaborate_known(void *state) {
    Inference *inference = state;
    inference->assumed.arena = &inference->arena;
    TRY(elaborate_inputs(&inference->arena, inference->graph, inference->call.inputs, &inference->assumed,
                         &inference->diagnostic, &inference->elaborated));
    if (inference->index_uses) find_index_uses(&inference->arena, inference->elaborated, inference->index_uses);
    return TKC_OK;
}

static Status infer(Inference *inference, const tkc_graph *graph, const tkc_tensor *inputs, size_t input_count) {
    Diagnostic *diagnostic = &inference->diagnostic;
    REQUIRE(diagnostic, graph);
    inference->graph = graph;
    TRY(open_call(&inference->call, graph->signature, inputs, input_count, false, diagnostic));
    for (int i = 0; i < inference->call.input_count; i++)
        if (inputs[i].rank != TKC_UNKNOWN_RANK) TRY(check_shape(&inference->call, i, diagnostic));
    return do_work(&inference->arena, diagnostic, elaborate_known, inference);
}

static tkc_error *finish(Inference *inference, Status status) {
    arena_close(&inference->arena);
    return graph_error(inference->graph, status, &inference->diagnostic);
}

static void describe(tkc_tensor *tensor, Type type, const Shape *shape) {
    tensor->type = type;
    tensor->rank = shape->rank;
    for (int axis = 0; axis < MAX_RANK; axis++) tensor->shape[axis] = axis < shape->rank ? shape->extents[axis] : 0;
}

static void describe_all(const Graph *graph, tkc_tensor *inputs, tkc_tensor *results) {
    for (int i = 0; i < graph->parameters.count; i++) {
        const Parameter *parameter = &graph->parameters.items[i];
        if (inputs[i].rank == TKC_UNKNOWN_RANK) describe(&inputs[i], parameter->type, &parameter->shape);
    }
    for (int i = 0; i < graph->results.count; i++) {
        const Node *node = graph_node(graph, graph->results.items[i].node);
        describe(&results[i], node->type, node->shape);
    }
}

tkc_error *tkc_infer(tkc_graph *graph, tkc_tensor *inputs, size_t input_count, tkc_tensor *results,
                     size_t result_count) {
    Inference inference = {0};
    Status status = infer(&inference, graph, inputs, input_count);
    if (status == TKC_OK) status = add_results(&inference.call, results, result_count, &inference.diagnostic);
    if (status == TKC_OK) describe_all(inference.elaborated, inputs, results);
    return finish(&inference, status);
}

static Status tell_assumed(Inference *inference, const tkc_graph *graph, const tkc_tensor *inputs, size_t input_count,
                           tkc_output **output) {
    REQUIRE(&inference->diagnostic, output);
    *output = NULL;
    TRY(infer(inference, graph, inputs, input_count));
    return output_from_text(&inference->assumed, &inference->diagnostic, output);
}

tkc_error *tkc_assumed_sizes(tkc_graph *graph, const tkc_tensor *inputs, size_t input_count, tkc_output **output) {
    Inference inference = {0};
    return finish(&inference, tell_assumed(&inference, graph, inputs, input_count, output));
}

tkc_error *tkc_index_uses(tkc_graph *graph, const tkc_tensor *inputs, size_t input_count, tkc_index_use *uses) {
    Inference inference = {.index_uses = uses};
    return finish(&inference, infer(&inference, graph, inputs, input_count));
}

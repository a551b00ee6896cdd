/* Running a graph: on its device, from a plan that is remembered or made now, or by the reference evaluator. */
#include "ir/graph/reference.h"
#include "passes/pipeline.h"
#include "runtime/graph.h"
#include "runtime/private.h"

typedef struct {
    const tkc_graph *graph;
    Call *call;
    CachedPlan *cached;
    Diagnostic *diagnostic;
} Planning;

static Status build_plan(void *state) {
    const Planning *planning = state;
    Arena *arena = &planning->cached->arena;
    Plan *plan = &planning->cached->plan;
    TRY(start_plan(arena, planning->graph, planning->call, planning->diagnostic, plan));
    TRY(run_pipeline(plan, NULL, NULL, planning->diagnostic));
    Device *device = planning->graph->context->device;
    planning->cached->loaded =
        (Loaded){NEW(arena, void *, plan->buffers.count), NEW(arena, void *, plan->kernels.count)};
    return device->functions->load(device, plan, &planning->cached->loaded, planning->diagnostic);
}

/* A plan is made outside the cache's lock, so that it holds up no thread that has one. The caller releases the plan,
 * even after an error. A call with a bad overlap goes on to planning, which has the better account of it. */
static Status acquire_plan(tkc_graph *graph, Call *call, Diagnostic *diagnostic, CachedPlan **plan) {
    if (find_updates(call, diagnostic) == TKC_OK) *plan = cache_find(&graph->cache, call);
    if (*plan) return TKC_OK;
    TRY(cached_plan_create(call, diagnostic, plan));
    TRY(arena_guard(&(*plan)->arena, diagnostic, build_plan, &(Planning){graph, call, *plan, diagnostic}));
    cache_add(&graph->cache, call, *plan);
    return TKC_OK;
}

static Status launch_plan(Device *device, const CachedPlan *plan, const Call *call, void *stream,
                          Diagnostic *diagnostic) {
    Scalar scalars[call->input_count + 1];
    read_scalars(call, plan->plan.graph, scalars);
    Launch launch = {&plan->plan, &plan->loaded, call->inputs, call->results, scalars, stream};
    return device->functions->launch(device, &launch, diagnostic);
}

tkc_error *tkc_run(tkc_graph *graph, const tkc_tensor *inputs, size_t input_count, const tkc_tensor *results,
                   size_t result_count, void *stream) {
    Diagnostic diagnostic;
    Call call;
    CachedPlan *plan = NULL;
    Status status = read_call(&call, graph, inputs, input_count, results, result_count, true, &diagnostic);
    if (status == TKC_OK) status = acquire_plan(graph, &call, &diagnostic, &plan);
    if (status == TKC_OK) status = launch_plan(graph->context->device, plan, &call, stream, &diagnostic);
    if (plan) cache_release(&graph->cache, plan);
    return graph_error(graph, status, &diagnostic);
}

/* ---- The reference evaluator ---- */

typedef struct {
    Arena arena;
    const tkc_graph *graph;
    Call call;
    Diagnostic diagnostic;
} Evaluation;

static Status evaluate(void *state) {
    Evaluation *evaluation = state;
    const Call *call = &evaluation->call;
    Graph *elaborated;
    TRY(elaborate_call(&evaluation->arena, evaluation->graph, call, &evaluation->diagnostic, &elaborated));
    const HostTensor *tensors = call_host_tensors(&evaluation->arena, call, elaborated);
    return evaluate_reference(elaborated, tensors, tensors + call->input_count, &evaluation->diagnostic);
}

tkc_error *tkc_run_reference(tkc_graph *graph, const tkc_tensor *inputs, size_t input_count, const tkc_tensor *results,
                             size_t result_count) {
    Evaluation evaluation = {.graph = graph};
    Diagnostic *diagnostic = &evaluation.diagnostic;
    Status status = read_call(&evaluation.call, graph, inputs, input_count, results, result_count, true, diagnostic);
    if (status == TKC_OK) status = arena_guard(&evaluation.arena, diagnostic, evaluate, &evaluation);
    arena_close(&evaluation.arena);
    return graph_error(graph, status, diagnostic);
}

/* A scaled softmax from C: on the GPU if there is one, and on the simulator otherwise. */
#include <stdio.h>
#include <stdlib.h>

#include <tkc/tkc.h>

static const char source[] = "graph attend(x: f32[M, N], scale: f32) -> (y) { return softmax(x * scale) }";

static void check(tkc_error *error) {
    if (!error) return;
    fputs(error->report, stderr);
    tkc_error_free(error);
    exit(EXIT_FAILURE);
}

int main(void) {
    tkc_context *context;
    tkc_graph *graph;
    check(tkc_context_create(NULL, &context));
    check(tkc_compile(context, source, NULL, &graph));

    float rows[2][3] = {{2, 4, 6}, {0, 0, 0}};
    float scale = 0.5F;
    tkc_tensor x = {.type = TKC_F32, .rank = 2, .shape = {2, 3}};
    check(tkc_memory_allocate(context, sizeof rows, &x.data));
    check(tkc_copy_to_device(context, x.data, rows, sizeof rows));

    /* The result is x itself, so the run updates it in place. */
    tkc_tensor inputs[] = {x, {.data = &scale, .type = TKC_F32}};
    check(tkc_run(graph, inputs, 2, &x, 1, NULL));

    check(tkc_copy_to_host(context, rows, x.data, sizeof rows));
    for (int i = 0; i < 2; i++) printf("%.4f %.4f %.4f\n", rows[i][0], rows[i][1], rows[i][2]);

    tkc_memory_free(context, x.data);
    tkc_graph_free(graph);
    tkc_context_free(context);
    return EXIT_SUCCESS;
}

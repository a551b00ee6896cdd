/* The reference evaluator, on hand-built graphs of one f32 parameter. */
#include <math.h>
#include <string.h>

#include "ir/graph/reference.h"
#include "tests/unit/suites.h"

static Arena arena;
static jmp_buf escape;
static Graph graph;

static void open_graph(void) {
    arena = (Arena){.escape = &escape};
    graph = (Graph){.arena = &arena};
}

static void close_graph(void) { arena_close(&arena); }

static NodeId parameter(Shape shape) {
    return graph_parameter(&graph, PUSH(&arena, &graph.parameters, (Parameter){.type = TKC_F32, .shape = shape}));
}

static void add_result(NodeId node) { PUSH(&arena, &graph.results, (Result){.node = node, .updates = NONE}); }

static void evaluate(HostTensor input, const HostTensor *results) {
    Diagnostic diagnostic;
    ck_assert_int_eq(evaluate_reference(&graph, &input, results, &diagnostic), TKC_OK);
}

/* Makes `node` the only result, of a dense input. */
static void expect(NodeId node, const float *input, const void *expected) {
    const Node *result = graph_node(&graph, node);
    size_t bytes = (size_t)(shape_size(result->shape) * type_size(result->type));
    void *actual = arena_allocate(&arena, bytes, 1);
    graph.results.count = 0;
    add_result(node);
    evaluate((HostTensor){(void *)input, dense_layout(&graph.parameters.items[0].shape)},
             &(HostTensor){actual, dense_layout(result->shape)});
    ck_assert_msg(memcmp(actual, expected, bytes) == 0, "node %d has the wrong elements", node);
}

START_TEST(views_and_joins_move_elements) {
    const float input[] = {1, 2, 3, 4, 5, 6};
    NodeId x = graph_unary(&graph, OP_NEGATE, parameter((Shape){2, {2, 3}}));
    NodeId turned = graph_transpose(&graph, x, (int[]){1, 0});
    expect(graph_reshape(&graph, turned, &(Shape){1, {6}}), input, (float[]){-1, -4, -2, -5, -3, -6});
    NodeId ends = graph_slice(&graph, turned, 0, 2, -2, 2);
    NodeId column = graph_table(&graph, TKC_F32, &(Shape){2, {2, 1}}, (float[]){7, 8});
    NodeId joined = graph_concat(&graph, ends, graph_broadcast(&graph, column, &(Shape){2, {2, 2}}), 1);
    expect(joined, input, (float[]){-3, -6, 7, 7, -1, -4, 8, 8});
    expect(graph_slice(&graph, graph_iota(&graph, 9), 0, 1, 3, 3), input, (int64_t[]){1, 4, 7});
}
END_TEST

START_TEST(reductions_take_any_axes) {
    const float input[] = {1, 2, 3, 4, 5, 6, 7, 8};
    NodeId x = parameter((Shape){3, {2, 2, 2}});
    expect(graph_reduce(&graph, REDUCE_SUM, x, bit(0) | bit(2)), input, (float[]){14, 22});
    expect(graph_reduce(&graph, REDUCE_PRODUCT, x, bit(1)), input, (float[]){3, 8, 35, 48});
    expect(graph_reduce(&graph, REDUCE_MIN, x, bit(1) | bit(2)), input, (float[]){1, 5});
    expect(graph_reduce(&graph, REDUCE_SUM, graph_slice(&graph, x, 2, 0, 1, 0), bit(1) | bit(2)), input,
           (float[]){0, 0});
    Node dot = *graph_node(&graph, graph_reduce(&graph, REDUCE_DOT, x, first_bits(3)));
    dot.operands[dot.operand_count++] = x;
    expect(graph_add(&graph, dot), input, (float[]){204});
}
END_TEST

START_TEST(a_sum_rounds_once) {
    NodeId sum = graph_reduce(&graph, REDUCE_SUM, parameter((Shape){1, {4}}), bit(0));
    expect(sum, (float[]){0x1p24F, 1, 1, -0x1p24F}, (float[]){2});
}
END_TEST

START_TEST(a_position_is_the_first_nan_or_the_first_best) {
    const float input[] = {1, 3, 3, 1, 9, NAN, NAN, 0, -0.0F, 0, -0.0F, 0};
    NodeId x = parameter((Shape){2, {3, 4}});
    expect(graph_reduce(&graph, REDUCE_ARGMAX, x, bit(1)), input, (int64_t[]){1, 1, 0});
    expect(graph_reduce(&graph, REDUCE_ARGMIN, x, bit(1)), input, (int64_t[]){0, 1, 0});
}
END_TEST

START_TEST(inputs_are_read_before_results_are_written) {
    float memory[] = {1, -1, 2, -1, 3}, copy[3];
    NodeId x = parameter((Shape){1, {3}});
    add_result(graph_slice(&graph, x, 0, 2, -1, 3));
    add_result(x);
    HostTensor strided = {memory, {.strides = {2}}};
    evaluate(strided, (HostTensor[]){strided, {copy + 2, {.strides = {-1}}}});
    ck_assert_mem_eq(memory, ((float[]){3, -1, 2, -1, 1}), sizeof memory);
    ck_assert_mem_eq(copy, ((float[]){3, 2, 1}), sizeof copy);
}
END_TEST

START_TEST(only_what_is_needed_is_computed) {
    NodeId huge = graph_broadcast(&graph, parameter((Shape){1, {1}}), &(Shape){1, {MAX_ELEMENTS}});
    graph_unary(&graph, OP_EXP, huge);
    expect(graph_slice(&graph, huge, 0, 5, 1000, 2), (float[]){4}, (float[]){4, 4});
}
END_TEST

Suite *reference_suite(void) {
    TCase *tests = tcase_create("graphs");
    tcase_add_checked_fixture(tests, open_graph, close_graph);
    tcase_add_test(tests, views_and_joins_move_elements);
    tcase_add_test(tests, reductions_take_any_axes);
    tcase_add_test(tests, a_sum_rounds_once);
    tcase_add_test(tests, a_position_is_the_first_nan_or_the_first_best);
    tcase_add_test(tests, inputs_are_read_before_results_are_written);
    tcase_add_test(tests, only_what_is_needed_is_computed);
    Suite *suite = suite_create("reference");
    suite_add_tcase(suite, tests);
    return suite;
}

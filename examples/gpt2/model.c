#include "model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "errors.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Attention sees the cache grow by this many rows at a time. Each new shape costs a plan, and some cost a kernel. */
#define CACHE_STEP 64

enum { EMBED, ATTEND, FEED_FORWARD, CHOOSE, TURN, CLEAR, GRAPH_COUNT };
static const char *const graph_names[GRAPH_COUNT] = {"embed", "attend", "feed_forward", "choose", "turn", "clear"};

typedef struct {
    tkc_tensor weight, bias;
} Module;

/* Both halves of a layer normalise, project, do their own work, and project back. */
typedef struct {
    Module norm, in, out;
} Half;

typedef struct {
    Half attention, feed_forward;
    tkc_tensor cache;
} Layer;

typedef struct Memory {
    void *data;
    struct Memory *next;
} Memory;

struct Model {
    tkc_context *context;
    tkc_graph *graphs[GRAPH_COUNT];
    Memory *memory; /* All that it has on the device. */
    tkc_tensor staging;
    tkc_run_options run_options;
    bool is_preparing;

    tkc_tensor tokens, x, logits;
    tkc_tensor token_table, position_table;
    Module last_norm;
    int layer_count;
    Layer layers[];
};

/* ---- Device memory ---- */

static size_t bytes_of(const tkc_tensor *tensor) {
    size_t bytes = tkc_type_size(tensor->type);
    for (int axis = 0; axis < tensor->rank; axis++) bytes *= (size_t)tensor->shape[axis];
    return bytes;
}

/* A new tensor on the device, with this one's type and shape. The model owns it. */
static tkc_tensor make_like(Model *model, tkc_tensor tensor) {
    check(tkc_memory_allocate(model->context, bytes_of(&tensor), &tensor.data));
    Memory *memory = allocate(1, sizeof *memory);
    *memory = (Memory){tensor.data, model->memory};
    model->memory = memory;
    return tensor;
}

static tkc_tensor make_vector(Model *model, tkc_type type, int64_t length) {
    return make_like(model, (tkc_tensor){.type = type, .rank = 1, .shape = {length}});
}

static tkc_tensor upload(Model *model, tkc_tensor host) {
    tkc_tensor tensor = make_like(model, host);
    check(tkc_copy_to_device(model->context, tensor.data, host.data, bytes_of(&host)));
    return tensor;
}

/* ---- Running ---- */

/* While the model is being prepared, this only compiles, and notes the most workspace that any run will need. */
static void run(Model *model, int graph, const tkc_tensor *inputs, size_t input_count, const tkc_tensor *results,
                size_t result_count) {
    tkc_run_options *options = &model->run_options;
    if (model->is_preparing) {
        size_t bytes;
        check(tkc_workspace_size(model->graphs[graph], inputs, input_count, results, result_count, &bytes));
        if (bytes > options->workspace_size) options->workspace_size = bytes;
    } else {
        check(tkc_run_with(model->graphs[graph], inputs, input_count, results, result_count, options));
    }
}

static int64_t rows_for(int64_t tokens) { return (tokens + CACHE_STEP - 1) / CACHE_STEP * CACHE_STEP; }

static void embed(Model *model, tkc_tensor position) {
    tkc_tensor inputs[] = {model->tokens, position, model->token_table, model->position_table};
    run(model, EMBED, inputs, COUNT(inputs), &model->x, 1);
}

static void attend(Model *model, const Half *half, tkc_tensor position, tkc_tensor cache) {
    tkc_tensor inputs[] = {model->x,          position,         cache,
                           half->norm.weight, half->norm.bias,  half->in.weight,
                           half->in.bias,     half->out.weight, half->out.bias};
    tkc_tensor results[] = {model->x, cache};
    run(model, ATTEND, inputs, COUNT(inputs), results, COUNT(results));
}

static void feed_forward(Model *model, const Half *half) {
    tkc_tensor inputs[] = {model->x,      half->norm.weight, half->norm.bias, half->in.weight,
                           half->in.bias, half->out.weight,  half->out.bias};
    run(model, FEED_FORWARD, inputs, COUNT(inputs), &model->x, 1);
}

void model_read(Model *model, int32_t position) {
    tkc_tensor scalar = {.data = &position, .type = TKC_I32};
    embed(model, scalar);
    for (const Layer *layer = model->layers; layer < model->layers + model->layer_count; layer++) {
        tkc_tensor cache = layer->cache;
        cache.shape[0] = rows_for(position + 1); /* A view of the first rows. */
        attend(model, &layer->attention, scalar, cache);
        feed_forward(model, &layer->feed_forward);
    }
}

void model_choose(Model *model, int32_t position) {
    tkc_tensor scalar = {.data = &position, .type = TKC_I32};
    const Module *norm = &model->last_norm;
    tkc_tensor inputs[] = {model->x, model->tokens, scalar, norm->weight, norm->bias, model->token_table};
    tkc_tensor results[] = {model->logits, model->tokens};
    run(model, CHOOSE, inputs, COUNT(inputs), results, COUNT(results));
}

/* A rehearsal of one step for each view of the cache; the last token is chosen, but never read. The runs take turns on
 * one stream, so they can share a workspace, which spares each of them a visit to the pool. */
void model_prepare(Model *model) {
    model->is_preparing = true;
    for (int32_t position = 0; position < model->tokens.shape[0] - 1; position += CACHE_STEP)
        model_read(model, position);
    model_choose(model, 0);
    model->is_preparing = false;
    model->run_options.workspace = make_vector(model, TKC_U8, (int64_t)model->run_options.workspace_size).data;
}

void model_copy_logits(const Model *model, float *logits) {
    check(tkc_copy_to_host(model->context, logits, model->logits.data, bytes_of(&model->logits)));
}

void model_copy_tokens(const Model *model, int32_t *tokens) {
    check(tkc_copy_to_host(model->context, tokens, model->tokens.data, bytes_of(&model->tokens)));
}

/* ---- Loading ---- */

static tkc_tensor find_matrix(const Checkpoint *checkpoint, const char *module, int64_t rows, int64_t columns) {
    return checkpoint_tensor(checkpoint, module, "weight", 2, (int64_t[]){rows, columns});
}

Sizes model_sizes(const Checkpoint *checkpoint) {
    tkc_tensor tokens = find_matrix(checkpoint, "wte", ANY, ANY);
    int64_t width = tokens.shape[1], heads = checkpoint->head_count;
    if (width % heads) fail("%" PRId64 " heads cannot share a width of %" PRId64, heads, width);
    return (Sizes){tokens.shape[0], find_matrix(checkpoint, "wpe", ANY, width).shape[0], width};
}

/* Every matrix goes by way of one buffer. That is safe because a copy waits for the runs before it. */
static tkc_tensor upload_turned(Model *model, tkc_tensor host) {
    if (!model->staging.data || bytes_of(&host) > bytes_of(&model->staging)) model->staging = make_like(model, host);
    tkc_tensor matrix = host, turned = {0};
    matrix.data = model->staging.data;
    check(tkc_copy_to_device(model->context, matrix.data, host.data, bytes_of(&host)));
    check(tkc_infer(model->graphs[TURN], &matrix, 1, &turned, 1));
    turned = make_like(model, turned);
    run(model, TURN, &matrix, 1, &turned, 1);
    return turned;
}

static Module load_norm(Model *model, const Checkpoint *checkpoint, const char *name, int64_t width) {
    tkc_tensor weight = checkpoint_tensor(checkpoint, name, "weight", 1, &width);
    tkc_tensor bias = checkpoint_tensor(checkpoint, name, "bias", 1, &width);
    return (Module){upload(model, weight), upload(model, bias)};
}

static Module load_linear(Model *model, const Checkpoint *checkpoint, const char *name, int64_t inputs,
                          int64_t outputs) {
    tkc_tensor weight = find_matrix(checkpoint, name, inputs, outputs);
    tkc_tensor bias = checkpoint_tensor(checkpoint, name, "bias", 1, &weight.shape[1]);
    return (Module){upload_turned(model, weight), upload(model, bias)};
}

typedef struct {
    char text[64];
} Name;

static const char *in_layer(Name *name, int layer, const char *module) {
    snprintf(name->text, sizeof name->text, "h.%d.%s", layer, module);
    return name->text;
}

static void load_layer(Model *model, const Checkpoint *checkpoint, int number, int64_t width) {
    Name name;
    Half *half = &model->layers[number].attention;
    half->norm = load_norm(model, checkpoint, in_layer(&name, number, "ln_1"), width);
    half->in = load_linear(model, checkpoint, in_layer(&name, number, "attn.c_attn"), width, 3 * width);
    half->out = load_linear(model, checkpoint, in_layer(&name, number, "attn.c_proj"), width, width);

    half = &model->layers[number].feed_forward;
    half->norm = load_norm(model, checkpoint, in_layer(&name, number, "ln_2"), width);
    half->in = load_linear(model, checkpoint, in_layer(&name, number, "mlp.c_fc"), width, ANY);
    half->out = load_linear(model, checkpoint, in_layer(&name, number, "mlp.c_proj"), half->in.bias.shape[0], width);
}

static tkc_tensor make_cache(Model *model, int64_t rows, int64_t heads, int64_t width) {
    tkc_tensor cache = {.type = TKC_F32, .rank = 4, .shape = {rows, 2, heads, width / heads}};
    cache = make_like(model, cache);
    run(model, CLEAR, &cache, 1, &cache, 1);
    return cache;
}

static void compile_graphs(Model *model) {
    for (int i = 0; i < GRAPH_COUNT; i++) {
        tkc_compile_options options = {.size = sizeof options, .file_name = "gpt2.tk", .graph = graph_names[i]};
        check(tkc_compile(model->context, (const char *)gpt2_source, &options, &model->graphs[i]));
    }
}

Model *model_load(tkc_context *context, const Checkpoint *checkpoint, const int32_t *tokens, int32_t length) {
    Sizes sizes = model_sizes(checkpoint);
    Model *model = allocate(1, sizeof(Model) + (size_t)checkpoint->layer_count * sizeof(Layer));
    model->context = context;
    model->run_options.size = sizeof model->run_options;
    model->layer_count = checkpoint->layer_count;
    compile_graphs(model);

    model->token_table = upload(model, find_matrix(checkpoint, "wte", sizes.vocabulary, sizes.width));
    model->position_table = upload(model, find_matrix(checkpoint, "wpe", sizes.context_length, sizes.width));
    model->last_norm = load_norm(model, checkpoint, "ln_f", sizes.width);
    for (int i = 0; i < model->layer_count; i++) {
        load_layer(model, checkpoint, i, sizes.width);
        model->layers[i].cache = make_cache(model, rows_for(length - 1), checkpoint->head_count, sizes.width);
    }

    model->x = make_vector(model, TKC_F32, sizes.width);
    model->logits = make_vector(model, TKC_F32, sizes.vocabulary);
    model->tokens = make_vector(model, TKC_I32, length);
    check(tkc_copy_to_device(context, model->tokens.data, tokens, bytes_of(&model->tokens)));
    return model;
}

void model_free(Model *model) {
    for (Memory *memory = model->memory, *next; memory; memory = next) {
        next = memory->next;
        tkc_memory_free(model->context, memory->data);
        free(memory);
    }
    for (int i = 0; i < GRAPH_COUNT; i++) tkc_graph_free(model->graphs[i]);
    free(model);
}

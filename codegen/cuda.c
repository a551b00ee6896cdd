/* Kernel IR as CUDA C: one statement for each instruction, except that constants and lanes stand where they are used.
 * Every name has a prefix and a number of ours, so that no name of the user's can mean anything to the compiler. */
#include "codegen/cuda.h"

#include <inttypes.h>
#include <string.h>

#include "codegen/cuda_spelling.h"

typedef struct {
    Arena *arena;
    Text *text;
    const Kernel *kernel;
    const char **values, **memories; /* The expression for each. */
    int depth;
} Writer;

static const char *fill(const Writer *writer, const char *pattern, const char *const *operands) {
    Text text = {.arena = writer->arena};
    cuda_fill(&text, pattern, operands);
    return text_string(&text);
}

static const char *make_name(const Writer *writer, const char *prefix, int number, const char *name) {
    return arena_format(writer->arena, "%s%d%s%.40s", prefix, number, name ? "_" : "", name ? name : "");
}

static const char *operand(const Writer *writer, const Instruction *it, int position) {
    return writer->values[it->operands[position]];
}

static const Instruction *operand_value(const Writer *writer, const Instruction *it, int position) {
    return kernel_value(writer->kernel, it->operands[position]);
}

static int bytes_of(const Instruction *value) { return value->lanes * type_size(value->type); }

/* ---- Vectors, which are made of 32-bit words ---- */

static const char *word_of(const Writer *writer, ValueId id, int word) {
    if (bytes_of(kernel_value(writer->kernel, id)) <= 4) return writer->values[id];
    return arena_format(writer->arena, "%s.%c", writer->values[id], "xyzw"[word]);
}

static const char *spell_words(const Writer *writer, const Instruction *it, const char *const *words) {
    if (bytes_of(it) <= 4) return words[0];
    return fill(writer, bytes_of(it) == 8 ? "make_uint2($0, $1)" : "make_uint4($0, $1, $2, $3)", words);
}

static const char *spell_extract(const Writer *writer, const Instruction *it) {
    int byte = (int)it->immediate * type_size(it->type);
    const char *bits = word_of(writer, it->operands[0], byte / 4);
    if (type_size(it->type) == 8)
        bits = arena_format(writer->arena, "%s | (unsigned long long)%s << 32", bits,
                            word_of(writer, it->operands[0], byte / 4 + 1));
    if (byte % 4) bits = arena_format(writer->arena, "%s >> %d", bits, 8 * (byte % 4));
    return fill(writer, cuda_from_bits(it->type), &bits);
}

static const char *spell_vector(const Writer *writer, const Instruction *it) {
    const char *words[4] = {"", "", "", ""};
    const Instruction *first = operand_value(writer, it, 0);
    for (int i = 0; i < it->operand_count; i++) {
        const char *part = operand(writer, it, i);
        const char *bits = fill(writer, first->lanes == 1 ? cuda_to_bits(it->type) : "(unsigned)$0", &part);
        int byte = i * bytes_of(first);
        const char **word = &words[byte / 4];
        *word = byte % 4 ? arena_format(writer->arena, "%s | %s << %d", *word, bits, 8 * (byte % 4)) : bits;
        if (bytes_of(first) < 8) continue;
        word[0] = arena_format(writer->arena, "(unsigned)%s", bits);
        word[1] = arena_format(writer->arena, "(unsigned)(%s >> 32)", bits);
    }
    return spell_words(writer, it, words);
}

static const char *spell_pin(const Writer *writer, const Instruction *it) {
    const char *words[4] = {"", "", "", ""};
    for (int word = 0; 4 * word < bytes_of(it); word++)
        words[word] = arena_format(writer->arena, "pin_word(%s)", word_of(writer, it->operands[0], word));
    return spell_words(writer, it, words);
}

/* ---- Expressions ---- */

static const char *spell_place(const Writer *writer, const Instruction *access) {
    const char *memory = writer->memories[access->memory];
    const char *index = operand(writer, access, ACCESS_INDEX);
    if (access->lanes == 1 && access->immediate == 0) return arena_format(writer->arena, "%s[%s]", memory, index);
    Text text = {.arena = writer->arena};
    text_print(&text, "*");
    if (access->lanes > 1)
        text_print(&text, "(%s%s *)", access->kind == DO_LOAD ? "const " : "", cuda_type(access->type, access->lanes));
    text_print(&text, "(%s + %s", memory, index);
    if (access->immediate)
        text_print(&text, " %c %" PRId64, access->immediate < 0 ? '-' : '+', magnitude(access->immediate));
    text_print(&text, ")");
    return text_string(&text);
}

static const char *spell_constant(const Writer *writer, const Instruction *it) {
    Text text = {.arena = writer->arena};
    cuda_constant(&text, it->type, it->constant);
    return text_string(&text);
}

static const char *spell_application(const Writer *writer, const Instruction *it) {
    const char *operands[MAX_ARITY] = {"", "", ""};
    for (int i = 0; i < it->operand_count; i++) operands[i] = operand(writer, it, i);
    const char *pattern =
        cuda_operation(writer->arena, it->op, it->type, operand_value(writer, it, op_typed_operand(it->op))->type);
    return pattern ? fill(writer, pattern, operands) : op_table[it->op].name;
}

/* ---- Statements ---- */

static void write_line(Writer *writer, const char *line) {
    text_print(writer->text, "%*s%s\n", 4 * writer->depth, "", line);
}

#define WRITE(writer, ...) write_line(writer, arena_format((writer)->arena, __VA_ARGS__))

static const char *value_name(const Writer *writer, const Instruction *it) {
    return make_name(writer, "v", (int)(it - writer->kernel->instructions.items), it->origin.name);
}

static const char *define(Writer *writer, const Instruction *it, const char *expression) {
    const char *name = value_name(writer, it);
    WRITE(writer, "%s %s = %s;", cuda_type(it->type, it->lanes), name, expression);
    return name;
}

static bool continues_run(const Writer *writer, const Instruction *access, int step) {
    const Instruction *other = access + step;
    const Instruction *first = writer->kernel->instructions.items;
    return other >= first && other < first + writer->kernel->instructions.count && other->kind == access->kind &&
           other->operands[ACCESS_GUARD] == access->operands[ACCESS_GUARD];
}

static void write_transfer(Writer *writer, const Instruction *access) {
    if (access->kind == DO_LOAD)
        WRITE(writer, "%s = %s;", value_name(writer, access), spell_place(writer, access));
    else
        WRITE(writer, "%s = %s;", spell_place(writer, access), operand(writer, access, ACCESS_VALUE));
}

/* A run of accesses under one guard is one `if`, written at the run's end. NVRTC's time grows steeply with branches. */
static const char *write_access(Writer *writer, const Instruction *access) {
    bool loads = access->kind == DO_LOAD;
    if (is_unguarded(writer->kernel, access)) {
        if (loads) return define(writer, access, spell_place(writer, access));
        write_transfer(writer, access);
        return NULL;
    }
    const char *name = loads ? define(writer, access, "{}") : NULL;
    if (continues_run(writer, access, 1)) return name;
    const Instruction *first = access;
    while (continues_run(writer, first, -1)) first--;
    WRITE(writer, "if (%s) {", operand(writer, access, ACCESS_GUARD));
    writer->depth++;
    for (; first <= access; first++) write_transfer(writer, first);
    writer->depth--;
    write_line(writer, "}");
    return name;
}

/* The tiler has done the unrolling, and any more would only cost compile time and registers. */
static const char *write_loop(Writer *writer, const Instruction *loop) {
    const char *name = make_name(writer, "turn", (int)(loop - writer->kernel->instructions.items), NULL);
    write_line(writer, "#pragma unroll 1");
    WRITE(writer, "for (%s %s = 0; %s < %s; %s++) {", cuda_type(loop->type, 1), name, name, operand(writer, loop, 0),
          name);
    return name;
}

static const char *argument_name(const Writer *writer, int position) {
    const Argument *argument = &writer->kernel->arguments.items[position];
    return argument->memory != NONE ? writer->memories[argument->memory]
                                    : make_name(writer, "in", position, argument->name);
}

/* Writes the instruction's statement, if it needs one, and gives the expression for its value, if it has one. */
static const char *write_instruction(Writer *writer, const Instruction *it) {
    Arena *arena = writer->arena;
    switch (it->kind) {
    case DO_CONSTANT: return spell_constant(writer, it);
    case DO_ARGUMENT: return argument_name(writer, (int)it->immediate);
    case DO_THREAD: return "threadIdx.x";
    case DO_BLOCK: return "blockIdx.x";
    case DO_EXTRACT: return spell_extract(writer, it);
    case DO_APPLY: return define(writer, it, spell_application(writer, it));
    case DO_LOAD:
    case DO_STORE: return write_access(writer, it);
    case DO_VECTOR: return define(writer, it, spell_vector(writer, it));
    case DO_PIN: return define(writer, it, spell_pin(writer, it));
    case DO_PACK:
        return define(writer, it,
                      arena_format(arena, "pack_%s(%s, %s)", type_name(it->type), operand(writer, it, 0),
                                   operand(writer, it, 1)));
    case DO_SHUFFLE:
        return define(
            writer, it,
            arena_format(arena, "__shfl_xor_sync(0xffffffff, %s, %d)", operand(writer, it, 0), (int)it->immediate));
    case DO_VARIABLE:
    case DO_READ: return define(writer, it, operand(writer, it, 0));
    case DO_LOOP: return write_loop(writer, it);
    case DO_WRITE: WRITE(writer, "%s = %s;", operand(writer, it, 0), operand(writer, it, 1)); break;
    case DO_BARRIER: write_line(writer, "__syncthreads();"); break;
    case DO_IF: WRITE(writer, "if (%s) {", operand(writer, it, 0)); break;
    case DO_ELSE: write_line(writer, "} else {"); break;
    case DO_END: write_line(writer, "}"); break;
    case DO_COMMENT: WRITE(writer, "// %s", it->comment); break;
    }
    return NULL;
}

static void write_signature(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    text_print(writer->text, "\n// Launch %" PRId64 " block(s) of %d threads.\n", kernel->blocks, kernel->threads);
    text_print(writer->text, "extern \"C\" __global__ void __launch_bounds__(%d) %s(", kernel->threads, kernel->name);
    for (int position = 0; position < kernel->arguments.count; position++) {
        const Argument *argument = &kernel->arguments.items[position];
        const Memory *memory = argument->memory == NONE ? NULL : &kernel->memories.items[argument->memory];
        const char *pointer = memory && memory->is_aliased ? "*" : "*__restrict__ ";
        text_print(writer->text, "%s\n    %s%s %s%s", position ? "," : "",
                   memory && !memory->is_written ? "const " : "", cuda_type(argument->type, 1), memory ? pointer : "",
                   argument_name(writer, position));
    }
    text_print(writer->text, ") {\n");
}

static void write_kernel(Text *text, const Kernel *kernel) {
    Writer writer = {text->arena,
                     text,
                     kernel,
                     NEW(text->arena, const char *, kernel->instructions.count),
                     NEW(text->arena, const char *, kernel->memories.count),
                     1};
    for (int number = 0; number < kernel->memories.count; number++) {
        const Memory *memory = &kernel->memories.items[number];
        const char *prefix = memory->is_written ? "out" : "in";
        writer.memories[number] =
            make_name(&writer, memory->space == SPACE_SHARED ? "shared" : prefix, number, memory->name);
    }
    write_signature(&writer);
    for (int number = 0; number < kernel->memories.count; number++) {
        const Memory *memory = &kernel->memories.items[number];
        if (memory->space == SPACE_SHARED)
            WRITE(&writer, "__shared__ __align__(%d) %s %s[%" PRId64 "];", VECTOR_BYTES, cuda_type(memory->type, 1),
                  writer.memories[number], memory->count);
    }
    for (ValueId id = 0; id < kernel->instructions.count; id++) {
        const Instruction *it = kernel_value(kernel, id);
        writer.depth -= closes_region(it->kind);
        writer.values[id] = write_instruction(&writer, it);
        writer.depth += opens_region(it->kind);
    }
    text_print(text, "}\n");
}

Status write_cuda(Text *text, const Kernel *kernels, int kernel_count, int arch, Diagnostic *diagnostic) {
    Text body = {.arena = text->arena};
    for (int i = 0; i < kernel_count; i++) write_kernel(&body, &kernels[i]);
    text_print(text, "// Generated by tkc for sm_%d. Compile with --fmad=false.\n", arch);
    for (const Helper *helper = cuda_helpers; helper < cuda_helpers + cuda_helper_count; helper++) {
        if (!strstr(text_string(&body), arena_format(text->arena, "%s(", helper->name))) continue;
        if (arch < helper->arch)
            return REPORT(diagnostic, TKC_ERROR_UNAVAILABLE, NO_SPAN,
                          "this graph needs sm_%d or later, for %s, and the target is sm_%d", helper->arch,
                          helper->name, arch);
        text_print(text, "static __device__ __forceinline__ %s\n", helper->definition);
    }
    text_append(text, text_string(&body), body.length);
    return TKC_OK;
}

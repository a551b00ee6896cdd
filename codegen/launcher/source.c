/* A launcher's source: the plan as tables that the template's code reads, and the kernels as bytes. */
#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "codegen/launcher/launcher.h"
#include "codegen/launcher/template.h"

_Static_assert(PORTABLE_CLUSTER == 8, "source.c.in gives this size");

enum { LINE_WIDTH = 120 };

typedef struct {
    Interface interface;
    tkc_output cubin, ptx;
    ARRAY(const Kernel *) kernels; /* Those that have blocks. */
    Text constants;                /* The tables that they read, each aligned. */
    int64_t *table_offsets;        /* For each of the plan's buffers. */
} Launcher;

/* ---- The plan ---- */

/* The graph's own values are called OPERAND_ and the template's VALUE_, so they cannot clash. */
static const char *value_of(const Launcher *launcher, int operand) {
    const Interface *interface = &launcher->interface;
    return arena_format(interface->arena, "OPERAND_%s", interface->operands.items[operand].name);
}

static void write_values(Text *text, const void *subject) {
    const Launcher *launcher = subject;
    for (int i = 0; i < launcher->interface.operands.count; i++) text_print(text, "    %s,\n", value_of(launcher, i));
}

static const char *truth(bool value) { return value ? "true" : "false"; }

static void write_memories(Text *text, const void *subject) {
    const Launcher *launcher = subject;
    for (int i = 0; i < launcher->interface.operands.count; i++) {
        const Operand *operand = &launcher->interface.operands.items[i];
        if (is_by_value(operand)) continue;
        Reach bytes = operand_bytes(operand);
        text_print(text, "    {\"%s\", %s, %" PRId64 ", %" PRId64 ", %d, %d, %s, %s},\n", operand->name,
                   value_of(launcher, i), bytes.first, bytes.count, VECTOR_BYTES, operand->layout.misalignment,
                   truth(operand->result), truth(has_gaps(operand)));
    }
    text_print(text, "    {\"workspace\", VALUE_WORKSPACE, 0, %" PRId64 ", %d, 0, true, false},\n",
               launcher->interface.plan->workspace_bytes, WORKSPACE_ALIGNMENT);
}

static void write_address(Text *text, const Launcher *launcher, int number) {
    const Interface *interface = &launcher->interface;
    const Buffer *buffer = &interface->plan->buffers.items[number];
    switch (buffer->kind) {
    case BUFFER_PARAMETER:
        text_print(text, "{%s, 0}", value_of(launcher, interface->parameter_operands[buffer->position]));
        break;
    case BUFFER_RESULT:
        text_print(text, "{%s, 0}", value_of(launcher, interface->result_operands[buffer->position]));
        break;
    case BUFFER_TEMPORARY: text_print(text, "{VALUE_WORKSPACE, %" PRId64 "}", larger(buffer->offset, 0)); break;
    case BUFFER_TABLE: text_print(text, "{VALUE_CONSTANTS, %" PRId64 "}", launcher->table_offsets[number]); break;
    }
}

static void write_arguments(Text *text, const void *subject) {
    const Launcher *launcher = subject;
    for (int i = 0; i < launcher->kernels.count; i++) {
        const Kernel *kernel = launcher->kernels.items[i];
        text_print(text, "static const Argument arguments_%d[] = {\n", i);
        FOR_EACH (const Argument, argument, kernel->arguments) {
            assert(!is_planned(argument));
            text_print(text, "    ");
            if (argument->memory != NONE)
                write_address(text, launcher, kernel->memories.items[argument->memory].buffer);
            else
                text_print(text, "{%s, 0}",
                           value_of(launcher, launcher->interface.parameter_operands[argument->parameter]));
            text_print(text, ",\n");
        }
        text_print(text, "};\n\n");
    }
}

static void write_kernels(Text *text, const void *subject) {
    const Launcher *launcher = subject;
    for (int i = 0; i < launcher->kernels.count; i++) {
        const Kernel *kernel = launcher->kernels.items[i];
        text_print(text, "    {\"%s\", %" PRId64 ", %d, %d, %" PRId64 ", arguments_%d, %d},\n", kernel->name,
                   kernel->blocks, kernel->threads, cluster_size(kernel), kernel_dynamic_bytes(kernel), i,
                   kernel->arguments.count);
    }
}

static void write_limits(Text *text, const void *subject) {
    const Launcher *launcher = subject;
    int64_t most = 1;
    for (int i = 0; i < launcher->kernels.count; i++) most = larger(most, launcher->kernels.items[i]->arguments.count);
    text_print(text, "enum { MOST_ARGUMENTS = %" PRId64 " };\n", most);
}

/* ---- The launching function ---- */

static Mask rounded_types(const Interface *interface) {
    Mask types = 0;
    FOR_EACH (const Operand, operand, interface->operands)
        if (is_rounded(operand)) types |= bit((int)operand->type);
    return types;
}

static const char *format_name(Arena *arena, Type type) {
    return arena_format(arena, "FORMAT_%s", in_capitals(arena, type_name(type)));
}

static void write_formats(Text *text, const void *subject) {
    for (int type = 0; type < TYPE_COUNT; type++) {
        const FloatFormat *format = &float_formats[type];
        if (!has_bit(rounded_types(subject), type)) continue;
        text_print(text, "static const Format %s = {%d, %d, %d, 0x%" PRIx64 ", 0x%" PRIx64 ", 0x%" PRIx64 "};\n",
                   format_name(text->arena, type), 8 * type_size(type), format->fraction_bits, format->bias,
                   format->largest, format->overflow, format->nan);
    }
}

static void write_rounding(Text *text, const void *subject) {
    static const Filler fillers[] = {{"formats", write_formats}, {0}};
    const Interface *interface = &((const Launcher *)subject)->interface;
    if (rounded_types(interface)) write_template(text, launcher_rounding_template, interface, fillers, interface);
}

static void write_parameters(Text *text, const void *subject) {
    FOR_EACH (const Operand, operand, ((const Launcher *)subject)->interface.operands)
        text_print(text, "    %s,\n", operand_declaration(text->arena, operand));
}

static void write_bits(Text *text, const void *subject) {
    FOR_EACH (const Operand, operand, ((const Launcher *)subject)->interface.operands) {
        const char *name = operand_identifier(text->arena, operand);
        if (is_rounded(operand))
            text_print(text, "        round_float(%s, &%s),\n", name, format_name(text->arena, operand->type));
        else
            text_print(text, "        BITS(%s),\n", name);
    }
}

/* ---- The bytes ---- */

/* Even the PTX is numbers, because ISO C promises no string of more than 4095 characters. It needs its NUL, and that
 * also keeps an array from being empty. */
static void write_bytes(Text *text, const char *name, tkc_output bytes) {
    text_print(text, "alignas(16) static const unsigned char %s[] = {\n    ", name);
    size_t line = text->length - strlen("    ");
    for (size_t i = 0; i < bytes.length; i++) {
        text_print(text, "%d,", (unsigned char)bytes.data[i]);
        if (text->length - line + strlen("255,") <= LINE_WIDTH) continue;
        text_print(text, "\n    ");
        line = text->length - strlen("    ");
    }
    text_print(text, "0\n};\n\n");
}

static void write_data(Text *text, const void *subject) {
    const Launcher *launcher = subject;
    write_bytes(text, "cubin_bytes", launcher->cubin);
    write_bytes(text, "ptx_bytes", launcher->ptx);
    write_bytes(text, "constant_bytes", (tkc_output){launcher->constants.data, launcher->constants.length});
}

static void gather_table(Launcher *launcher, int number) {
    static const char padding[VECTOR_BYTES];
    const Buffer *buffer = &launcher->interface.plan->buffers.items[number];
    if (buffer->kind != BUFFER_TABLE || launcher->table_offsets[number] != NONE) return;
    int64_t bytes = (int64_t)table_bytes(buffer);
    launcher->table_offsets[number] = (int64_t)launcher->constants.length;
    if (bytes) text_append(&launcher->constants, buffer->table, (size_t)bytes);
    text_append(&launcher->constants, padding, (size_t)(round_up(bytes, VECTOR_BYTES) - bytes));
}

static Status gather_kernel(Launcher *launcher, const Kernel *kernel, Diagnostic *diagnostic) {
    if (kernel->blocks > INT32_MAX)
        return REPORT(diagnostic, TKC_ERROR_UNAVAILABLE, NO_SPAN,
                      "kernel '%s' needs more blocks than a launch can have", kernel->name);
    PUSH(launcher->interface.arena, &launcher->kernels, kernel);
    FOR_EACH (const Memory, memory, kernel->memories)
        if (memory->space == SPACE_GLOBAL) gather_table(launcher, memory->buffer);
    return TKC_OK;
}

Status write_launcher(Text *text, const Plan *plan, const char *name, tkc_output cubin, tkc_output ptx,
                      Diagnostic *diagnostic) {
    static const Filler fillers[] = {{"values", write_values},
                                     {"memories", write_memories},
                                     {"arguments", write_arguments},
                                     {"kernels", write_kernels},
                                     {"limits", write_limits},
                                     {"rounding", write_rounding},
                                     {"parameters", write_parameters},
                                     {"bits", write_bits},
                                     {"data", write_data},
                                     {0}};
    Arena *arena = text->arena;
    Launcher launcher = {describe_interface(arena, plan, name), cubin, ptx, .constants = {.arena = arena},
                         .table_offsets = NEW(arena, int64_t, plan->buffers.count)};
    for (int i = 0; i < plan->buffers.count; i++) launcher.table_offsets[i] = NONE;
    FOR_EACH (const Kernel, kernel, plan->kernels)
        if (kernel->blocks) TRY(gather_kernel(&launcher, kernel, diagnostic));
    write_launcher_header(text, plan, name);
    write_template(text, launcher_source_template, &launcher.interface, fillers, &launcher);
    return TKC_OK;
}

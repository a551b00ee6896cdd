#include "codegen/assembly.h"

/* Gives what stands for the input in the text. */
static const char *add_input(const Writer *writer, Assembly *assembly, int input) {
    assembly->inputs[assembly->input_count] = input;
    return FORMAT(writer, "%%%d", assembly->input_count++);
}

/* A guard is a predicate, since a branch around each of a run of accesses would keep them from being issued together.
 */
static const char *under_guard(const Writer *writer, const Instruction *it, Assembly *assembly, const char *text) {
    if (is_unguarded(writer->kernel, it)) return text;
    return FORMAT(writer, "{ .reg .pred wanted; setp.ne.u32 wanted, %s, 0; @wanted %s }",
                  add_input(writer, assembly, INPUT_GUARD), text);
}

/* Only the widest copy can go around the L1 cache. */
static Assembly spell_copy(const Writer *writer, const Instruction *it) {
    Assembly assembly = {NULL, {INPUT_TARGET, INPUT_GLOBAL}, 2, true};
    const char *copy = FORMAT(writer, "cp.async.%s.shared.global [%%0], [%%1], %d;",
                              bytes_of(it) == VECTOR_BYTES ? "cg" : "ca", bytes_of(it));
    assembly.text = under_guard(writer, it, &assembly, copy);
    return assembly;
}

/* A narrow store takes the low bits of its register. */
static Assembly spell_send(const Writer *writer, const Instruction *it) {
    static const char *const widths[] = {[1] = "b8", [2] = "b16", [4] = "b32", [8] = "v2.b32", [16] = "v4.b32"};
    Assembly assembly = {NULL, {INPUT_SHARED, INPUT_PEER}, 2, true};
    const char *words = add_input(writer, &assembly, INPUT_WORD);
    for (int word = 1; 4 * word < bytes_of(it); word++)
        words = FORMAT(writer, "%s, %s", words, add_input(writer, &assembly, INPUT_WORD + word));
    if (bytes_of(it) > 4) words = FORMAT(writer, "{%s}", words);
    const char *store = FORMAT(writer, "st.shared::cluster.%s [remote], %s;", widths[bytes_of(it)], words);
    assembly.text = FORMAT(writer, "{ .reg .u32 remote; mapa.shared::cluster.u32 remote, %%0, %%1; %s }",
                           under_guard(writer, it, &assembly, store));
    return assembly;
}

static Assembly spell_prefetch(const Writer *writer, const Instruction *it) {
    Assembly assembly = {NULL, {INPUT_GLOBAL}, 1, false};
    assembly.text = under_guard(writer, it, &assembly, "prefetch.global.L2 [%0];");
    return assembly;
}

Assembly find_assembly(const Writer *writer, const Instruction *it) {
    static const char *const waits[] = {[DO_DRAIN] = "cp.async.wait_all;",
                                        [DO_ARRIVE] = "barrier.cluster.arrive.release.aligned;",
                                        [DO_AWAIT] = "barrier.cluster.wait.acquire.aligned;"};
    if (it->kind == DO_COPY) return spell_copy(writer, it);
    if (it->kind == DO_SEND) return spell_send(writer, it);
    if (it->kind == DO_PREFETCH) return spell_prefetch(writer, it);
    if (it->kind == DO_ARRIVE && !it->immediate) return (Assembly){.text = "barrier.cluster.arrive.relaxed.aligned;"};
    return (Assembly){waits[it->kind], .orders_memory = true};
}

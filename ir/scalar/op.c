#include "ir/scalar/op.h"

#define OP_INFO(id, text, arity, operands, cost, traits) {text, arity, operands, cost, traits},
const OpInfo op_table[OP_COUNT] = {OPS(OP_INFO)};

#define REDUCER_INFO(id, text, arity, operands, merge, position, leader, parts) \
    {text, arity, operands, OP_##merge, position, REDUCE_##leader, parts},
const ReducerInfo reducer_table[REDUCER_COUNT] = {REDUCERS(REDUCER_INFO)};

bool op_accepts(Op op, Type result, const Type *operands) {
    int first = op_typed_operand(op);
    Type type = operands[first];
    if (!(op_table[op].operands & type_table[type].class)) return false;
    if (op == OP_CAST) return true;
    if (op == OP_BITCAST) return result != TKC_BOOL && type_size(result) == type_size(type);
    if (op == OP_WHERE && operands[0] != TKC_BOOL) return false;
    if (op_has(op, APPROXIMATES) && type != TKC_F32) return false;
    /* A choice only moves bits, so a join of narrow tensors can use it. */
    if (is_narrow(type) && op != OP_WHERE) return false;
    for (int i = first; i < op_table[op].arity; i++)
        if (operands[i] != type) return false;
    return result == (op_has(op, COMPARES) ? TKC_BOOL : type);
}

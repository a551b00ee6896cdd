#include "ir/scalar/type.h"

const TypeInfo type_table[TYPE_COUNT] = {
    [TKC_BOOL] = {"bool", 1, CLASS_BOOL, false, TKC_BOOL},    [TKC_I8] = {"i8", 1, CLASS_INTEGER, true, TKC_I32},
    [TKC_U8] = {"u8", 1, CLASS_INTEGER, false, TKC_I32},      [TKC_I16] = {"i16", 2, CLASS_INTEGER, true, TKC_I32},
    [TKC_I32] = {"i32", 4, CLASS_INTEGER, true, TKC_I32},     [TKC_U32] = {"u32", 4, CLASS_INTEGER, false, TKC_U32},
    [TKC_I64] = {"i64", 8, CLASS_INTEGER, true, TKC_I64},     [TKC_F8E4M3] = {"f8e4m3", 1, CLASS_FLOAT, true, TKC_F32},
    [TKC_F8E5M2] = {"f8e5m2", 1, CLASS_FLOAT, true, TKC_F32}, [TKC_F16] = {"f16", 2, CLASS_FLOAT, true, TKC_F32},
    [TKC_BF16] = {"bf16", 2, CLASS_FLOAT, true, TKC_F32},     [TKC_F32] = {"f32", 4, CLASS_FLOAT, true, TKC_F32},
    [TKC_F64] = {"f64", 8, CLASS_FLOAT, true, TKC_F64},
};

/* One table of the element types of .npy and .safetensors files, and exact conversion through Number. */
#include "tools/data/encoding.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "runtime/private.h"

_Static_assert(LDBL_MANT_DIG >= 64, "Number must hold 64-bit integers exactly");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "data files are read and written as they lie in memory");

/* Any byte but 0 is true in a file, while the language wants exactly 1. */
static Number decode_bool(const void *element) { return *(const uint8_t *)element != 0; }
static Number decode_u16(const void *element) { return *(const uint16_t *)element; }
static Number decode_u64(const void *element) { return *(const uint64_t *)element; }
static Number decode_long_double(const void *element) { return *(const long double *)element; }

/* An exponent alone, as block scales are stored. */
static Number decode_e8m0(const void *element) {
    int bits = *(const uint8_t *)element;
    return bits == 0xff ? NAN : ldexp(1, bits - 127);
}

/* The fp8 types of AMD's GPUs have no infinity, and NaN in the place of negative zero. */
static Number decode_fnuz(int bits, int fraction_bits, int bias) {
    if (bits == 0x80) return NAN;
    int one = 1 << fraction_bits, exponent = (bits & 0x7f) / one, fraction = bits % one;
    double magnitude = ldexp(exponent ? one + fraction : 2 * fraction, exponent - bias - fraction_bits);
    return bits & 0x80 ? -magnitude : magnitude;
}

static Number decode_e4m3fnuz(const void *element) { return decode_fnuz(*(const uint8_t *)element, 3, 8); }
static Number decode_e5m2fnuz(const void *element) { return decode_fnuz(*(const uint8_t *)element, 2, 16); }

/* The language's own types come first, each at its own index. */
static const Encoding encodings[] = {
    [TKC_BOOL] = {"BOOL", "b1", 1, .decode = decode_bool},
    [TKC_I8] = {"I8", "i1", 1, .type = TKC_I8},
    [TKC_U8] = {"U8", "u1", 1, .type = TKC_U8},
    [TKC_I16] = {"I16", "i2", 2, .type = TKC_I16},
    [TKC_I32] = {"I32", "i4", 4, .type = TKC_I32},
    [TKC_U32] = {"U32", "u4", 4, .type = TKC_U32},
    [TKC_I64] = {"I64", "i8", 8, .type = TKC_I64},
    [TKC_F8E4M3] = {"F8_E4M3", NULL, 1, .type = TKC_F8E4M3},
    [TKC_F8E5M2] = {"F8_E5M2", NULL, 1, .type = TKC_F8E5M2},
    [TKC_F16] = {"F16", "f2", 2, .type = TKC_F16},
    [TKC_BF16] = {"BF16", NULL, 2, .type = TKC_BF16},
    [TKC_F32] = {"F32", "f4", 4, .type = TKC_F32},
    [TKC_F64] = {"F64", "f8", 8, .type = TKC_F64},
    {"U16", "u2", 2, .decode = decode_u16},
    {"U64", "u8", 8, .decode = decode_u64},
    {NULL, "f16", sizeof(long double), .decode = decode_long_double},
    {"F8_E8M0", NULL, 1, .decode = decode_e8m0},
    {"F8_E4M3FNUZ", NULL, 1, .decode = decode_e4m3fnuz},
    {"F8_E5M2FNUZ", NULL, 1, .decode = decode_e5m2fnuz},
};

const Encoding *encoding_of_safetensors(const char *name) {
    for (size_t i = 0; i < LENGTH_OF(encodings); i++)
        if (encodings[i].safetensors_name && strcmp(encodings[i].safetensors_name, name) == 0) return &encodings[i];
    return NULL;
}

const Encoding *encoding_of_npy(const char *code) {
    for (size_t i = 0; i < LENGTH_OF(encodings); i++)
        if (encodings[i].npy_code && strcmp(encodings[i].npy_code, code) == 0) return &encodings[i];
    return NULL;
}

const Encoding *encoding_of_type(tkc_type type) { return &encodings[type]; }

Number decode_number(const Encoding *encoding, const void *element) {
    if (encoding->decode) return encoding->decode(element);
    if (is_float_type(encoding->type)) {
        double value;
        tkc_convert(&value, TKC_F64, element, encoding->type, 1);
        return value;
    }
    int64_t value;
    tkc_convert(&value, TKC_I64, element, encoding->type, 1);
    return value;
}

/* Of the two doubles around the number, gives the odd one. Rounding that again to a narrower type gives what rounding
 * the number itself would. */
static double round_to_odd(Number number) {
    double nearest = (double)number;
    uint64_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    if (nearest == number || isnan(nearest) || bits % 2) return nearest;
    return nextafter(nearest, number > nearest ? INFINITY : -INFINITY);
}

static bool store_integer(void *element, tkc_type type, Number number) {
    if (!(number >= -0x1p63L && number < 0x1p63L)) return false;
    int64_t value = (int64_t)number, narrowed, widened;
    tkc_convert(&narrowed, type, &value, TKC_I64, 1);
    tkc_convert(&widened, TKC_I64, &narrowed, type, 1);
    if (widened != number) return false;
    memcpy(element, &narrowed, tkc_type_size(type));
    return true;
}

bool store_number(void *element, tkc_type type, Number number) {
    if (type != TKC_BOOL && !is_float_type(type)) return store_integer(element, type, number);
    double value = type == TKC_F64 ? (double)number : round_to_odd(number);
    tkc_convert(element, type, &value, TKC_F64, 1);
    return true;
}

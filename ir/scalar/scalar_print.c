/* Elements as text, spelled as Python spells them. The C library finds the digits, but its decimal point depends on
 * the locale, so none is ever kept from it or passed to it. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ir/scalar/scalar.h"

/* The number d.ddd times 10 to the `exponent`. */
typedef struct {
    char digits[DBL_DECIMAL_DIG + 1];
    int count, exponent;
} Decimal;

static Decimal round_to_digits(double value, int count) {
    char text[64];
    snprintf(text, sizeof text, "%.*e", count - 1, value);
    const char *mark = strrchr(text, 'e');
    Decimal decimal = {.digits = {text[0]}, .count = count, .exponent = (int)strtol(mark + 1, NULL, 10)};
    memcpy(decimal.digits + 1, mark - (count - 1), (size_t)(count - 1));
    return decimal;
}

static bool reads_back(const Decimal *decimal, Type type, double value) {
    char text[64];
    snprintf(text, sizeof text, "%se%d", decimal->digits, decimal->exponent - decimal->count + 1);
    return scalar_to_double(type, scalar_from_double(type, strtod(text, NULL))) == value;
}

static Decimal shortest_decimal(Type type, double value) {
    for (int count = 1;; count++) {
        Decimal decimal = round_to_digits(value, count);
        /* The fp8 value 448 also reads back from 450.0, but that is no shorter and it misleads. */
        bool blurs_whole_digits = count <= decimal.exponent && decimal.exponent < FLT_DIG;
        if (count == DBL_DECIMAL_DIG || (!blurs_whole_digits && reads_back(&decimal, type, value))) return decimal;
    }
}

static void print_decimal(Text *text, const Decimal *decimal) {
    static const char zeros[] = "000000000000000";
    const char *digits = decimal->digits;
    int whole = decimal->exponent + 1;
    if (whole < -3 || whole > 16)
        text_print(text, "%c%s%se%+03d", digits[0], decimal->count > 1 ? "." : "", digits + 1, decimal->exponent);
    else if (whole <= 0)
        text_print(text, "0.%.*s%s", -whole, zeros, digits);
    else if (whole >= decimal->count)
        text_print(text, "%s%.*s.0", digits, whole - decimal->count, zeros);
    else
        text_print(text, "%.*s.%s", whole, digits, digits + whole);
}

static void print_float(Text *text, Type type, double value) {
    if (signbit(value) && !isnan(value)) text_print(text, "-");
    if (isfinite(value)) {
        Decimal decimal = shortest_decimal(type, fabs(value));
        print_decimal(text, &decimal);
    } else {
        text_print(text, "%s", isnan(value) ? "nan" : "inf");
    }
}

void scalar_print(Text *text, Type type, Scalar value) {
    if (is_float(type))
        print_float(text, type, scalar_to_double(type, value));
    else if (is_integer(type))
        text_print(text, "%" PRId64, scalar_to_integer(type, value));
    else
        text_print(text, "%s", value ? "True" : "False");
}

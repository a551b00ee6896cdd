#include "ir/support/diagnostic.h"

#include <stdarg.h>
#include <stdio.h>

void diagnostic_set(Diagnostic *diagnostic, Status status, Span span, const char *format, ...) {
    diagnostic->status = status;
    diagnostic->span = span;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(diagnostic->message, sizeof diagnostic->message, format, arguments);
    va_end(arguments);
}

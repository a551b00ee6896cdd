#include "ir/reasons.h"

#define DEFINE_REASON(id, text) const char REASON_##id[] = text;
REASONS(DEFINE_REASON)

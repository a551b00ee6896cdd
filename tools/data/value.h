/* The VALUE of NAME=VALUE: a number, a literal, FILE.npy or FILE.safetensors:KEY. */
#ifndef TOOLS_DATA_VALUE_H
#define TOOLS_DATA_VALUE_H

#include "tools/report.h"

/* Gives the tensor the parameter's type and the value's shape. With `with_elements` it also gets the value's elements,
 * in memory that the caller frees even after an error; without, no more than a file's header is read. */
Outcome load_value(const tkc_parameter *parameter, const char *value, bool with_elements, tkc_tensor *tensor);

#endif

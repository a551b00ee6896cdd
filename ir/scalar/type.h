/* The element types. */
#ifndef IR_SCALAR_TYPE_H
#define IR_SCALAR_TYPE_H

#include <tkc/tkc.h>

typedef tkc_type Type;

enum { TYPE_COUNT = TKC_F64 + 1 };

/* Bits, so that an operation can name the classes that it accepts. */
typedef enum { CLASS_BOOL = 1, CLASS_INTEGER = 2, CLASS_FLOAT = 4 } TypeClass;

typedef struct {
    const char *name;
    int size;
    TypeClass class;
    bool is_signed;
    Type computed; /* What arithmetic on it is done in. It is the type itself unless the type is narrow. */
} TypeInfo;

extern const TypeInfo type_table[TYPE_COUNT];

static inline const char *type_name(Type type) { return type_table[type].name; }
static inline int type_size(Type type) { return type_table[type].size; }
static inline Type computed_type(Type type) { return type_table[type].computed; }
static inline bool is_narrow(Type type) { return computed_type(type) != type; }
static inline bool is_float(Type type) { return type_table[type].class == CLASS_FLOAT; }
static inline bool is_integer(Type type) { return type_table[type].class == CLASS_INTEGER; }

#endif

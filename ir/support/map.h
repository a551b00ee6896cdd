/* A hash table from byte strings to small numbers. Start one as (Map){.arena = arena}. */
#ifndef IR_SUPPORT_MAP_H
#define IR_SUPPORT_MAP_H

#include "ir/support/arena.h"

/* No node, value or entry: the one number that is never an index. */
enum { NONE = -1 };

typedef struct {
    Arena *arena;
    struct MapEntry **entries;
    size_t count, capacity;
} Map;

/* The place of the key's value, which is NONE for a new key and never moves. Keys are copied and compared as bytes,
 * so they must have no padding. */
int *map_slot(Map *map, const void *key, size_t bytes);

/* The key's value, or NONE. */
int map_find(const Map *map, const void *key, size_t bytes);

#endif

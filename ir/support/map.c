#include "ir/support/map.h"

#include <string.h>

typedef struct MapEntry {
    uint64_t hash;
    size_t bytes;
    int value;
    char key[];
} MapEntry;

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

static uint64_t hash_bytes(const char *key, size_t bytes) {
    uint64_t hash = bytes;
    uint64_t word;
    for (; bytes >= sizeof word; key += sizeof word, bytes -= sizeof word) {
        memcpy(&word, key, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; bytes > 0; bytes--) word = word << 8 | (unsigned char)*key++;
    return mix(hash, word);
}

/* The key's entry, or the empty place where it would go. */
static MapEntry **probe(const Map *map, uint64_t hash, const void *key, size_t bytes) {
    for (size_t place = hash;; place++) {
        MapEntry **entry = &map->entries[place & (map->capacity - 1)];
        if (!*entry) return entry;
        if ((*entry)->hash == hash && (*entry)->bytes == bytes && memcmp((*entry)->key, key, bytes) == 0) return entry;
    }
}

static void grow(Map *map) {
    Map larger = *map;
    larger.capacity = map->capacity ? 4 * map->capacity : 32;
    larger.entries = NEW(map->arena, MapEntry *, larger.capacity);
    for (size_t place = 0; place < map->capacity; place++) {
        MapEntry *entry = map->entries[place];
        if (entry) *probe(&larger, entry->hash, entry->key, entry->bytes) = entry;
    }
    *map = larger;
}

int *map_slot(Map *map, const void *key, size_t bytes) {
    if (2 * map->count >= map->capacity) grow(map);
    uint64_t hash = hash_bytes(key, bytes);
    MapEntry **place = probe(map, hash, key, bytes);
    if (!*place) {
        MapEntry *entry = arena_allocate(map->arena, 1, sizeof *entry + bytes);
        *entry = (MapEntry){.hash = hash, .bytes = bytes, .value = NONE};
        memcpy(entry->key, key, bytes);
        *place = entry;
        map->count++;
    }
    return &(*place)->value;
}

int map_find(const Map *map, const void *key, size_t bytes) {
    if (!map->count) return NONE;
    const MapEntry *entry = *probe(map, hash_bytes(key, bytes), key, bytes);
    return entry ? entry->value : NONE;
}

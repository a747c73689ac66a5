/* A hash table from integers to non-null pointers. */
#pragma once

#include "base/base.h"

struct map_entry {
    uint64_t key;
    void *value;
};

/* All zeroes is an empty map. */
struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

/* Null if the key is absent. */
void *map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, void *value);
void map_remove(struct map *map, uint64_t key);
void map_clear(struct map *map);

static inline uint64_t map_pair(uint32_t first, uint32_t second)
{
    return (uint64_t)first << 32 | second;
}

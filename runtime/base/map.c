/* Open addressing with linear probing, at most half full. */
#include "base/map.h"

#include "base/memory.h"

static size_t home(const struct map *map, uint64_t key)
{
    return (hash_mix(key) >> 32) & (map->capacity - 1);
}

static struct map_entry *find(const struct map *map, uint64_t key)
{
    size_t at = home(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 4;
    map->entries = NEW_ARRAY(struct map_entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *find(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? find(map, key)->value : nullptr;
}

void map_put(struct map *map, uint64_t key, void *value)
{
    if (2 * (map->count + 1) > map->capacity)
        grow(map);
    struct map_entry *entry = find(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_get(map, key))
        return;
    size_t mask = map->capacity - 1;
    size_t hole = find(map, key) - map->entries;
    /* Entries that probed past the hole move back into it. */
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        if (((at - home(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = nullptr;
    map->count--;
}

void map_clear(struct map *map)
{
    free(map->entries);
    *map = (struct map){};
}

/* A hash table in which names that differ only in letter case share a chain. */
#include "platform/zone.h"

#include <string.h>

struct named {
    struct named *next;
    const char *name;
    void *value;
};

uint64_t name_hash(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++)
        hash = name_hash_step(hash, *name);
    return hash;
}

bool names_add(struct names *names, const char *name, void *value)
{
    uint64_t hash = name_hash(name);
    struct named entry = {map_get(&names->by_hash, hash), name, value};
    if (entry.next && names_find(names, name, false))
        return false;
    map_put(&names->by_hash, hash, memory_duplicate(&entry, sizeof entry));
    return true;
}

void *names_find(const struct names *names, const char *name, bool any_case)
{
    void *found = nullptr;
    for (const struct named *entry = map_get(&names->by_hash, name_hash(name)); entry; entry = entry->next) {
        if ((any_case ? strcasecmp : strcmp)(entry->name, name) != 0)
            continue;
        if (found)
            return nullptr; /* only letter case tells the two apart */
        found = entry->value;
    }
    return found;
}

void names_clear(struct names *names)
{
    for (size_t i = 0; i < names->by_hash.capacity; i++) {
        for (struct named *entry = names->by_hash.entries[i].value, *next; entry; entry = next) {
            next = entry->next;
            free(entry);
        }
    }
    map_clear(&names->by_hash);
}

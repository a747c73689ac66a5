/* A search tree in which names that differ only in letter case are neighbours. */
#include "platform/zone.h"

#include <search.h>
#include <string.h>

struct named {
    const char *name;
    void *value;
    bool has_twin; /* another name differs from it only in case */
};

static int compare_any_case(const void *a, const void *b)
{
    return strcasecmp(((const struct named *)a)->name, ((const struct named *)b)->name);
}

static int compare_exactly(const void *a, const void *b)
{
    int order = compare_any_case(a, b);
    return order ? order : strcmp(((const struct named *)a)->name, ((const struct named *)b)->name);
}

static struct named *find(const struct names *names, const char *name, bool any_case)
{
    struct named key = {.name = name};
    struct named **found = (struct named **)tfind(&key, &names->tree, any_case ? compare_any_case : compare_exactly);
    return found ? *found : NULL;
}

bool names_add(struct names *names, const char *name, void *value)
{
    struct named *twin = find(names, name, true);
    if (twin && find(names, name, false))
        return false;
    if (twin)
        twin->has_twin = true;
    struct named *entry = NEW(struct named);
    *entry = (struct named){name, value, twin != NULL};
    if (!tsearch(entry, &names->tree, compare_exactly))
        fatal(STATUS_FAILURE, "out of memory while reading the platform");
    return true;
}

void *names_find(const struct names *names, const char *name, bool any_case)
{
    struct named *entry = find(names, name, any_case);
    return entry && !(any_case && entry->has_twin) ? entry->value : NULL;
}

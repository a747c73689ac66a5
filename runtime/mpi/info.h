/* Info objects: pairs of strings, in the order in which the keys were first set. Null is an empty one. */
#pragma once

#include "base/memory.h"

struct info_pair {
    char *key, *value;
};

struct info {
    VECTOR(struct info_pair) pairs;
};

/* Null if the key is absent. */
const char *info_get(const struct info *info, const char *key);
void info_set(struct info *info, const char *key, const char *value);
bool info_delete(struct info *info, const char *key);
/* Sets every pair of `more`, in a new object if `info` is null. Returns the object. */
struct info *info_merge(struct info *info, const struct info *more);
void info_destroy(struct info *info);

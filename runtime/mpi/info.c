#include "mpi/info.h"

#include "base/text.h"

#include <string.h>

static struct info_pair *find(const struct info *info, const char *key)
{
    for (size_t i = 0; info && i < info->pairs.count; i++)
        if (text_equal(info->pairs.items[i].key, key))
            return &info->pairs.items[i];
    return nullptr;
}

const char *info_get(const struct info *info, const char *key)
{
    const struct info_pair *pair = find(info, key);
    return pair ? pair->value : nullptr;
}

void info_set(struct info *info, const char *key, const char *value)
{
    struct info_pair *pair = find(info, key);
    if (pair) {
        free(pair->value);
        pair->value = text_copy(value);
    } else {
        VECTOR_PUSH(&info->pairs, (struct info_pair){text_copy(key), text_copy(value)});
    }
}

bool info_delete(struct info *info, const char *key)
{
    struct info_pair *pair = find(info, key);
    if (!pair)
        return false;
    free(pair->key);
    free(pair->value);
    memmove(pair, pair + 1, (info->pairs.items + --info->pairs.count - pair) * sizeof *pair);
    return true;
}

struct info *info_merge(struct info *info, const struct info *more)
{
    if (!info)
        info = NEW(struct info);
    for (size_t i = 0; more && i < more->pairs.count; i++)
        info_set(info, more->pairs.items[i].key, more->pairs.items[i].value);
    return info;
}

void info_destroy(struct info *info)
{
    if (!info)
        return;
    VECTOR_EACH (pair, &info->pairs) {
        free(pair->key);
        free(pair->value);
    }
    free(info->pairs.items);
    free(info);
}

/* Finds the cluster that has a host of a given name, without a look at every cluster and without listing the names. */
#include "base/text.h"
#include "platform/cluster.h"

#include <inttypes.h>
#include <search.h>

/* Clusters with the same prefix and suffix. */
struct family {
    struct family *next; /* with the same key */
    const char *prefix, *suffix;
    void *ranges; /* a search tree */
};

struct range {
    int64_t first, last;
    struct cluster *cluster;
};

/* Ranges that overlap are equal. */
static int compare_ranges(const void *a, const void *b)
{
    const struct range *x = a, *y = b;
    return x->last < y->first ? -1 : x->first > y->last;
}

static uint64_t family_key(uint64_t prefix_hash, const char *suffix)
{
    return hash_mix(prefix_hash) + name_hash(suffix);
}

static struct family *family_of(struct cluster_index *index, const struct cluster *cluster)
{
    uint64_t prefix_hash = name_hash(cluster->prefix), key = family_key(prefix_hash, cluster->suffix);
    struct family added = {map_get(&index->families, key), cluster->prefix, cluster->suffix, nullptr};
    for (struct family *family = added.next; family; family = family->next)
        if (text_equal(family->prefix, cluster->prefix) && text_equal(family->suffix, cluster->suffix))
            return family;
    struct family *family = memory_duplicate(&added, sizeof added);
    map_put(&index->families, key, family);
    map_put(&index->prefixes, prefix_hash, family);
    return family;
}

void cluster_index_add(struct cluster_index *index, struct cluster *cluster)
{
    struct family *family = family_of(index, cluster);
    VECTOR_EACH (radical, &cluster->radicals) {
        int64_t used = LESSER(radical->last - radical->first + 1, cluster->host_count - radical->index);
        if (used <= 0)
            break;
        struct range *range = NEW(struct range);
        *range = (struct range){radical->first, radical->first + (used - 1), cluster};
        struct range **found = (struct range **)tsearch(range, &family->ranges, compare_ranges);
        if (!found)
            memory_fail("out of memory while reading the platform");
        if (*found != range)
            fatal_at(cluster->place, "the name '%s%" PRId64 "%s' is declared twice", cluster->prefix,
                     GREATER(range->first, (*found)->first), cluster->suffix);
    }
}

/* Tries each number that starts at `digits`, since a suffix may start with a digit too. */
static struct host *find_after_prefix(const struct cluster_index *index, const char *name, uint64_t prefix_hash,
                                      const char *digits, bool any_case)
{
    struct range wanted = {};
    for (int i = 0; i < MOST_RADICAL_DIGITS && digits[i] >= '0' && digits[i] <= '9'; i++) {
        wanted.first = wanted.last = 10 * wanted.first + (digits[i] - '0');
        const struct family *family = map_get(&index->families, family_key(prefix_hash, digits + i + 1));
        for (; family; family = family->next) {
            struct range **found = (struct range **)tfind(&wanted, &family->ranges, compare_ranges);
            int64_t position = found ? cluster_index_of((*found)->cluster, name, any_case) : -1;
            if (position >= 0)
                return cluster_host((*found)->cluster, position);
        }
    }
    return nullptr;
}

struct host *cluster_index_find(const struct cluster_index *index, const char *name, bool any_case)
{
    struct host *host = nullptr;
    uint64_t hash = 0;
    for (const char *at = name; index->prefixes.count && *at && !host; hash = name_hash_step(hash, *at++))
        if (*at >= '0' && *at <= '9' && map_get(&index->prefixes, hash))
            host = find_after_prefix(index, name, hash, at, any_case);
    return host;
}

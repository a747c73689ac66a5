#include "mpi/group.h"

#include <mpi.h>
#include <string.h>

static struct map irregular_groups; /* by hash */

struct group *group_range(int first, int stride, int size)
{
    struct group *group = NEW(struct group);
    *group = (struct group){size, 1, size ? first : 0, size > 1 ? stride : 1, .ids = nullptr};
    group->hash = hash_mix(hash_mix(map_pair(group->first, group->stride)) + size);
    return group;
}

struct group *group_create(const int *ids, int size)
{
    int stride = size > 1 ? ids[1] - ids[0] : 1;
    bool is_regular = true;
    uint64_t hash = size;
    for (int i = 0; i < size; i++) {
        is_regular &= i == 0 || ids[i] - ids[i - 1] == stride;
        hash = hash_mix(hash + ids[i]);
    }
    if (is_regular)
        return group_range(size ? ids[0] : 0, stride, size);
    struct group *group = map_get(&irregular_groups, hash);
    if (group && group->size == size && memcmp(group->ids, ids, size * sizeof *ids) == 0)
        return group_retain(group);
    group = NEW(struct group);
    *group = (struct group){size, 1, .ids = memory_duplicate(ids, size * sizeof *ids), .hash = hash};
    map_put(&irregular_groups, hash, group);
    return group;
}

struct group *group_retain(struct group *group)
{
    group->references++;
    return group;
}

void group_release(struct group *group)
{
    if (!group || --group->references > 0)
        return;
    if (map_get(&irregular_groups, group->hash) == group)
        map_remove(&irregular_groups, group->hash);
    map_clear(&group->positions);
    free(group->ids);
    free(group);
}

int group_position(struct group *group, int id)
{
    if (!group->ids) {
        int position = (id - group->first) / group->stride;
        return position >= 0 && position < group->size && group_id(group, position) == id ? position : MPI_UNDEFINED;
    }
    for (int i = (int)group->positions.count; i < group->size; i++)
        map_put(&group->positions, group->ids[i], &group->ids[i]);
    const int *found = map_get(&group->positions, id);
    return found ? (int)(found - group->ids) : MPI_UNDEFINED;
}

static bool are_identical(const struct group *a, const struct group *b)
{
    if (a == b || !a || !b || a->size != b->size || a->hash != b->hash)
        return a == b;
    return a->ids ? b->ids && memcmp(a->ids, b->ids, a->size * sizeof(int)) == 0
                  : !b->ids && a->first == b->first && a->stride == b->stride;
}

static struct memory {
    struct derivation derivation;
    struct group *result;
} memories[16];

struct group *group_recall(struct derivation wanted)
{
    for (const struct memory *memory = memories; memory < memories + COUNT_OF(memories) && memory->result; memory++) {
        const struct derivation *known = &memory->derivation;
        if (known->operation == wanted.operation && known->count == wanted.count &&
            are_identical(known->source, wanted.source) && are_identical(known->other, wanted.other) &&
            (!wanted.count || memcmp(known->numbers, wanted.numbers, wanted.count * sizeof(int)) == 0))
            return group_retain(memory->result);
    }
    return nullptr;
}

struct group *group_remember(struct derivation derivation, struct group *result)
{
    static unsigned next;
    struct memory *memory = &memories[next++ % COUNT_OF(memories)], old = *memory;
    derivation.numbers = memory_duplicate(derivation.numbers, derivation.count * sizeof(int));
    *memory = (struct memory){derivation, group_retain(result)};
    group_retain(derivation.source);
    if (derivation.other)
        group_retain(derivation.other);
    group_release(old.derivation.source);
    group_release(old.derivation.other);
    group_release(old.result);
    free((void *)old.derivation.numbers);
    return result;
}

bool group_includes(struct group *whole, struct group *part)
{
    enum { INCLUSION = -1 }; /* apart from the callers' operations */
    struct derivation question = {INCLUSION, whole, .other = part};
    struct group *known = whole == part ? group_retain(part) : group_recall(question);
    /* Between the ends of a range with a stride of 1 nothing is missing. */
    int step = !whole->ids && !part->ids && whole->stride == 1 ? GREATER(part->size - 1, 1) : 1;
    for (int i = 0; !known && i < part->size; i += step)
        if (group_position(whole, group_id(part, i)) == MPI_UNDEFINED)
            return false;
    if (known)
        group_release(known);
    else
        group_remember(question, part);
    return true;
}

int group_compare(struct group *a, struct group *b)
{
    if (a->size != b->size)
        return MPI_UNEQUAL;
    return are_identical(a, b) ? MPI_IDENT : group_includes(a, b) ? MPI_SIMILAR : MPI_UNEQUAL;
}

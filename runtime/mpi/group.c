#include "mpi/group.h"

#include <mpi.h>
#include <string.h>

static struct map irregular_groups; /* by hash */

struct group *group_range(int first, int stride, int size)
{
    struct group *group = NEW(struct group);
    *group = (struct group){size, 1, size ? first : 0, size > 1 ? stride : 1, .ids = NULL};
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

bool group_includes(struct group *whole, struct group *part)
{
    /* Between the ends of a range with a stride of 1 nothing is missing. */
    int step = !whole->ids && !part->ids && whole->stride == 1 ? GREATER(part->size - 1, 1) : 1;
    for (int i = 0; whole != part && i < part->size; i += step)
        if (group_position(whole, group_id(part, i)) == MPI_UNDEFINED)
            return false;
    return true;
}

int group_compare(struct group *a, struct group *b)
{
    if (a->size != b->size)
        return MPI_UNEQUAL;
    if (a->ids ? a == b || (b->ids && memcmp(a->ids, b->ids, a->size * sizeof(int)) == 0)
               : !b->ids && a->first == b->first && a->stride == b->stride)
        return MPI_IDENT;
    return group_includes(a, b) ? MPI_SIMILAR : MPI_UNEQUAL;
}

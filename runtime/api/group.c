/* Groups. */
#include "api/api.h"

typedef VECTOR(int) integers;

/* The operations of derivations, after those on two sets. The second of each pair is the inclusion. */
enum { PICK = SET_DIFFERENCE + 1, PICK_RANGES = PICK + 2 };

static struct group *group_of_ids(integers *ids)
{
    struct group *group = group_create(ids->items, (int)ids->count);
    free(ids->items);
    return group;
}

int api_group_size(struct call *call, MPI_Group group, int *size)
{
    struct group_handle held;
    return arg_group(call, group, &held) ? RETURN_INT(call, size, held.group->size) : call->error;
}

int api_group_rank(struct call *call, MPI_Group group, int *rank)
{
    struct group_handle held;
    return arg_group(call, group, &held) ? RETURN_INT(call, rank, group_position(held.group, running_rank->id))
                                         : call->error;
}

int api_group_translate_ranks(struct call *call, MPI_Group group1, int n, const int *ranks1, MPI_Group group2,
                              int *ranks2)
{
    struct group_handle from, to;
    if (!arg_group(call, group1, &from) || !arg_group(call, group2, &to) || !arg_size(call, n, "n") ||
        !ARG_ARRAY(call, ranks1, n) || !ARG_ARRAY(call, ranks2, n))
        return call->error;
    for (int i = 0; i < n; i++) {
        if (ranks1[i] != MPI_PROC_NULL && !arg_rank(call, ranks1[i], from.group->size))
            return call->error;
        ranks2[i] =
            ranks1[i] == MPI_PROC_NULL ? MPI_PROC_NULL : group_position(to.group, group_id(from.group, ranks1[i]));
    }
    return MPI_SUCCESS;
}

int api_group_compare(struct call *call, MPI_Group group1, MPI_Group group2, int *result)
{
    struct group_handle a, b;
    return arg_group(call, group1, &a) && arg_group(call, group2, &b)
               ? RETURN_INT(call, result, group_compare(a.group, b.group))
               : call->error;
}

/* Adds the members of `group` that are, or are not, in `other`. */
static void add_members(integers *ids, const struct group *group, struct group *other, bool are_in_other)
{
    for (int i = 0; i < group->size; i++)
        if ((group_position(other, group_id(group, i)) != MPI_UNDEFINED) == are_in_other)
            VECTOR_PUSH(ids, group_id(group, i));
}

int api_group_combine(struct call *call, int operation, MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    struct group_handle a, b;
    if (!arg_group(call, group1, &a) || !arg_group(call, group2, &b) || !ARG_POINTER(call, newgroup))
        return call->error;
    struct derivation derivation = {operation, a.group, .other = b.group};
    struct group *result = group_recall(derivation);
    if (!result) {
        integers ids = {};
        add_members(&ids, a.group, operation == SET_UNION ? a.group : b.group, operation != SET_DIFFERENCE);
        if (operation == SET_UNION)
            add_members(&ids, b.group, a.group, false);
        result = group_remember(derivation, group_of_ids(&ids));
    }
    return group_publish(result, a.session ? a.session : b.session, newgroup);
}

/* Returns null if the call has failed. */
static struct group *pick(struct call *call, struct derivation derivation, bool is_inclusion, int n, const int *ranks)
{
    /* A map, so that picking a few neighbours from a large group takes little time. */
    const struct group *group = derivation.source;
    struct map picked = {};
    for (int i = 0; i < n && !call->error; i++)
        if (arg_rank(call, ranks[i], group->size) &&
            CHECK(call, !map_get(&picked, ranks[i]), MPI_ERR_RANK, "rank %d is listed twice", ranks[i]))
            map_put(&picked, ranks[i], &picked);
    integers ids = {};
    for (int i = 0; !call->error && i < (is_inclusion ? n : group->size); i++)
        if (is_inclusion || !map_get(&picked, i))
            VECTOR_PUSH(&ids, group_id(group, is_inclusion ? ranks[i] : i));
    map_clear(&picked);
    return call->error ? nullptr : group_remember(derivation, group_of_ids(&ids));
}

int api_group_pick(struct call *call, int is_inclusion, MPI_Group group, int n, const int *ranks, MPI_Group *newgroup)
{
    struct group_handle held;
    if (!arg_group(call, group, &held) || !arg_size(call, n, "n") || !ARG_ARRAY(call, ranks, n) ||
        !ARG_POINTER(call, newgroup))
        return call->error;
    struct derivation derivation = {PICK + is_inclusion, held.group, nullptr, ranks, n};
    struct group *result = group_recall(derivation);
    result = result ? result : pick(call, derivation, is_inclusion, n, ranks);
    return result ? group_publish(result, held.session, newgroup) : call->error;
}

static bool arg_range(struct call *call, const int range[3], int size, int *count)
{
    int64_t first = range[0], last = range[1], stride = range[2];
    if (!CHECK(call, stride != 0 && (last - first) * stride >= 0, MPI_ERR_ARG,
               "a stride of %d does not lead from %d to %d", range[2], range[0], range[1]))
        return false;
    int64_t steps = (last - first) / stride;
    *count = (int)LESSER(steps + 1, size);
    return arg_rank(call, range[0], size) && arg_rank(call, (int)(first + steps * stride), size);
}

int api_group_pick_ranges(struct call *call, int is_inclusion, MPI_Group group, int n, int ranges[][3],
                          MPI_Group *newgroup)
{
    struct group_handle held;
    int count;
    if (!arg_group(call, group, &held) || !arg_size(call, n, "n") || !ARG_ARRAY(call, ranges, n) ||
        !ARG_POINTER(call, newgroup))
        return call->error;
    if (is_inclusion && n == 1 && !held.group->ids) {
        if (!arg_range(call, ranges[0], held.group->size, &count))
            return call->error;
        return group_publish(
            group_range(group_id(held.group, ranges[0][0]), count > 1 ? held.group->stride * ranges[0][2] : 1, count),
            held.session, newgroup);
    }
    struct derivation derivation = {PICK_RANGES + is_inclusion, held.group, nullptr, (const int *)ranges,
                                    3 * (size_t)n};
    struct group *result = group_recall(derivation);
    integers ranks = {};
    for (int i = 0; !result && i < n && arg_range(call, ranges[i], held.group->size, &count); i++)
        for (int step = 0; step < count; step++)
            VECTOR_PUSH(&ranks, ranges[i][0] + step * ranges[i][2]);
    result = result ? result : pick(call, derivation, is_inclusion, (int)ranks.count, ranks.items);
    free(ranks.items);
    return result ? group_publish(result, held.session, newgroup) : call->error;
}

int api_group_free(struct call *call, MPI_Group *group)
{
    struct group_handle held;
    if (!ARG_POINTER(call, group) || !arg_group(call, *group, &held))
        return call->error;
    if (*group != MPI_GROUP_EMPTY) {
        group_release(held.group);
        free(handle_object(*group, HANDLE_GROUP));
        handle_destroy(*group);
    }
    *group = MPI_GROUP_NULL;
    return MPI_SUCCESS;
}

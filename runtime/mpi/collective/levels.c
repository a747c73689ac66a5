/* Which ranks of a group share a host. It is worked out once for all ranks, with no message. */
#include "mpi/collective/algorithms.h"

struct locality {
    int host_count;
    bool is_uniform;
    int *host_of, *position; /* by rank; the second is within its host */
    int *by_host;            /* the ranks, host after host */
    int *starts, *leaders;   /* by host */
    int arrays[];
};

static struct locality *locality_create(const struct group *group)
{
    size_t size = group->size;
    struct locality *locality = memory_zeroed(1, sizeof *locality + (5 * size + 1) * sizeof(int));
    int *arrays = locality->arrays;
    *locality =
        (struct locality){0, true, arrays, arrays + size, arrays + 2 * size, arrays + 4 * size, arrays + 3 * size};
    struct map hosts = {};
    for (int rank = 0; rank < group->size; rank++) {
        uint32_t id = group_rank_at(group, rank)->host->point.id;
        int *leader = map_get(&hosts, id);
        if (!leader) {
            leader = &locality->leaders[locality->host_count++];
            *leader = rank;
            map_put(&hosts, id, leader);
        }
        locality->host_of[rank] = (int)(leader - locality->leaders);
        locality->position[rank] = locality->starts[locality->host_of[rank] + 1]++;
    }
    map_clear(&hosts);
    for (int host = 0, each = locality->starts[1]; host < locality->host_count; host++) {
        locality->is_uniform &= locality->starts[host + 1] == each;
        locality->starts[host + 1] += locality->starts[host];
    }
    for (int rank = 0; rank < group->size; rank++)
        locality->by_host[locality->starts[locality->host_of[rank]] + locality->position[rank]] = rank;
    return locality;
}

static const struct locality *locality_of(const struct schedule *plan)
{
    struct locality **cached = &plan->context->localities[plan->first > 0];
    if (!*cached)
        *cached = locality_create(plan->comm->local.group);
    return *cached;
}

bool ranks_share_hosts(const struct schedule *plan)
{
    return locality_of(plan)->host_count < plan->size;
}

struct levels levels_of(struct schedule *plan)
{
    const struct locality *locality = locality_of(plan);
    int host = locality->host_of[plan->rank], start = locality->starts[host];
    struct levels levels = {.is_leader = locality->position[plan->rank] == 0,
                            .is_uniform = locality->is_uniform,
                            .host_of = locality->host_of};
    levels.host = schedule_team(plan, locality->by_host + start, locality->starts[host + 1] - start,
                                locality->position[plan->rank]);
    levels.leaders = schedule_team(plan, locality->leaders, locality->host_count, host);
    return levels;
}

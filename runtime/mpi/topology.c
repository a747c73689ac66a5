#include "mpi/topology.h"

#include <string.h>

struct topology *topology_create(int kind, int first_count, const int *first, int second_count, const int *second)
{
    size_t each = (kind == MPI_DIST_GRAPH ? 2 : 1) * sizeof(int);
    struct topology *topology = NEW(struct topology);
    *topology = (struct topology){kind,
                                  1,
                                  false,
                                  first_count,
                                  second_count,
                                  memory_duplicate(first, first_count * each),
                                  memory_duplicate(second, second_count * each)};
    return topology;
}

struct topology *topology_retain(struct topology *topology)
{
    if (topology)
        topology->references++;
    return topology;
}

void topology_release(struct topology *topology)
{
    if (topology && --topology->references == 0) {
        free(topology->first);
        free(topology->second);
        free(topology);
    }
}

int cartesian_shift(const struct topology *grid, int rank, int dimension, int64_t steps)
{
    int stride = 1, size = grid->first[dimension];
    for (int later = dimension + 1; later < grid->first_count; later++)
        stride *= grid->first[later];
    int at = rank / stride % size;
    int64_t target = at + steps;
    if (!grid->second[dimension] && (target < 0 || target >= size))
        return MPI_PROC_NULL;
    return rank + ((int)((target % size + size) % size) - at) * stride;
}

void cartesian_coordinates(const struct topology *grid, int rank, int count, int *coordinates)
{
    for (int dimension = grid->first_count; dimension-- > 0; rank /= grid->first[dimension])
        if (dimension < count)
            coordinates[dimension] = rank % grid->first[dimension];
}

static int first_edge(const struct topology *graph, int rank)
{
    return rank ? graph->first[rank - 1] : 0;
}

int topology_degree(const struct topology *topology, int rank, enum edge_direction direction)
{
    if (topology->kind == MPI_CART)
        return 2 * topology->first_count;
    if (topology->kind == MPI_GRAPH)
        return topology->first[rank] - first_edge(topology, rank);
    return direction == EDGES_IN ? topology->first_count : topology->second_count;
}

int topology_neighbour(const struct topology *topology, int rank, enum edge_direction direction, int index)
{
    if (topology->kind == MPI_CART)
        return cartesian_shift(topology, rank, index / 2, index % 2 ? 1 : -1);
    if (topology->kind == MPI_GRAPH)
        return topology->second[first_edge(topology, rank) + index];
    return (direction == EDGES_IN ? topology->first : topology->second)[index];
}

/* An int has at most 30 factors above 1, so further dimensions can only be 1. */
enum { MOST_FACTORS = 32 };

struct factoring {
    VECTOR(int) divisors; /* in increasing order */
    int count, trial[MOST_FACTORS], best[MOST_FACTORS];
};

static bool can_reach(int factor, int count, int product)
{
    int64_t power = 1;
    while (count-- > 0 && power < product)
        power *= factor;
    return power >= product;
}

/* The largest and smallest factors are closer; or as close, and the small factors are larger. */
static bool trial_is_better(const struct factoring *factoring)
{
    const int *trial = factoring->trial, *best = factoring->best;
    int at = factoring->count - 1, gain = (best[0] - best[at]) - (trial[0] - trial[at]);
    while (at > 0 && trial[at] == best[at])
        at--;
    return gain > 0 || (gain == 0 && trial[at] > best[at]);
}

/* Tries the non-increasing factorings. */
static void search(struct factoring *factoring, int position, int remaining)
{
    int last = factoring->count - 1;
    if (position > last) {
        if (trial_is_better(factoring))
            memcpy(factoring->best, factoring->trial, sizeof factoring->best);
        return;
    }
    VECTOR_EACH (divisor, &factoring->divisors) {
        if (*divisor > (position ? factoring->trial[position - 1] : remaining))
            break;
        factoring->trial[position] = *divisor;
        /* The smallest factor must reach this for the spread to be as good. */
        int floor = factoring->trial[0] - (factoring->best[0] - factoring->best[last]);
        if (remaining % *divisor == 0 && can_reach(*divisor, factoring->count - position, remaining) &&
            (floor < 1 || !can_reach(floor, last - position, remaining / *divisor + 1)))
            search(factoring, position + 1, remaining / *divisor);
    }
}

void balance_dimensions(int nodes, int count, int *sizes)
{
    struct factoring factoring = {.best = {INT32_MAX}};
    for (int i = 0; i < count; i++)
        factoring.count += sizes[i] == 0 && factoring.count < MOST_FACTORS;
    if (factoring.count == 1)
        factoring.best[0] = nodes;
    for (int divisor = 1; divisor <= nodes / divisor; divisor++)
        if (nodes % divisor == 0)
            VECTOR_PUSH(&factoring.divisors, divisor);
    for (size_t i = factoring.divisors.count; i-- > 0;) {
        int partner = nodes / factoring.divisors.items[i];
        if (partner != factoring.divisors.items[i])
            VECTOR_PUSH(&factoring.divisors, partner);
    }
    if (factoring.count > 1)
        search(&factoring, 0, nodes);
    free(factoring.divisors.items);
    for (int i = 0, next = 0; i < count; i++)
        if (sizes[i] == 0)
            sizes[i] = next < factoring.count ? factoring.best[next++] : 1;
}

/* Virtual topologies. */
#pragma once

#include "mpi/comm.h"

struct topology {
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */
    int references;
    bool is_weighted;
    /*
     * Cartesian:          the size of each dimension        whether each is periodic
     * graph:              where each node's edges end       the edges
     * distributed graph:  the sources, then their weights   the destinations, then their weights
     */
    int first_count, second_count;
    int *first, *second;
};

/* Copies the arrays. A distributed graph's are twice as long as its counts. */
struct topology *topology_create(int kind, int first_count, const int *first, int second_count, const int *second);
struct topology *topology_retain(struct topology *topology);
void topology_release(struct topology *topology);

/* Null if it has none. */
static inline struct topology *comm_topology(const struct comm *comm)
{
    return comm->distributed_graph ? comm->distributed_graph : comm->context->topology;
}

/* The rank `steps` along a dimension of a grid, or MPI_PROC_NULL past its edge. */
int cartesian_shift(const struct topology *grid, int rank, int dimension, int64_t steps);
void cartesian_coordinates(const struct topology *grid, int rank, int count, int *coordinates);

enum edge_direction { EDGES_IN, EDGES_OUT };

/* The neighbours of `rank`, in the order of the neighbourhood collectives. */
int topology_degree(const struct topology *topology, int rank, enum edge_direction direction);
int topology_neighbour(const struct topology *topology, int rank, enum edge_direction direction, int index);

/* Fills the zeroes of `sizes` with factors of `nodes` that are as equal as can be, largest first. */
void balance_dimensions(int nodes, int count, int *sizes);

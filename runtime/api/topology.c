/* Cartesian, graph and distributed-graph topologies. Ranks are never reordered. */
#include "mpi/topology.h"

#include "api/api.h"
#include "mpi/comm_build.h"
#include "mpi/meeting.h"

static bool arg_topology(struct call *call, MPI_Comm handle, int kind, struct comm **comm,
                         const struct topology **topology)
{
    if (!arg_comm(call, handle, comm))
        return false;
    *topology = comm_topology(*comm);
    return CHECK(call, *topology && (*topology)->kind == kind, MPI_ERR_TOPOLOGY, "the communicator has no %s topology",
                 kind == MPI_CART    ? "Cartesian"
                 : kind == MPI_GRAPH ? "graph"
                                     : "distributed graph");
}

/* Copies as many as there is room for. */
static bool return_ints(struct call *call, int *array, int room, const int *values, int count)
{
    if (!arg_size(call, room, "the length of an array") || !ARG_ARRAY(call, array, LESSER(room, count)))
        return false;
    for (int i = 0; i < LESSER(room, count); i++)
        array[i] = values[i];
    return true;
}

int api_topo_test(struct call *call, MPI_Comm handle, int *status)
{
    struct comm *comm;
    return arg_comm(call, handle, &comm)
               ? RETURN_INT(call, status, comm_topology(comm) ? comm_topology(comm)->kind : MPI_UNDEFINED)
               : call->error;
}

int api_dims_create(struct call *call, int nnodes, int ndims, int *dims)
{
    if (!CHECK(call, nnodes > 0 && ndims >= 0, MPI_ERR_DIMS, "%d nodes cannot have %d dimensions", nnodes, ndims) ||
        !ARG_ARRAY(call, dims, ndims))
        return call->error;
    int remaining = nnodes;
    bool has_free = false;
    for (int i = 0; i < ndims; i++) {
        if (!CHECK(call, dims[i] == 0 || (dims[i] > 0 && remaining % dims[i] == 0), MPI_ERR_DIMS,
                   "the sizes given do not divide %d", nnodes))
            return call->error;
        remaining /= GREATER(dims[i], 1);
        has_free |= dims[i] == 0;
    }
    if (!CHECK(call, has_free || remaining == 1, MPI_ERR_DIMS, "the sizes given do not multiply to %d", nnodes))
        return call->error;
    balance_dimensions(remaining, ndims, dims);
    return MPI_SUCCESS;
}

static int create_shared(struct comm *parent, int size, struct topology wanted, MPI_Comm *newcomm)
{
    struct comm *comm = comm_take_members(parent, 0, size);
    if (comm && !comm->context->topology)
        comm->context->topology =
            topology_create(wanted.kind, wanted.first_count, wanted.first, wanted.second_count, wanted.second);
    *newcomm = comm_publish(comm_agree(comm));
    return MPI_SUCCESS;
}

static bool arg_grid(struct call *call, const struct comm *comm, int ndims, const int *dims, const int *periods,
                     int *size)
{
    if (!CHECK(call, ndims >= 0, MPI_ERR_DIMS, "a grid cannot have %d dimensions", ndims) ||
        !ARG_ARRAY(call, dims, ndims) || !ARG_ARRAY(call, periods, ndims))
        return false;
    *size = 1;
    for (int i = 0; i < ndims; *size *= dims[i++])
        if (!CHECK(call, dims[i] > 0, MPI_ERR_DIMS, "dimension %d has size %d", i, dims[i]) ||
            !CHECK(call, (int64_t)*size * dims[i] <= comm->local.size, MPI_ERR_ARG,
                   "the grid has more than the communicator's %d ranks", comm->local.size))
            return false;
    return true;
}

int api_cart_create(struct call *call, MPI_Comm comm_old, int ndims, const int *dims, const int *periods,
                    int reorder UNUSED, MPI_Comm *comm_cart)
{
    struct comm *comm;
    int size;
    if (!arg_intracomm(call, comm_old, &comm) || !arg_grid(call, comm, ndims, dims, periods, &size) ||
        !ARG_POINTER(call, comm_cart))
        return call->error;
    return create_shared(
        comm, size, (struct topology){MPI_CART, .first_count = ndims, ndims, (int *)dims, (int *)periods}, comm_cart);
}

int api_cart_map(struct call *call, MPI_Comm handle, int ndims, const int *dims, const int *periods, int *newrank)
{
    struct comm *comm;
    int size;
    if (!arg_intracomm(call, handle, &comm) || !arg_grid(call, comm, ndims, dims, periods, &size))
        return call->error;
    return RETURN_INT(call, newrank, comm->rank < size ? comm->rank : MPI_UNDEFINED);
}

int api_cart_sub(struct call *call, MPI_Comm handle, const int *remain_dims, MPI_Comm *newcomm)
{
    struct comm *comm;
    const struct topology *grid;
    if (!arg_topology(call, handle, MPI_CART, &comm, &grid) || !ARG_ARRAY(call, remain_dims, grid->first_count) ||
        !ARG_POINTER(call, newcomm))
        return call->error;
    struct topology *kept = topology_create(MPI_CART, grid->first_count, grid->first, grid->first_count, grid->second);
    int *coordinates = NEW_ARRAY(int, grid->first_count), colour = 0, count = 0;
    cartesian_coordinates(grid, comm->rank, grid->first_count, coordinates);
    for (int i = 0; i < grid->first_count; i++) {
        if (remain_dims[i]) {
            kept->first[count] = grid->first[i];
            kept->second[count++] = grid->second[i];
        } else {
            colour = colour * grid->first[i] + coordinates[i];
        }
    }
    free(coordinates);
    kept->first_count = kept->second_count = count;
    struct comm *part = comm_split(comm, colour, comm->rank, true);
    if (!part->context->topology)
        part->context->topology = topology_retain(kept);
    topology_release(kept);
    *newcomm = comm_publish(part);
    return MPI_SUCCESS;
}

int api_cartdim_get(struct call *call, MPI_Comm handle, int *ndims)
{
    struct comm *comm;
    const struct topology *grid;
    return arg_topology(call, handle, MPI_CART, &comm, &grid) ? RETURN_INT(call, ndims, grid->first_count)
                                                              : call->error;
}

int api_cart_coords(struct call *call, MPI_Comm handle, int rank, int maxdims, int *coords)
{
    struct comm *comm;
    const struct topology *grid;
    if (!arg_topology(call, handle, MPI_CART, &comm, &grid) || !arg_rank(call, rank, comm->local.size) ||
        !arg_size(call, maxdims, "maxdims") || !ARG_ARRAY(call, coords, LESSER(maxdims, grid->first_count)))
        return call->error;
    cartesian_coordinates(grid, rank, maxdims, coords);
    return MPI_SUCCESS;
}

int api_cart_get(struct call *call, MPI_Comm handle, int maxdims, int *dims, int *periods, int *coords)
{
    struct comm *comm;
    const struct topology *grid;
    if (!arg_topology(call, handle, MPI_CART, &comm, &grid) ||
        !return_ints(call, dims, maxdims, grid->first, grid->first_count) ||
        !return_ints(call, periods, maxdims, grid->second, grid->first_count))
        return call->error;
    return api_cart_coords(call, handle, comm->rank, maxdims, coords);
}

int api_cart_rank(struct call *call, MPI_Comm handle, const int *coords, int *rank)
{
    struct comm *comm;
    const struct topology *grid;
    if (!arg_topology(call, handle, MPI_CART, &comm, &grid) || !ARG_ARRAY(call, coords, grid->first_count))
        return call->error;
    int found = 0;
    for (int i = 0; i < grid->first_count; i++) {
        found = cartesian_shift(grid, found, i, coords[i]);
        if (found == MPI_PROC_NULL)
            return call_fail(call, MPI_ERR_ARG, "the coordinate %d is outside dimension %d, of size %d", coords[i], i,
                             grid->first[i]);
    }
    return RETURN_INT(call, rank, found);
}

int api_cart_shift(struct call *call, MPI_Comm handle, int direction, int disp, int *rank_source, int *rank_dest)
{
    struct comm *comm;
    const struct topology *grid;
    if (!arg_topology(call, handle, MPI_CART, &comm, &grid) ||
        !CHECK(call, direction >= 0 && direction < grid->first_count, MPI_ERR_DIMS, "there is no dimension %d among %d",
               direction, grid->first_count) ||
        RETURN_INT(call, rank_source, cartesian_shift(grid, comm->rank, direction, -(int64_t)disp)))
        return call->error;
    return RETURN_INT(call, rank_dest, cartesian_shift(grid, comm->rank, direction, disp));
}

static bool arg_ranks(struct call *call, const int *ranks, int count, int size)
{
    if (!arg_size(call, count, "a number of edges") || !ARG_ARRAY(call, ranks, count))
        return false;
    for (int i = 0; i < count; i++)
        if (!arg_rank(call, ranks[i], size))
            return false;
    return true;
}

static bool arg_graph(struct call *call, const struct comm *comm, int nnodes, const int *index, const int *edges)
{
    if (!CHECK(call, nnodes >= 0 && nnodes <= comm->local.size, MPI_ERR_ARG,
               "a graph of %d nodes does not fit %d ranks", nnodes, comm->local.size) ||
        !ARG_ARRAY(call, index, nnodes))
        return false;
    for (int i = 0; i < nnodes; i++)
        if (!CHECK(call, index[i] >= (i ? index[i - 1] : 0), MPI_ERR_ARG, "the index decreases at node %d", i))
            return false;
    return arg_ranks(call, edges, nnodes ? index[nnodes - 1] : 0, nnodes);
}

int api_graph_create(struct call *call, MPI_Comm comm_old, int nnodes, const int *index, const int *edges,
                     int reorder UNUSED, MPI_Comm *comm_graph)
{
    struct comm *comm;
    if (!arg_intracomm(call, comm_old, &comm) || !arg_graph(call, comm, nnodes, index, edges) ||
        !ARG_POINTER(call, comm_graph))
        return call->error;
    return create_shared(
        comm, nnodes,
        (struct topology){MPI_GRAPH, .first_count = nnodes, nnodes ? index[nnodes - 1] : 0, (int *)index, (int *)edges},
        comm_graph);
}

int api_graph_map(struct call *call, MPI_Comm handle, int nnodes, const int *index, const int *edges, int *newrank)
{
    struct comm *comm;
    if (!arg_intracomm(call, handle, &comm) || !arg_graph(call, comm, nnodes, index, edges))
        return call->error;
    return RETURN_INT(call, newrank, comm->rank < nnodes ? comm->rank : MPI_UNDEFINED);
}

int api_graphdims_get(struct call *call, MPI_Comm handle, int *nnodes, int *nedges)
{
    struct comm *comm;
    const struct topology *graph;
    return !arg_topology(call, handle, MPI_GRAPH, &comm, &graph) || RETURN_INT(call, nnodes, graph->first_count)
               ? call->error
               : RETURN_INT(call, nedges, graph->second_count);
}

int api_graph_get(struct call *call, MPI_Comm handle, int maxindex, int maxedges, int *index, int *edges)
{
    struct comm *comm;
    const struct topology *graph;
    if (arg_topology(call, handle, MPI_GRAPH, &comm, &graph) &&
        return_ints(call, index, maxindex, graph->first, graph->first_count))
        return_ints(call, edges, maxedges, graph->second, graph->second_count);
    return call->error;
}

int api_graph_neighbors_count(struct call *call, MPI_Comm handle, int rank, int *nneighbors)
{
    struct comm *comm;
    const struct topology *graph;
    return arg_topology(call, handle, MPI_GRAPH, &comm, &graph) && arg_rank(call, rank, comm->local.size)
               ? RETURN_INT(call, nneighbors, topology_degree(graph, rank, EDGES_OUT))
               : call->error;
}

int api_graph_neighbors(struct call *call, MPI_Comm handle, int rank, int maxneighbors, int *neighbors)
{
    struct comm *comm;
    const struct topology *graph;
    if (!arg_topology(call, handle, MPI_GRAPH, &comm, &graph) || !arg_rank(call, rank, comm->local.size))
        return call->error;
    int degree = topology_degree(graph, rank, EDGES_OUT);
    return_ints(call, neighbors, maxneighbors, graph->second + graph->first[rank] - degree, degree);
    return call->error;
}

/* One rank's edges in one direction. */
struct edges {
    VECTOR(int) ranks, weights;
};

static void edges_add(struct edges *edges, int rank, const int *weights, int index)
{
    VECTOR_PUSH(&edges->ranks, rank);
    VECTOR_PUSH(&edges->weights, weights == MPI_UNWEIGHTED ? 1 : weights[index]);
}

static bool arg_weights(struct call *call, const int *weights, int count)
{
    if (weights == MPI_UNWEIGHTED || count == 0)
        return true;
    if (!CHECK(call, weights && weights != MPI_WEIGHTS_EMPTY, MPI_ERR_ARG, "there are edges but no weights"))
        return false;
    for (int i = 0; i < count; i++)
        if (!arg_size(call, weights[i], "a weight"))
            return false;
    return true;
}

/* Frees the lists. */
static int finish_distributed(struct comm *comm, struct edges both[2], bool is_weighted, const struct info *hints,
                              MPI_Comm *newcomm)
{
    int counts[] = {(int)both[EDGES_IN].ranks.count, (int)both[EDGES_OUT].ranks.count};
    for (int direction = 0; direction < 2; direction++)
        VECTOR_EACH (weight, &both[direction].weights)
            VECTOR_PUSH(&both[direction].ranks, *weight);
    comm->distributed_graph = topology_create(MPI_DIST_GRAPH, counts[EDGES_IN], both[EDGES_IN].ranks.items,
                                              counts[EDGES_OUT], both[EDGES_OUT].ranks.items);
    comm->distributed_graph->is_weighted = is_weighted;
    for (int direction = 0; direction < 2; direction++) {
        free(both[direction].ranks.items);
        free(both[direction].weights.items);
    }
    object_take_hints(&comm->object, hints);
    *newcomm = comm_publish(comm);
    return MPI_SUCCESS;
}

int api_dist_graph_create_adjacent(struct call *call, MPI_Comm comm_old, int indegree, const int *sources,
                                   const int *sourceweights, int outdegree, const int *destinations,
                                   const int *destweights, MPI_Info info, int reorder UNUSED, MPI_Comm *comm_dist_graph)
{
    struct comm *comm;
    struct info *hints;
    if (!arg_intracomm(call, comm_old, &comm) || !arg_ranks(call, sources, indegree, comm->local.size) ||
        !arg_ranks(call, destinations, outdegree, comm->local.size) || !arg_weights(call, sourceweights, indegree) ||
        !arg_weights(call, destweights, outdegree) || !arg_hints(call, info, &hints) ||
        !ARG_POINTER(call, comm_dist_graph))
        return call->error;
    struct edges both[2] = {};
    for (int i = 0; i < indegree; i++)
        edges_add(&both[EDGES_IN], sources[i], sourceweights, i);
    for (int i = 0; i < outdegree; i++)
        edges_add(&both[EDGES_OUT], destinations[i], destweights, i);
    return finish_distributed(comm_agree(comm_take_members(comm, 0, comm->local.size)), both,
                              sourceweights != MPI_UNWEIGHTED, hints, comm_dist_graph);
}

/* Every rank's edges, filled in by whoever names them. */
struct edge_board {
    int readers;
    struct edges of_rank[][2];
};

int api_dist_graph_create(struct call *call, MPI_Comm comm_old, int n, const int *sources, const int *degrees,
                          const int *destinations, const int *weights, MPI_Info info, int reorder UNUSED,
                          MPI_Comm *comm_dist_graph)
{
    struct comm *comm;
    struct info *hints;
    if (!arg_intracomm(call, comm_old, &comm) || !arg_ranks(call, sources, n, comm->local.size) ||
        !ARG_ARRAY(call, degrees, n))
        return call->error;
    int total = 0, size = comm->local.size;
    for (int i = 0; i < n; total += degrees[i++])
        if (!arg_size(call, degrees[i], "a degree"))
            return call->error;
    if (!arg_ranks(call, destinations, total, size) || !arg_weights(call, weights, total) ||
        !arg_hints(call, info, &hints) || !ARG_POINTER(call, comm_dist_graph))
        return call->error;

    void **slot = meeting_attend(comm_next_key(comm), size);
    if (!*slot)
        *slot = memory_zeroed(1, sizeof(struct edge_board) + 2 * sizeof(struct edges) * size);
    struct edge_board *board = *slot;
    for (int i = 0, edge = 0; i < n; i++) {
        for (int end = edge + degrees[i]; edge < end; edge++) {
            edges_add(&board->of_rank[sources[i]][EDGES_OUT], destinations[edge], weights, edge);
            edges_add(&board->of_rank[destinations[edge]][EDGES_IN], sources[i], weights, edge);
        }
    }
    struct comm *graph = comm_take_members(comm, 0, size);
    collective_run(graph, collective_barrier, &(struct operands){});
    finish_distributed(graph, board->of_rank[comm->rank], weights != MPI_UNWEIGHTED, hints, comm_dist_graph);
    if (++board->readers == size)
        free(board);
    return MPI_SUCCESS;
}

int api_dist_graph_neighbors_count(struct call *call, MPI_Comm handle, int *indegree, int *outdegree, int *weighted)
{
    struct comm *comm;
    const struct topology *graph;
    if (!arg_topology(call, handle, MPI_DIST_GRAPH, &comm, &graph) || RETURN_INT(call, indegree, graph->first_count) ||
        RETURN_INT(call, outdegree, graph->second_count))
        return call->error;
    return RETURN_INT(call, weighted, graph->is_weighted);
}

static bool return_edges(struct call *call, const struct topology *graph, const int *edges, int count, int room,
                         int *ranks, int *weights)
{
    return return_ints(call, ranks, room, edges, count) &&
           (!graph->is_weighted || weights == MPI_UNWEIGHTED || return_ints(call, weights, room, edges + count, count));
}

int api_dist_graph_neighbors(struct call *call, MPI_Comm handle, int maxindegree, int *sources, int *sourceweights,
                             int maxoutdegree, int *destinations, int *destweights)
{
    struct comm *comm;
    const struct topology *graph;
    if (arg_topology(call, handle, MPI_DIST_GRAPH, &comm, &graph) &&
        return_edges(call, graph, graph->first, graph->first_count, maxindegree, sources, sourceweights))
        return_edges(call, graph, graph->second, graph->second_count, maxoutdegree, destinations, destweights);
    return call->error;
}

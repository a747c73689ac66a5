/* Neighbourhood collectives: one message along each edge. */
#include "mpi/collective/collectives.h"
#include "mpi/topology.h"

static void exchange(struct schedule *plan, const struct operands *operands, bool has_block_for_each)
{
    const struct topology *topology = comm_topology(plan->comm);
    for (int edge = 0; edge < topology_degree(topology, plan->rank, EDGES_IN); edge++) {
        /* Where both neighbours in a dimension are one rank, what it sends downwards arrives from above. */
        int block = topology->kind == MPI_CART ? edge ^ 1 : edge;
        int source = topology_neighbour(topology, plan->rank, EDGES_IN, block);
        if (source != MPI_PROC_NULL)
            schedule_receive_data(plan, blocks_at(&operands->receive, block), source, POST_NONBLOCKING);
    }
    for (int edge = 0; edge < topology_degree(topology, plan->rank, EDGES_OUT); edge++) {
        int destination = topology_neighbour(topology, plan->rank, EDGES_OUT, edge);
        struct buffer block = blocks_at(&operands->send, has_block_for_each ? edge : 0);
        if (destination != MPI_PROC_NULL)
            schedule_send_data(plan, block, buffer_bytes(block), destination, POST_NONBLOCKING);
    }
    schedule_wait(plan);
}

void collective_neighbor_allgather(struct schedule *plan, const struct operands *operands)
{
    exchange(plan, operands, false);
}

void collective_neighbor_alltoall(struct schedule *plan, const struct operands *operands)
{
    exchange(plan, operands, true);
}

/* The collectives, each with the algorithm that the options choose, for intra- and intercommunicators. */
#pragma once

#include "mpi/collective/schedule.h"

/* Checks the options' names of algorithms. */
void collectives_init(void);
const char *comm_algorithm_name(const struct comm *comm, enum collective collective);
/* Returns false if there is none of that name. */
bool comm_choose_algorithm(struct comm *comm, enum collective collective, const char *name);

collective_function collective_barrier, collective_bcast, collective_gather, collective_gatherv, collective_scatter,
    collective_scatterv, collective_allgather, collective_allgatherv, collective_alltoall, collective_alltoallv,
    collective_alltoallw, collective_reduce, collective_allreduce, collective_reduce_scatter, collective_scan,
    collective_exscan, collective_neighbor_allgather, collective_neighbor_alltoall;

/* For an intercommunicator the root may be MPI_ROOT or MPI_PROC_NULL. */
collective_function inter_barrier, inter_bcast, inter_gather, inter_scatter, inter_allgather, inter_alltoall,
    inter_reduce, inter_allreduce, inter_reduce_scatter;

/* Only the time of the collective, with blocks of that size. */
void bcast_pattern(struct schedule *plan, int64_t bytes, int root);
void allgather_pattern(struct schedule *plan, int64_t bytes);

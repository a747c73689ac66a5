/* Partitioned communication. A partition leaves once it is ready and the receiver has started, as a flow of its own. */
#pragma once

#include "mpi/comm.h"

/* One end of a channel: the state of a partitioned request. */
struct channel_end {
    struct channel *channel; /* null if the peer is MPI_PROC_NULL */
    struct request *request;
    bool is_sender;
    int partitions;
    struct buffer first_partition;
    int64_t *progress;   /* by partition: whether it is ready, or how many of its bytes have arrived */
    int outstanding;     /* partitions not yet through in this round */
    double arrival_date; /* of the latest parcel */
};

struct request *partitioned_create(struct comm *comm, bool is_sender, int peer, int tag, int partitions,
                                   struct buffer first_partition);
/* Null if the request is of another kind. */
struct channel_end *partitioned_end(const struct request *request);
void partition_ready(struct channel_end *sender, int partition);
bool partition_has_arrived(const struct channel_end *receiver, int partition);

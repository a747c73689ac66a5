/* Partitioned communication. */
#include "mpi/partitioned.h"

#include "api/api.h"

int api_partitioned_init(struct call *call, int is_sender, const void *buf, int partitions, MPI_Count count,
                         MPI_Datatype datatype, int peer, int tag, MPI_Comm handle, MPI_Info info, MPI_Request *request)
{
    struct comm *comm;
    struct buffer first;
    struct info *hints;
    if (!arg_comm(call, handle, &comm) ||
        !CHECK(call, partitions > 0, MPI_ERR_ARG, "there cannot be %d partitions", partitions) ||
        !arg_buffer(call, buf, count, datatype, &first) ||
        (peer != MPI_PROC_NULL && !arg_rank(call, peer, comm->remote.size)) || !arg_tag(call, tag) ||
        !arg_hints(call, info, &hints) || !ARG_POINTER(call, request))
        return call->error;
    return request_publish(partitioned_create(comm, is_sender, peer, tag, partitions, first), request);
}

static bool arg_partition(struct call *call, MPI_Request handle, bool is_sender, int partition,
                          struct channel_end **end)
{
    struct request *request;
    if (!arg_request(call, handle, &request))
        return false;
    *end = partitioned_end(request);
    if (!CHECK(call, *end && (*end)->is_sender == is_sender, MPI_ERR_REQUEST, "the request is no partitioned %s",
               is_sender ? "send" : "receive"))
        return false;
    call->subject = &request->comm->object;
    return CHECK(call, partition >= 0 && partition < (*end)->partitions, MPI_ERR_ARG,
                 "there is no partition %d among %d", partition, (*end)->partitions);
}

int api_pready(struct call *call, int partition, MPI_Request request)
{
    struct channel_end *end;
    if (arg_partition(call, request, true, partition, &end) &&
        CHECK(call, end->request->is_active, MPI_ERR_REQUEST, "the request has not been started") &&
        CHECK(call, !end->progress[partition], MPI_ERR_ARG, "partition %d is ready already", partition))
        partition_ready(end, partition);
    return call->error;
}

int api_pready_range(struct call *call, int partition_low, int partition_high, MPI_Request request)
{
    if (CHECK(call, partition_low <= partition_high, MPI_ERR_ARG, "the range from %d to %d is empty", partition_low,
              partition_high))
        for (int partition = partition_low; partition <= partition_high && !call->error; partition++)
            api_pready(call, partition, request);
    return call->error;
}

int api_pready_list(struct call *call, int length, const int *array_of_partitions, MPI_Request request)
{
    if (arg_size(call, length, "the length") && ARG_ARRAY(call, array_of_partitions, length))
        for (int i = 0; i < length && !call->error; i++)
            api_pready(call, array_of_partitions[i], request);
    return call->error;
}

struct question {
    struct channel_end *end;
    int partition;
};

static bool has_arrived(void *context)
{
    const struct question *question = context;
    running_process()->found_date = question->end->arrival_date;
    return partition_has_arrived(question->end, question->partition);
}

int api_parrived(struct call *call, MPI_Request request, int partition, int *flag)
{
    struct question question = {.partition = partition};
    if (request == MPI_REQUEST_NULL)
        return RETURN_INT(call, flag, true);
    return arg_partition(call, request, false, partition, &question.end)
               ? RETURN_INT(call, flag, process_poll(POLL_TEST, has_arrived, &question))
               : call->error;
}

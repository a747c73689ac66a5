/* Collectives on an intercommunicator, from those within each group and messages between the groups. */
#include "mpi/collective/algorithms.h"

void inter_barrier(struct schedule *plan, const struct operands *operands)
{
    struct schedule everyone = schedule_everyone(plan);
    collective_barrier(&everyone, operands);
}

void inter_bcast(struct schedule *plan, const struct operands *operands)
{
    struct schedule remote = schedule_remote(plan);
    struct buffer data = operands->send.first;
    if (operands->root == MPI_ROOT)
        schedule_send_data(&remote, data, buffer_bytes(data), 0, POST_BLOCKING);
    if (operands->root < 0)
        return;
    if (plan->rank == 0)
        schedule_receive_data(&remote, data, operands->root, POST_BLOCKING);
    collective_bcast(plan, &(struct operands){.send.first = data});
}

void inter_gather(struct schedule *plan, const struct operands *operands)
{
    struct schedule remote = schedule_remote(plan);
    if (operands->root != MPI_PROC_NULL)
        gather_directly(&remote, operands, operands->root == MPI_ROOT, POST_NONBLOCKING);
    schedule_wait(plan);
}

void inter_scatter(struct schedule *plan, const struct operands *operands)
{
    struct schedule remote = schedule_remote(plan);
    if (operands->root != MPI_PROC_NULL)
        scatter_directly(&remote, operands, operands->root == MPI_ROOT, POST_NONBLOCKING);
    schedule_wait(plan);
}

static void exchange_with_all(struct schedule *plan, const struct operands *operands, bool has_block_for_each)
{
    struct schedule remote = schedule_remote(plan);
    for (int peer = 0; peer < remote.size; peer++) {
        struct buffer block = blocks_at(&operands->send, has_block_for_each ? peer : 0);
        schedule_receive_data(&remote, blocks_at(&operands->receive, peer), peer, POST_NONBLOCKING);
        schedule_send_data(&remote, block, buffer_bytes(block), peer, POST_NONBLOCKING);
    }
    schedule_wait(plan);
}

void inter_allgather(struct schedule *plan, const struct operands *operands)
{
    exchange_with_all(plan, operands, false);
}

void inter_alltoall(struct schedule *plan, const struct operands *operands)
{
    exchange_with_all(plan, operands, true);
}

/* Reduces within the group. Its rank 0 sends the result to `peer`, and receives into `answer` if that has a type. */
static void reduce_and_send(struct schedule *plan, const struct operands *operands, int peer, struct buffer answer)
{
    struct schedule remote = schedule_remote(plan);
    struct operands local = {.send = operands->send, .op = operands->op};
    bool is_leader = plan->rank == 0;
    if (is_leader)
        local.receive.first = buffer_allocate_like(operands->send.first);
    collective_reduce(plan, &local);
    if (!is_leader)
        return;
    if (answer.type)
        schedule_receive_data(&remote, answer, peer, POST_NONBLOCKING);
    schedule_send_data(&remote, local.receive.first, buffer_bytes(local.receive.first), peer, POST_BLOCKING);
    buffer_free(local.receive.first);
}

void inter_reduce(struct schedule *plan, const struct operands *operands)
{
    struct schedule remote = schedule_remote(plan);
    if (operands->root == MPI_ROOT)
        schedule_receive_data(&remote, operands->receive.first, 0, POST_BLOCKING);
    else if (operands->root != MPI_PROC_NULL)
        reduce_and_send(plan, operands, operands->root, (struct buffer){});
}

void inter_allreduce(struct schedule *plan, const struct operands *operands)
{
    reduce_and_send(plan, operands, 0, operands->receive.first);
    collective_bcast(plan, &(struct operands){.send = operands->receive});
}

void inter_reduce_scatter(struct schedule *plan, const struct operands *operands)
{
    struct buffer vector = plan->rank == 0 ? buffer_allocate_like(operands->send.first) : operands->send.first;
    reduce_and_send(plan, operands, 0, vector);
    scatter_reduced(plan, operands, vector);
    if (plan->rank == 0)
        buffer_free(vector);
}

/* The collectives that reduce, and their operators. */
#include "api/collective.h"

struct given_vectors {
    const void *send;
    void *receive;
    MPI_Count count;
    MPI_Datatype type;
    MPI_Op op;
};

static bool arg_vectors(struct call *call, struct given_vectors given, bool sends, bool receives, bool allows_in_place,
                        struct operands *operands)
{
    struct datatype *type;
    operands->is_in_place = allows_in_place && given.send == MPI_IN_PLACE;
    if (!sends && !receives)
        return true;
    return (!receives || arg_buffer(call, given.receive, given.count, given.type, &operands->receive.first)) &&
           (!sends || arg_buffer(call, operands->is_in_place ? given.receive : given.send, given.count, given.type,
                                 &operands->send.first)) &&
           arg_type(call, given.type, &type) && arg_op(call, given.op, type, false, &operands->op) &&
           CHECK(call, !sends || !receives || given.send != given.receive || !given.send || !given.count,
                 MPI_ERR_BUFFER, "the send and receive buffers are the same; pass MPI_IN_PLACE for that");
}

static struct usage vector_usage(const struct operands *operands, enum sizes sizes, bool is_rooted)
{
    return (struct usage){
        {1, 1}, sizes, is_rooted, .is_in_place = {operands->is_in_place && operands->receive.first.type}};
}

int api_reduce(struct call *call, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm)
{
    struct rooted at;
    struct operands operands = {.root = root};
    if (!arg_rooted(call, comm, root, &at) ||
        !arg_vectors(call, (struct given_vectors){sendbuf, recvbuf, count, datatype, op}, at.is_leaf, at.is_root,
                     at.is_root, &operands))
        return call->error;
    return collective_submit(call, at.comm, comm_is_inter(at.comm) ? inter_reduce : collective_reduce, &operands,
                             vector_usage(&operands, SIZES_EQUAL, true));
}

int api_allreduce(struct call *call, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                  MPI_Op op, MPI_Comm handle)
{
    struct comm *comm;
    struct operands operands = {};
    if (!arg_comm(call, handle, &comm) ||
        !arg_vectors(call, (struct given_vectors){sendbuf, recvbuf, count, datatype, op}, true, true,
                     !comm_is_inter(comm), &operands))
        return call->error;
    return collective_submit(call, comm, comm_is_inter(comm) ? inter_allreduce : collective_allreduce, &operands,
                             vector_usage(&operands, SIZES_EQUAL, false));
}

int api_scan(struct call *call, int is_inclusive, const void *sendbuf, void *recvbuf, MPI_Count count,
             MPI_Datatype datatype, MPI_Op op, MPI_Comm handle)
{
    struct comm *comm;
    struct operands operands = {};
    if (!arg_intracomm(call, handle, &comm) ||
        !arg_vectors(call, (struct given_vectors){sendbuf, recvbuf, count, datatype, op}, true,
                     is_inclusive || comm->rank > 0, true, &operands))
        return call->error;
    return collective_submit(call, comm, is_inclusive ? collective_scan : collective_exscan, &operands,
                             vector_usage(&operands, SIZES_EQUAL, false));
}

/* `given.count` is that of the whole vector. */
static int reduce_scatter(struct call *call, struct comm *comm, struct given_vectors given, MPI_Count own_count,
                          struct numbers counts)
{
    struct operands operands = {.receive.counts = counts};
    if (!arg_vectors(call, given, true, false, !comm_is_inter(comm), &operands) ||
        !arg_buffer(call, given.receive, own_count, given.type, &operands.receive.first))
        return call->error;
    return collective_submit(call, comm, comm_is_inter(comm) ? inter_reduce_scatter : collective_reduce_scatter,
                             &operands, vector_usage(&operands, SIZES_EQUAL_SENT, false));
}

int api_reduce_scatter(struct call *call, const void *sendbuf, void *recvbuf, struct numbers recvcounts,
                       MPI_Datatype datatype, MPI_Op op, MPI_Comm handle)
{
    struct comm *comm;
    if (!arg_comm(call, handle, &comm) || !arg_pointer(call, recvcounts.values, "recvcounts"))
        return call->error;
    MPI_Count total = 0;
    for (int i = 0; i < comm->local.size; total += numbers_at(recvcounts, i++))
        if (!arg_count(call, numbers_at(recvcounts, i)))
            return call->error;
    return reduce_scatter(call, comm, (struct given_vectors){sendbuf, recvbuf, total, datatype, op},
                          numbers_at(recvcounts, comm->rank), recvcounts);
}

int api_reduce_scatter_block(struct call *call, const void *sendbuf, void *recvbuf, MPI_Count recvcount,
                             MPI_Datatype datatype, MPI_Op op, MPI_Comm handle)
{
    struct comm *comm;
    if (!arg_comm(call, handle, &comm) || !arg_count(call, recvcount))
        return call->error;
    return reduce_scatter(call, comm,
                          (struct given_vectors){sendbuf, recvbuf, recvcount * comm->local.size, datatype, op},
                          recvcount, (struct numbers){});
}

int api_reduce_local(struct call *call, const void *inbuf, void *inoutbuf, MPI_Count count, MPI_Datatype datatype,
                     MPI_Op op)
{
    struct operands operands = {};
    if (!arg_vectors(call, (struct given_vectors){inbuf, inoutbuf, count, datatype, op}, true, true, false, &operands))
        return call->error;
    op_combine(&operands.op, operands.send.first, operands.receive.first, operands.receive.first);
    return MPI_SUCCESS;
}

int api_op_create(struct call *call, callback user_fn, int commute, MPI_Op *op)
{
    if (!ARG_POINTER(call, user_fn) || !ARG_POINTER(call, op))
        return call->error;
    struct op made = {OP_USER, commute != 0, call->is_large, (MPI_User_function *)user_fn, nullptr};
    *op = handle_create(HANDLE_OP, memory_duplicate(&made, sizeof made));
    return MPI_SUCCESS;
}

int api_op_free(struct call *call, MPI_Op *op)
{
    if (!ARG_POINTER(call, op) || (!handle_object(*op, HANDLE_OP) && !refuse_handle(call, HANDLE_OP, *op)))
        return call->error;
    free(handle_object(*op, HANDLE_OP));
    handle_destroy(*op);
    *op = MPI_OP_NULL;
    return MPI_SUCCESS;
}

int api_op_commutative(struct call *call, MPI_Op op, int *commute)
{
    const struct op *found = op_find(op);
    if (!found) {
        refuse_handle(call, HANDLE_OP, op);
        return call->error;
    }
    return RETURN_INT(call, commute, found->is_commutative);
}

/* Turns a collective's arguments into its answer at the roll call, and checks its buffers. */
#include "api/collective.h"

#include "mpi/check/finding.h"
#include "mpi/check/loans.h"
#include "mpi/check/memory.h"
#include "mpi/roll_call.h"

static const struct blocks *side_of(const struct operands *operands, int side)
{
    return side == SIDE_SEND ? &operands->send : &operands->receive;
}

static struct buffer block_of(const struct blocks *blocks, int index)
{
    return blocks->counts.values && !blocks->displacements.values ? blocks->first : blocks_at(blocks, index);
}

static void add_pairs(struct balance *balance, const struct comm *comm, const struct operands *operands,
                      const struct usage *usage, int side)
{
    const struct blocks *blocks = side_of(operands, side);
    bool is_for_root = usage->is_rooted && usage->blocks[side] == 1 && operands->root >= 0;
    int own = comm->local.first + comm->rank, first = is_for_root ? operands->root : 0;
    for (int peer = first; peer < (is_for_root ? first + 1 : comm->remote.size); peer++) {
        int member = comm->remote.first + peer;
        balance_add(balance, side == SIDE_SEND ? own : member, side == SIDE_SEND ? member : own,
                    block_of(blocks, usage->blocks[side] > 1 ? peer : 0), side == SIDE_SEND);
    }
}

/* Out of line, so that the answer is off the stack while the call runs. See STACK_COLOURS. */
[[gnu::noinline]] void collective_attend(const struct call *call, struct comm *comm, const struct operands *operands,
                                         const struct usage *usage)
{
    struct answer answer = {.root = -1, .op = -1};
    if (usage->is_rooted && operands->root != MPI_PROC_NULL)
        answer.root = operands->root == MPI_ROOT ? comm->local.first + comm->rank : comm->remote.first + operands->root;
    if (operands->op.type)
        answer.op = (int)operands->op.code;
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (!side_of(operands, side)->first.type)
            continue;
        if (usage->sizes == SIZES_PAIRED)
            add_pairs(&answer.balance, comm, operands, usage, side);
        else if (usage->sizes == SIZES_EQUAL || (usage->sizes == SIZES_EQUAL_SENT && side == SIDE_SEND))
            answer.units[side] = side_of(operands, side)->first;
    }
    const struct errhandler *errhandler = comm->object.errhandler;
    answer.may_differ_in_size = (errhandler->function || errhandler->handle == MPI_ERRORS_RETURN) && !options.check;
    roll_attend(comm, call_own_origin(call), running_process()->place ? nullptr : &answer);
}

void collective_check_buffers(const struct call *call, const struct operands *operands, const struct usage *usage,
                              struct use **loans)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct blocks *blocks = side_of(operands, side);
        bool is_written = side == SIDE_RECEIVE || usage->receives_into_send_side,
             is_whole = !blocks->displacements.values;
        if (!blocks->first.type || usage->is_in_place[side])
            continue;
        for (int i = 0; i < (is_whole ? 1 : usage->blocks[side]); i++) {
            struct buffer block = is_whole ? buffer_slice(blocks->first, 0, blocks->first.count * usage->blocks[side])
                                           : blocks_at(blocks, i);
            memory_check_buffer(blocks->first.address, block);
            if (call->form != FORM_PERSISTENT)
                loan_begin(loans, block,
                           is_written                    ? LOAN_WRITTEN
                           : call->form == FORM_BLOCKING ? LOAN_READ
                                                         : LOAN_WATCHED);
        }
    }
}

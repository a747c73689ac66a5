/* Puts, gets and accumulations. */
#include "api/window.h"

#include "mpi/check/epochs.h"
#include "mpi/check/finding.h"
#include "mpi/check/loans.h"
#include "mpi/check/memory.h"
#include "mpi/check/typemap.h"
#include "rank/fold/marks.h"

#include <string.h>

struct given_buffer {
    const void *address;
    MPI_Count count;
    MPI_Datatype type;
};

struct target {
    struct window *window;
    int rank;
    struct buffer data;
    struct request *request; /* of a request-based call */
};

static bool arg_target(struct call *call, MPI_Win win, int rank, MPI_Aint displacement, MPI_Count count,
                       MPI_Datatype type, struct target *target)
{
    *target = (struct target){.rank = rank};
    if (!arg_window(call, win, &target->window) || !arg_form(call) ||
        !arg_buffer(call, (void *)HOLLOW_MEMORY, count, type, &target->data))
        return false;
    return rank == MPI_PROC_NULL ||
           (arg_rank(call, rank, target->window->comm->local.size) &&
            CHECK(call, window_may_access(target->window, rank), MPI_ERR_RMA_SYNC, "no access epoch to rank %d is open",
                  rank) &&
            CHECK(call, displacement >= 0 || target->window->flavor == MPI_WIN_FLAVOR_DYNAMIC, MPI_ERR_DISP,
                  "the displacement %" PRIdPTR " is negative", displacement) &&
            CHECK(call,
                  running_rank->command->is_replay || window_locate(target->window, rank, displacement, &target->data),
                  MPI_ERR_RMA_RANGE, "%" PRId64 " bytes at displacement %" PRIdPTR " are outside the window of rank %d",
                  buffer_bytes(target->data), displacement, rank));
}

static COLD void check_local(const struct target *target, struct buffer local)
{
    memory_check_buffer(local.address, local);
    if (!typemaps_agree(local.type, target->data.type, LESSER(buffer_bytes(local), buffer_bytes(target->data))))
        finding(CHECK_SIGNATURES, running_rank, running_process()->origin,
                "type mismatch: the origin has %s, but the target has %s", typemap_name(local.type),
                typemap_name(target->data.type));
}

/* Once the operation has been applied. Either a request or a flush may complete one that has a request. */
static COLD void check_access(const struct target *target, enum touch touch, struct buffer local)
{
    epochs_note_access(target->window, target->rank, target->data, touch, !target->request || touch == TOUCH_PUT);
    loan_begin(target->request ? nullptr : epochs_loans(target->window, target->rank), local,
               LOAN_WATCHED | (touch == TOUCH_GET ? LOAN_WRITTEN : LOAN_READ));
}

/* Data goes from this buffer to the target's, or the other way, and must fit. */
static bool arg_local(struct call *call, struct given_buffer given, const struct target *target, bool is_source,
                      struct buffer *buffer)
{
    if (!arg_buffer(call, given.address, given.count, given.type, buffer))
        return false;
    if (UNLIKELY(checks_on) && target->rank != MPI_PROC_NULL)
        check_local(target, *buffer);
    int64_t offered = buffer_bytes(is_source ? *buffer : target->data),
            room = buffer_bytes(is_source ? target->data : *buffer);
    return target->rank == MPI_PROC_NULL ||
           CHECK(call, offered <= room, MPI_ERR_TRUNCATE, "%" PRId64 " bytes do not fit in %" PRId64, offered, room);
}

static bool arg_accumulation(struct call *call, MPI_Op handle, struct given_buffer given, const struct target *target,
                             struct op *op, struct buffer *origin)
{
    *origin = buffer_of_bytes(nullptr, 0);
    if (!arg_op(call, handle, target->data.type, true, op) ||
        (op->code != OP_NO_OP && !arg_local(call, given, target, true, origin)))
        return false;
    const struct datatype *from = origin->type->basic, *to = target->data.type->basic;
    return op->code >= OP_REPLACE || !buffer_bytes(*origin) || target->rank == MPI_PROC_NULL ||
           CHECK(call, from && to && from->number == to->number, MPI_ERR_TYPE,
                 "the origin and the target are not made of the same predefined type");
}

/* Gives a request-based call its request, and returns whether there is anything to do. */
static bool begin(struct call *call, struct target *target)
{
    if (call->form != FORM_BLOCKING) {
        target->request = request_create(nullptr, nullptr, nullptr);
        request_publish(target->request, call->request);
    }
    return target->rank != MPI_PROC_NULL;
}

static void transfer(const struct target *target, int64_t bytes, bool is_fetch, struct request *request)
{
    if (target->rank == target->window->comm->rank)
        process_yield_if_spinning();
    else
        window_transfer(target->window, target->rank, bytes, is_fetch, request);
}

static void transfer_and_wait(const struct target *target, int64_t bytes, bool is_fetch)
{
    struct request arrival;
    request_init(&arrival);
    if (is_fetch)
        transfer(target, bytes, true, &arrival);
    else
        window_transfer(target->window, target->rank, bytes, false, &arrival);
    request_wait(&arrival);
}

int api_put(struct call *call, const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    struct target target;
    struct buffer origin;
    if (arg_target(call, win, target_rank, target_disp, target_count, target_datatype, &target) &&
        arg_local(call, (struct given_buffer){origin_addr, origin_count, origin_datatype}, &target, true, &origin) &&
        begin(call, &target)) {
        buffer_copy(target.data, origin);
        if (UNLIKELY(checks_on))
            check_access(&target, TOUCH_PUT, origin);
        transfer(&target, buffer_bytes(origin), false, nullptr);
    }
    return call->error;
}

int api_get(struct call *call, void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
            MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    struct target target;
    struct buffer origin;
    if (arg_target(call, win, target_rank, target_disp, target_count, target_datatype, &target) &&
        arg_local(call, (struct given_buffer){origin_addr, origin_count, origin_datatype}, &target, false, &origin) &&
        begin(call, &target)) {
        buffer_copy(origin, target.data);
        if (UNLIKELY(checks_on))
            check_access(&target, TOUCH_GET, origin);
        transfer(&target, buffer_bytes(target.data), true, target.request);
    }
    return call->error;
}

int api_accumulate(struct call *call, const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
                   int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype,
                   MPI_Op handle, MPI_Win win)
{
    struct target target;
    struct buffer origin;
    struct op op;
    if (arg_target(call, win, target_rank, target_disp, target_count, target_datatype, &target) &&
        arg_accumulation(call, handle, (struct given_buffer){origin_addr, origin_count, origin_datatype}, &target, &op,
                         &origin) &&
        begin(call, &target)) {
        op_accumulate(&op, origin, target.data);
        if (UNLIKELY(checks_on))
            check_access(&target, TOUCH_ATOMIC, origin);
        transfer_and_wait(&target, buffer_bytes(origin), false);
    }
    return call->error;
}

int api_get_accumulate(struct call *call, const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
                       void *result_addr, MPI_Count result_count, MPI_Datatype result_datatype, int target_rank,
                       MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op handle,
                       MPI_Win win)
{
    struct target target;
    struct buffer origin, result;
    struct op op;
    if (!arg_target(call, win, target_rank, target_disp, target_count, target_datatype, &target) ||
        !arg_accumulation(call, handle, (struct given_buffer){origin_addr, origin_count, origin_datatype}, &target, &op,
                          &origin) ||
        !arg_local(call, (struct given_buffer){result_addr, result_count, result_datatype}, &target, false, &result) ||
        !begin(call, &target))
        return call->error;
    buffer_copy(result, target.data);
    op_accumulate(&op, origin, target.data);
    if (UNLIKELY(checks_on))
        check_access(&target, op.code == OP_NO_OP ? TOUCH_ATOMIC_READ : TOUCH_ATOMIC, origin);
    transfer_and_wait(&target, buffer_bytes(target.data), true);
    if (op.code != OP_NO_OP)
        transfer_and_wait(&target, buffer_bytes(origin), false);
    return MPI_SUCCESS;
}

int api_fetch_and_op(struct call *call, const void *origin_addr, void *result_addr, MPI_Datatype datatype,
                     int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win)
{
    return api_get_accumulate(call, origin_addr, 1, datatype, result_addr, 1, datatype, target_rank, target_disp, 1,
                              datatype, op, win);
}

int api_compare_and_swap(struct call *call, const void *origin_addr, const void *compare_addr, void *result_addr,
                         MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win)
{
    struct target target;
    struct buffer origin, expected, result;
    if (!arg_target(call, win, target_rank, target_disp, 1, datatype, &target) ||
        !CHECK(call, target.data.type->family & (FAMILY_INTEGER | FAMILY_LOGICAL | FAMILY_BYTE), MPI_ERR_TYPE,
               "only predefined integer, logical and byte types can be compared") ||
        !arg_buffer(call, origin_addr, 1, datatype, &origin) ||
        !arg_buffer(call, compare_addr, 1, datatype, &expected) ||
        !arg_buffer(call, result_addr, 1, datatype, &result) || !begin(call, &target))
        return call->error;
    struct buffer found = buffer_pack(target.data);
    bool is_equal = !is_hollow(found.address) && memcmp(found.address, expected.address, found.count) == 0;
    if (is_equal)
        buffer_copy(target.data, origin);
    buffer_copy(result, found);
    buffer_free(found);
    if (UNLIKELY(checks_on))
        check_access(&target, TOUCH_ATOMIC, origin);
    transfer_and_wait(&target, buffer_bytes(result), true);
    if (is_equal)
        transfer(&target, buffer_bytes(origin), false, nullptr);
    return MPI_SUCCESS;
}

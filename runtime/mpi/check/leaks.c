#include "mpi/check/leaks.h"

#include "base/text.h"
#include "mpi/check/finding.h"
#include "mpi/process.h"

struct birth {
    const struct rank *rank;
    struct origin origin;
};

static VECTOR(struct birth) births; /* by the position of the handle */

void leaks_note_handle(size_t position)
{
    while (births.count <= position)
        VECTOR_PUSH(&births, (struct birth){});
    births.items[position] = (struct birth){running_rank, running_rank ? running_process()->origin : (struct origin){}};
}

/* Null if the program does not hold it. */
static const char *describe_leak(const struct handle_entry *entry)
{
    const struct request *request = entry->object;
    const struct datatype *type = entry->object;
    switch (entry->kind) {
    case HANDLE_REQUEST:
        return request->is_abandoned ? nullptr
               : request->is_active  ? "its request was leaked: no wait or test completed it"
                                     : "its request was leaked: MPI_Request_free was never called";
    case HANDLE_COMM:
        return ((struct comm *)entry->object)->is_freed ? nullptr
                                                        : "its communicator was leaked: MPI_Comm_free was never called";
    case HANDLE_DATATYPE:
        return type->is_predefined || !type->handle_count ? nullptr
                                                          : "its datatype was leaked: MPI_Type_free was never called";
    case HANDLE_GROUP:
        return "its group was leaked: MPI_Group_free was never called";
    case HANDLE_OP:
        return "its operator was leaked: MPI_Op_free was never called";
    case HANDLE_MESSAGE:
        return "its message was leaked: MPI_Mrecv was never called";
    case HANDLE_WIN:
        return "its window was leaked: MPI_Win_free was never called";
    case HANDLE_INFO:
        return "its info object was leaked: MPI_Info_free was never called";
    case HANDLE_SESSION:
        return "its session was leaked: MPI_Session_finalize was never called";
    case HANDLE_FILE:
        return "its file was leaked: MPI_File_close was never called";
    default:
        return nullptr;
    }
}

void leaks_find_handles(void)
{
    for (size_t i = 0; i < births.count; i++) {
        struct birth birth = births.items[i];
        const char *cause = birth.rank && !birth.rank->command->is_replay ? describe_leak(&handles.items[i]) : nullptr;
        if (cause && !text_equal(birth.origin.call, "MPI_Comm_get_parent"))
            finding(CHECK_LEAKS, birth.rank, birth.origin, "%s", cause);
    }
}

void leaks_note_freed_receive(const struct request *request)
{
    auto freed = &process_extras()->freed_receives;
    while (freed->count && !handle_object(freed->items[freed->count - 1], HANDLE_REQUEST))
        freed->count--;
    VECTOR_PUSH(freed, request->handle);
    process_extras()->last_freeing = running_process()->call_count;
}

void leaks_before_finalize(void)
{
    bool may_have_learnt = running_process()->call_count > process_extras()->last_freeing + 1;
    VECTOR_EACH (handle, &process_extras()->freed_receives) {
        const struct request *request = handle_object(*handle, HANDLE_REQUEST);
        if (request && (!may_have_learnt || !list_is_empty(&request->postings)))
            finding(CHECK_LEAKS, running_rank, births.items[handle_to_int(*handle) - FIRST_HANDLE].origin,
                    "its request was freed with no wait, and is still pending at MPI_Finalize");
    }
}

void leaks_find_messages(const struct context *context)
{
    for (int member = 0; member < context->size; member++) {
        const struct mailbox *mailbox = &context->mailboxes[PLANE_POINT_TO_POINT][member];
        LIST_EACH (node, &mailbox->sends.entries) {
            const struct posting *send = CONTAINER_OF(node, struct posting, entry.in_order);
            finding(CHECK_MESSAGES, send->sender, send->origin, "its message to rank %d (tag %d) was never received",
                    send->receiver->id, send->entry.envelope.tag);
        }
    }
}

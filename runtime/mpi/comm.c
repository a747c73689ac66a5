#include "mpi/comm.h"

#include "base/pool.h"
#include "mpi/check/finding.h"
#include "mpi/check/leaks.h"
#include "mpi/meeting.h"
#include "mpi/process.h"
#include "mpi/roll_call.h"
#include "mpi/topology.h"

struct list all_contexts = {&all_contexts, &all_contexts};

struct context *context_create(struct group *first, struct group *second)
{
    static uint64_t count;
    struct context *context = NEW(struct context);
    context->groups[0] = group_retain(first);
    context->groups[1] = second ? group_retain(second) : nullptr;
    context->references = context->size = first->size + (second ? second->size : 0);
    context->key = hash_mix(++count);
    context->origin = running_rank ? running_process()->origin : (struct origin){};
    list_append(&all_contexts, &context->in_all);
    struct mailbox *mailboxes = pool_allocate(PLANE_COUNT * sizeof *mailboxes * context->size);
    for (int i = 0; i < PLANE_COUNT * context->size; i++)
        mailbox_init(&mailboxes[i]);
    for (size_t plane = 0; plane < PLANE_COUNT; plane++)
        context->mailboxes[plane] = mailboxes + plane * context->size;
    return context;
}

struct context *context_meet(uint64_t key, struct group *first, struct group *second)
{
    key = meeting_key(meeting_key(key, first->hash), second ? second->hash : 0);
    void **slot = meeting_attend(key, first->size + (second ? second->size : 0));
    if (!*slot)
        *slot = context_create(first, second);
    return *slot;
}

static void context_release(struct context *context)
{
    if (--context->references > 0)
        return;
    rolls_destroy(context);
    if (check_is_on(CHECK_MESSAGES))
        leaks_find_messages(context);
    list_remove(&context->in_all);
    for (int i = 0; i < PLANE_COUNT * context->size; i++)
        mailbox_destroy(&context->mailboxes[0][i]);
    pool_free(context->mailboxes[0], PLANE_COUNT * sizeof(struct mailbox) * context->size);
    for (int side = 0; side < 2; side++) {
        group_release(context->groups[side]);
        free(context->localities[side]);
    }
    topology_release(context->topology);
    free(context);
}

int context_member_of(const struct context *context, const struct rank *rank)
{
    int position = group_position(context->groups[0], rank->id);
    if (position != MPI_UNDEFINED || !context->groups[1])
        return position;
    position = group_position(context->groups[1], rank->id);
    return position == MPI_UNDEFINED ? position : context->groups[0]->size + position;
}

const char *context_name(const struct context *context, char text[CONTEXT_NAME_BYTES])
{
    if (!context->origin.call)
        return context->size == 1 && rank_count() > 1 ? "MPI_COMM_SELF" : "MPI_COMM_WORLD";
    struct place place = origin_place(context->origin, nullptr);
    snprintf(text, CONTEXT_NAME_BYTES,
             place.line ? "the communicator from %s at %.400s:%ld" : "the communicator from %s", context->origin.call,
             place.file, place.line);
    return text;
}

struct comm *comm_create(struct context *context, int member, const struct comm *parent)
{
    struct side sides[2] = {{context->groups[0], 0, context->groups[0]->size}};
    sides[1] =
        context->groups[1] ? (struct side){context->groups[1], sides[0].size, context->groups[1]->size} : sides[0];
    int own = member >= sides[0].size;
    struct comm *comm = pool_allocate(sizeof *comm);
    *comm = (struct comm){context, member - sides[own].first, sides[own], sides[!own],
                          .object = {.kind = HANDLE_COMM, .references = 1}};
    object_set_errhandler(&comm->object, parent ? parent->object.errhandler : initial_errhandler());
    comm->session = parent ? parent->session : nullptr;
    comm->attended_call = running_process()->call_count; /* its members may be making it in different calls */
    return comm;
}

MPI_Comm comm_publish(struct comm *comm)
{
    if (!comm)
        return MPI_COMM_NULL;
    comm->object.handle = handle_create(HANDLE_COMM, comm);
    return comm->object.handle;
}

void comm_destroy(struct comm *comm)
{
    if (!handle_is_predefined(comm->object.handle))
        handle_destroy(comm->object.handle);
    object_clear(&comm->object);
    topology_release(comm->distributed_graph);
    free(comm->counters);
    for (struct algorithm_choice *choice; (choice = comm->algorithms); free(choice))
        comm->algorithms = choice->earlier;
    context_release(comm->context);
    pool_free(comm, sizeof *comm);
}

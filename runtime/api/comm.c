/* Communicators: questions about them, their constructors, and freeing them. */
#include "api/api.h"
#include "base/text.h"
#include "mpi/attribute.h"
#include "mpi/comm_build.h"
#include "mpi/meeting.h"
#include "mpi/send_buffer.h"

#include <string.h>

int api_comm_size(struct call *call, MPI_Comm handle, int *size)
{
    struct comm *comm;
    return arg_comm(call, handle, &comm) ? RETURN_INT(call, size, comm->local.size) : call->error;
}

int api_comm_rank(struct call *call, MPI_Comm handle, int *rank)
{
    struct comm *comm;
    return arg_comm(call, handle, &comm) ? RETURN_INT(call, rank, comm->rank) : call->error;
}

int api_comm_group(struct call *call, MPI_Comm handle, MPI_Group *group)
{
    struct comm *comm;
    return arg_comm(call, handle, &comm) && ARG_POINTER(call, group)
               ? group_publish(group_retain(comm->local.group), comm->session, group)
               : call->error;
}

int api_comm_test_inter(struct call *call, MPI_Comm handle, int *flag)
{
    struct comm *comm;
    return arg_comm(call, handle, &comm) ? RETURN_INT(call, flag, comm_is_inter(comm)) : call->error;
}

int api_comm_remote_size(struct call *call, MPI_Comm handle, int *size)
{
    struct comm *comm;
    return arg_intercomm(call, handle, &comm) ? RETURN_INT(call, size, comm->remote.size) : call->error;
}

int api_comm_remote_group(struct call *call, MPI_Comm handle, MPI_Group *group)
{
    struct comm *comm;
    return arg_intercomm(call, handle, &comm) && ARG_POINTER(call, group)
               ? group_publish(group_retain(comm->remote.group), comm->session, group)
               : call->error;
}

int api_comm_compare(struct call *call, MPI_Comm comm1, MPI_Comm comm2, int *result)
{
    struct comm *a, *b;
    if (!arg_comm(call, comm1, &a) || !arg_comm(call, comm2, &b))
        return call->error;
    int local = group_compare(a->local.group, b->local.group), remote = group_compare(a->remote.group, b->remote.group);
    return RETURN_INT(call, result, a == b ? MPI_IDENT : GREATER(GREATER(local, remote), MPI_CONGRUENT));
}

static int return_comm(struct comm *comm, const struct info *hints, MPI_Comm *newcomm)
{
    if (comm)
        object_take_hints(&comm->object, hints);
    *newcomm = comm_publish(comm);
    return MPI_SUCCESS;
}

static int comm_close(struct call *call, struct comm *comm, MPI_Comm *handle)
{
    int error = attributes_delete_all(&comm->object);
    if (error != MPI_SUCCESS)
        return call_pass_on(call, error);
    if (comm->object.send_buffer) {
        call_enter(call, CALL_COMMUNICATES);
        send_buffer_detach(&comm->object.send_buffer);
    }
    struct process_extras *extras = running_process()->extras;
    if (extras && extras->parent == comm)
        extras->parent = nullptr;
    comm->is_freed = true;
    comm_release(comm);
    *handle = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

/* Nonblocking if there is a `request`. */
static int duplicate(struct call *call, MPI_Comm handle, MPI_Info info, MPI_Comm *newcomm, MPI_Request *request)
{
    struct comm *comm;
    struct info *hints;
    if (!arg_comm(call, handle, &comm) || !arg_hints(call, info, &hints) || !ARG_POINTER(call, newcomm))
        return call->error;
    struct comm *copy = comm_clone(comm);
    return_comm(copy, hints, newcomm);
    struct request *agreement =
        request ? collective_request(copy, comm_agreement, &(struct operands){}, false) : nullptr;
    if (!request)
        comm_agree(copy);
    int error = attributes_copy(&comm->object, &copy->object);
    if (error == MPI_SUCCESS)
        return request ? request_publish(agreement, request) : MPI_SUCCESS;
    if (request)
        request_abandon(agreement);
    comm_close(call, copy, newcomm);
    return call_pass_on(call, error);
}

int api_comm_dup(struct call *call, MPI_Comm comm, MPI_Comm *newcomm)
{
    return duplicate(call, comm, MPI_INFO_NULL, newcomm, nullptr);
}

int api_comm_dup_with_info(struct call *call, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm)
{
    return duplicate(call, comm, info, newcomm, nullptr);
}

int api_comm_idup(struct call *call, MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request)
{
    return api_comm_idup_with_info(call, comm, MPI_INFO_NULL, newcomm, request);
}

int api_comm_idup_with_info(struct call *call, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm, MPI_Request *request)
{
    return ARG_POINTER(call, request) ? duplicate(call, comm, info, newcomm, request) : call->error;
}

static bool is_member(struct group *group)
{
    return group_position(group, running_rank->id) != MPI_UNDEFINED;
}

static bool arg_subgroup(struct call *call, MPI_Group handle, const struct comm *comm, struct group **group)
{
    struct group_handle held;
    if (!arg_group(call, handle, &held))
        return false;
    *group = held.group;
    /* One member checks for all, which keeps the cost of a rank constant. */
    bool is_checker = held.group->size && group_id(held.group, 0) == running_rank->id;
    return CHECK(call, !is_checker || group_includes(comm->local.group, held.group), MPI_ERR_GROUP,
                 "the group has ranks that are not in the communicator");
}

int api_comm_create(struct call *call, MPI_Comm handle, MPI_Group group_handle, MPI_Comm *newcomm)
{
    struct comm *comm;
    struct group *group;
    if (!arg_comm(call, handle, &comm) || !arg_subgroup(call, group_handle, comm, &group) ||
        !ARG_POINTER(call, newcomm))
        return call->error;
    if (comm_is_inter(comm))
        return return_comm(
            comm_split(comm, is_member(group) ? 0 : MPI_UNDEFINED, group_position(group, running_rank->id), true),
            nullptr, newcomm);
    uint64_t key = comm_next_key(comm);
    return return_comm(is_member(group) ? comm_agree(comm_meet(key, group, nullptr, comm)) : nullptr, nullptr, newcomm);
}

int api_comm_create_group(struct call *call, MPI_Comm handle, MPI_Group group_handle, int tag, MPI_Comm *newcomm)
{
    struct comm *comm;
    struct group *group;
    if (!arg_intracomm(call, handle, &comm) || !arg_subgroup(call, group_handle, comm, &group) || !arg_tag(call, tag) ||
        !ARG_POINTER(call, newcomm))
        return call->error;
    uint64_t key = meeting_key(meeting_key(comm->context->key, tag), group->hash);
    return return_comm(is_member(group) ? comm_agree(comm_meet(counted_key(key), group, nullptr, comm)) : nullptr,
                       nullptr, newcomm);
}

/* With no parent communicator. `remote` is null for an intracommunicator. */
static int create_from_groups(struct call *call, struct group_handle own, struct group *remote, const char *stringtag,
                              MPI_Info info, MPI_Comm *newcomm)
{
    struct info *hints;
    if (!ARG_POINTER(call, stringtag) ||
        !CHECK(call, strlen(stringtag) <= MPI_MAX_STRINGTAG_LEN, MPI_ERR_ARG,
               "the string tag is longer than MPI_MAX_STRINGTAG_LEN") ||
        !arg_hints(call, info, &hints) || !ARG_POINTER(call, newcomm))
        return call->error;
    if (!own.group->size || (remote && !remote->size))
        return return_comm(nullptr, nullptr, newcomm);
    if (!CHECK(call, is_member(own.group), MPI_ERR_GROUP, "the calling rank is not in the group"))
        return call->error;
    bool is_first = !remote || group_id(own.group, 0) < group_id(remote, 0);
    struct group *first = is_first ? own.group : remote, *second = is_first ? remote : own.group;
    uint64_t key = meeting_key(meeting_key(meeting_key_of_text(stringtag), first->hash), second ? second->hash : 0);
    struct comm *comm = comm_meet(counted_key(key), first, second, nullptr);
    comm->session = own.session;
    object_set_errhandler(&comm->object, call->subject->errhandler);
    return return_comm(comm_agree(comm), hints, newcomm);
}

int api_comm_create_from_group(struct call *call, MPI_Group group, const char *stringtag, MPI_Info info,
                               MPI_Errhandler errhandler, MPI_Comm *newcomm)
{
    struct object unborn = {.handle = MPI_COMM_NULL, .kind = HANDLE_COMM};
    struct group_handle own;
    if (!arg_given_errhandler(call, errhandler, &unborn) || !arg_group(call, group, &own))
        return call->error;
    return create_from_groups(call, own, nullptr, stringtag, info, newcomm);
}

int api_intercomm_create_from_groups(struct call *call, MPI_Group local_group, int local_leader, MPI_Group remote_group,
                                     int remote_leader, const char *stringtag, MPI_Info info, MPI_Errhandler errhandler,
                                     MPI_Comm *newintercomm)
{
    struct object unborn = {.handle = MPI_COMM_NULL, .kind = HANDLE_COMM};
    struct group_handle own, remote;
    if (!arg_given_errhandler(call, errhandler, &unborn) || !arg_group(call, local_group, &own) ||
        !arg_group(call, remote_group, &remote) ||
        (own.group->size && !arg_rank(call, local_leader, own.group->size)) ||
        (remote.group->size && !arg_rank(call, remote_leader, remote.group->size)) ||
        !CHECK(call, !is_member(remote.group), MPI_ERR_GROUP, "the calling rank is in the remote group"))
        return call->error;
    return create_from_groups(call, own, remote.group, stringtag, info, newintercomm);
}

int api_comm_split(struct call *call, MPI_Comm handle, int color, int key, MPI_Comm *newcomm)
{
    struct comm *comm;
    if (!arg_comm(call, handle, &comm) || (color != MPI_UNDEFINED && !arg_size(call, color, "the color")) ||
        !ARG_POINTER(call, newcomm))
        return call->error;
    return return_comm(comm_split(comm, color, key, true), nullptr, newcomm);
}

static int colour_of_resource(int split_type, const struct info *hints)
{
    const char *resource = info_get(hints, "mpi_hw_resource_type"), *set = info_get(hints, "mpi_pset_name");
    bool is_guided = split_type == MPI_COMM_TYPE_HW_GUIDED || split_type == MPI_COMM_TYPE_RESOURCE_GUIDED;
    if (split_type == MPI_COMM_TYPE_SHARED || split_type == MPI_COMM_TYPE_HW_UNGUIDED ||
        (is_guided && resource && text_is_among(resource, "mpi_shared_memory " HOST_RESOURCE)))
        return (int)running_rank->host->point.id;
    if (split_type != MPI_COMM_TYPE_RESOURCE_GUIDED || !set)
        return MPI_UNDEFINED;
    return text_equal(set, "mpi://SELF")    ? running_rank->id
           : text_equal(set, "mpi://WORLD") ? group_id(running_process()->job->world->groups[0], 0)
                                            : MPI_UNDEFINED;
}

int api_comm_split_type(struct call *call, MPI_Comm handle, int split_type, int key, MPI_Info info, MPI_Comm *newcomm)
{
    struct comm *comm;
    struct info *hints;
    bool is_type = split_type == MPI_UNDEFINED ||
                   (split_type >= MPI_COMM_TYPE_SHARED && split_type <= MPI_COMM_TYPE_RESOURCE_GUIDED);
    if (!arg_comm(call, handle, &comm) || !CHECK(call, is_type, MPI_ERR_ARG, "%d is no split type", split_type) ||
        !arg_hints(call, info, &hints) || !ARG_POINTER(call, newcomm))
        return call->error;
    struct comm *part = comm_split(comm, colour_of_resource(split_type, hints), key, false);
    if (split_type == MPI_COMM_TYPE_HW_UNGUIDED && part && part->context->size == comm->context->size) {
        comm_release(part); /* it must be a strict subset */
        part = nullptr;
    } else if (split_type == MPI_COMM_TYPE_HW_UNGUIDED && hints) {
        info_set(hints, "mpi_hw_resource_type", HOST_RESOURCE);
    }
    return return_comm(part, hints, newcomm);
}

/* The leaders swap their groups, and the one with the lower id makes the context. */
static struct context *meet_remote_leader(struct comm *local, struct comm *peers, int remote_leader, int tag)
{
    struct group *remote = nullptr;
    struct request exchange;
    request_init(&exchange);
    /* On the collective plane, with a tag that no collective has. */
    struct send send = comm_address(peers, remote_leader, INT32_MIN + tag % (INT32_MAX - 8), SEND_SYNCHRONOUS,
                                    buffer_of_bytes((void *)&local->local.group, sizeof(void *)));
    struct mailbox *mailboxes = peers->context->mailboxes[PLANE_COLLECTIVE];
    int own_member = peers->local.first + peers->rank, other_member = peers->remote.first + remote_leader;
    send.mailbox = &mailboxes[other_member];
    send.envelope.source = own_member;
    message_send(&exchange, &send);
    message_receive(&exchange, &mailboxes[own_member], (struct envelope){other_member, send.envelope.tag},
                    buffer_of_bytes((void *)&remote, sizeof(void *)));
    request_wait(&exchange);

    bool is_first = running_rank->id < send.receiver->id;
    uint64_t pair =
        is_first ? map_pair(running_rank->id, send.receiver->id) : map_pair(send.receiver->id, running_rank->id);
    void **slot = meeting_attend(counted_key(meeting_key(pair, tag)), 2);
    if (!*slot)
        *slot = is_first ? context_create(local->local.group, remote) : context_create(remote, local->local.group);
    return *slot;
}

int api_intercomm_create(struct call *call, MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm,
                         int remote_leader, int tag, MPI_Comm *newintercomm)
{
    struct comm *local, *peers;
    if (!arg_intracomm(call, local_comm, &local) || !arg_rank(call, local_leader, local->local.size) ||
        !ARG_POINTER(call, newintercomm))
        return call->error;
    struct context *context = nullptr;
    if (local->rank == local_leader && arg_comm(call, peer_comm, &peers) &&
        arg_rank(call, remote_leader, peers->remote.size) && arg_tag(call, tag) &&
        CHECK(call, group_position(local->local.group, group_id(peers->remote.group, remote_leader)) == MPI_UNDEFINED,
              MPI_ERR_RANK, "the remote leader is in the local group"))
        context = meet_remote_leader(local, peers, remote_leader, tag);
    return comm_return_announced(call, local, local_leader, context, newintercomm);
}

int comm_return_announced(struct call *call, struct comm *local, int leader, struct context *context, MPI_Comm *newcomm)
{
    int error = call->error;
    return_comm(comm_announce(local, leader, context, &error), nullptr, newcomm);
    return call->error || !error ? call->error : call_fail(call, error, "the call failed at its root, rank %d", leader);
}

static void share_highs(struct schedule *plan, const struct operands *operands)
{
    struct schedule everyone = schedule_everyone(plan);
    collective_allreduce(&everyone, operands);
}

int api_intercomm_merge(struct call *call, MPI_Comm intercomm, int high, MPI_Comm *newintracomm)
{
    struct comm *comm;
    if (!arg_intercomm(call, intercomm, &comm) || !ARG_POINTER(call, newintracomm))
        return call->error;
    int highs[2] = {0, 0};
    highs[comm->local.first > 0] = high != 0;
    struct blocks both = {.first = {(char *)highs, 2, datatype_find(MPI_INT), running_rank}};
    collective_run(comm, share_highs, &(struct operands){both, both, *op_find(MPI_MAX), .is_in_place = true});
    int first = highs[0] > highs[1] ? comm->context->groups[0]->size : 0;
    return return_comm(comm_take_members(comm, first, comm->context->size), nullptr, newintracomm);
}

static bool arg_own_comm(struct call *call, MPI_Comm *comm, struct comm **found)
{
    return ARG_POINTER(call, comm) && arg_comm(call, *comm, found) &&
           CHECK(call, !handle_is_predefined(*comm), MPI_ERR_COMM, "a predefined communicator cannot be freed");
}

int api_comm_free(struct call *call, MPI_Comm *handle)
{
    struct comm *comm;
    return arg_own_comm(call, handle, &comm) ? comm_close(call, comm, handle) : call->error;
}

int api_comm_disconnect(struct call *call, MPI_Comm *handle)
{
    struct comm *comm;
    if (!arg_own_comm(call, handle, &comm))
        return call->error;
    collective_run(comm, inter_barrier, &(struct operands){});
    return comm_close(call, comm, handle);
}

#include "observe/waits.h"

#include "mpi/check/finding.h"
#include "mpi/roll_call.h"

#include <string.h>

static struct wait wait_for_message(const struct comm *comm, struct envelope wanted, struct origin origin)
{
    const struct rank *source =
        wanted.source == MPI_ANY_SOURCE ? nullptr : group_rank_at(comm->remote.group, wanted.source);
    return (struct wait){WAIT_RECEIVE, source, comm, wanted, origin, false};
}

static struct wait wait_for_members(const struct comm *comm, struct origin origin)
{
    const struct rank *absent = roll_find_absent(comm);
    return absent ? (struct wait){WAIT_COLLECTIVE, absent, comm, .origin = origin} : (struct wait){};
}

static struct wait wait_for_requests(struct request *const *requests, int count, struct origin origin)
{
    for (int i = 0; i < count; i++) {
        const struct request *request = requests[i];
        if (!request || !request->pending || !request->comm)
            continue;
        if (list_is_empty(&request->postings))
            return wait_for_members(request->comm, origin);
        const struct posting *posting = CONTAINER_OF(request->postings.previous, struct posting, in_request);
        if (!posting->is_send)
            return wait_for_message(request->comm, posting->entry.envelope, posting->origin);
        return (struct wait){WAIT_SEND,       posting->receiver,    request->comm, posting->entry.envelope,
                             posting->origin, posting->awaits_match};
    }
    return (struct wait){};
}

struct wait wait_of(const struct rank *rank)
{
    const struct process *process = rank->process;
    const struct sought *sought = process->sought;
    if (rank->has_exited)
        return (struct wait){};
    if (sought)
        return sought->comm ? wait_for_message(sought->comm, sought->wanted, process->origin)
                            : wait_for_requests(sought->requests, sought->count, process->origin);
    if (!process->collective || process->collective_call != process->call_count)
        return wait_for_requests(process->awaited, process->awaited_count, process->origin);
    struct wait wait = wait_for_members(process->collective, process->origin);
    wait.is_unbuffered = process->awaits_members;
    return wait;
}

static const char *tag_text(int tag, char text[static 16])
{
    snprintf(text, 16, tag == MPI_ANY_TAG ? "any tag" : "tag %d", tag);
    return text;
}

const char *wait_text(const struct rank *rank, char text[WAIT_TEXT_BYTES])
{
    struct wait wait = wait_of(rank);
    char peer[24] = "any rank", tag[16], comm[CONTEXT_NAME_BYTES], what[80], alias[40] = "";
    if (wait.kind == WAIT_OTHER)
        return "";
    int position = wait.peer ? group_position(wait.comm->remote.group, wait.peer->id) : MPI_UNDEFINED;
    if (wait.peer)
        snprintf(peer, sizeof peer, "rank %d", wait.peer->id);
    if (wait.peer && position != MPI_UNDEFINED && position != wait.peer->id)
        snprintf(alias, sizeof alias, ", where that is rank %d", position);
    snprintf(what, sizeof what,
             wait.kind == WAIT_RECEIVE ? "a message from %s (%s)"
             : wait.kind == WAIT_SEND  ? "%s to receive (%s)"
                                       : "%s to join%.0s",
             peer, tag_text(wait.envelope.tag, tag));
    const char *name = wait.comm->object.name;
    snprintf(text, WAIT_TEXT_BYTES, " for %s on %s%s", what,
             name && *name ? name : context_name(wait.comm->context, comm), alias);
    return text;
}

/* How the send differs from what the wait is for, if that is in one way only. */
static const char *difference(const struct wait *wait, const struct context *context, const struct posting *send)
{
    bool has_source = !wait->peer || wait->peer == send->sender;
    bool has_tag = wait->envelope.tag == MPI_ANY_TAG || wait->envelope.tag == send->entry.envelope.tag;
    if (context != wait->comm->context)
        return has_source && has_tag ? "on another communicator" : nullptr;
    return has_source ? "with another tag" : has_tag ? "from another source" : nullptr;
}

static bool report_near_miss_in(const struct context *context, const struct rank *rank, const struct wait *wait)
{
    int member = context_member_of(context, rank);
    if (member == MPI_UNDEFINED)
        return false;
    LIST_EACH (node, &context->mailboxes[PLANE_POINT_TO_POINT][member].sends.entries) {
        const struct posting *send = CONTAINER_OF(node, struct posting, entry.in_order);
        const char *how = difference(wait, context, send);
        char name[CONTEXT_NAME_BYTES];
        if (how) {
            report_note(origin_place(send->origin, nullptr),
                        "near miss: rank %d has a message pending %s: %s of rank %d (tag %d) on %s", rank->id, how,
                        send->origin.call, send->sender->id, send->entry.envelope.tag, context_name(context, name));
            return true;
        }
    }
    return false;
}

bool wait_report_near_miss(const struct rank *rank, bool on_any_communicator)
{
    struct wait wait = wait_of(rank);
    if (wait.kind != WAIT_RECEIVE)
        return false;
    if (report_near_miss_in(wait.comm->context, rank, &wait))
        return true;
    if (!on_any_communicator)
        return false;
    LIST_EACH (node, &all_contexts) {
        const struct context *context = CONTAINER_OF(node, struct context, in_all);
        if (context != wait.comm->context && report_near_miss_in(context, rank, &wait))
            return true;
    }
    return false;
}

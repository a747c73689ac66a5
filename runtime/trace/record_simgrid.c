/* The calls on MPI_COMM_WORLD for which SimGrid has an action. Its reader ignores further fields, and ours uses them.
 */
#include "base/text.h"
#include "trace/record.h"

#include <string.h>

struct simgrid_form {
    const char *name, *action;
    bool (*write)(const struct simgrid_form *form, const struct invocation *call);
    /* For a collective. In this text `s` and `r` stand for the two sides' counts, `S` and `R` for their arrays, `<` and
     * `>` for their totals, `t` and `u` for their types, and `p` for the root. */
    const char *fields;
};

/* Counts are written in elements if SimGrid has a type of that size, and else in bytes. */
struct count_unit {
    int id;
    int64_t scale;
};

static struct count_unit unit_of(MPI_Datatype type)
{
    static const MPI_Datatype first_ids[] = {MPI_DOUBLE, MPI_INT, MPI_CHAR, MPI_SHORT, MPI_LONG, MPI_FLOAT, MPI_BYTE};
    int64_t number = type_number(type);
    for (size_t id = 0; id < COUNT_OF(first_ids); id++)
        if (first_ids[id] == type)
            return (struct count_unit){(int)id, 1};
    for (int id = 0; id < SIMGRID_TYPE_COUNT && number > 0; id++)
        if (simgrid_type_bytes[id] == number)
            return (struct count_unit){id, 1};
    return (struct count_unit){SIMGRID_BYTE, number < 0 ? -number : number};
}

static bool write_bare(const struct simgrid_form *form, const struct invocation *call)
{
    line_begin(call->recorder, form->action, false);
    line_end(call->recorder);
    return true;
}

/* `given` is a buffer, a count, a type, a peer and a tag. An `id` of 0 is for a blocking call. */
static void write_message(struct recorder *recorder, bool is_send, const union argument *given, int id,
                          struct recorded_request *request)
{
    int peer = (int)given[3].number, tag = (int)given[4].number, own = running_rank->id;
    struct count_unit unit = unit_of(given[2].pointer);
    if (peer == MPI_PROC_NULL)
        return;
    *request = (struct recorded_request){true, is_send ? own : peer, is_send ? peer : own, .tag = tag};
    line_begin(recorder, &(is_send ? "isend" : "irecv")[!id], false);
    if (peer == MPI_ANY_SOURCE)
        request->source_position = line_add_wildcard(recorder, request->source = SIMGRID_ANY_SOURCE);
    else
        line_add(recorder, peer);
    if (tag == MPI_ANY_TAG)
        request->tag_position = line_add_wildcard(recorder, request->tag = SIMGRID_ANY_TAG);
    else
        line_add(recorder, tag);
    line_add(recorder, given[1].number * unit.scale);
    line_add(recorder, unit.id);
    if (id)
        line_add(recorder, id);
    line_end(recorder);
}

static bool write_point_to_point(const struct simgrid_form *form, const struct invocation *call)
{
    int id = call->request ? handle_to_int(*(void **)argument_named(call, "request").pointer) : 0;
    write_message(call->recorder, *form->action == 's', call->arguments, id,
                  call->request ? call->request : &(struct recorded_request){});
    return true;
}

/* SimGrid's sendRecv has no tags, so with any it becomes two requests, under ids that no handle has. */
static bool write_exchange(const struct simgrid_form *form, const struct invocation *call)
{
    const union argument *given = call->arguments, *sent = given,
                         replaced[] = {given[0], given[1], given[2], given[5], given[6]};
    const union argument *received = text_ends_with(form->name, "replace") ? replaced : given + 5;
    struct recorder *recorder = call->recorder;
    bool has_both = sent[3].number != MPI_PROC_NULL && received[3].number != MPI_PROC_NULL;
    if (has_both && !sent[4].number && !received[4].number) {
        struct count_unit out = unit_of(sent[2].pointer), in = unit_of(received[2].pointer);
        const int64_t fields[] = {sent[1].number * out.scale, sent[3].number, received[1].number * in.scale,
                                  received[3].number,         out.id,         in.id};
        line_write(recorder, form->action, fields, COUNT_OF(fields), false);
        return true;
    }
    if (has_both && sent[3].number == running_rank->id && received[3].number == running_rank->id)
        return false; /* a copy, which takes no time */
    struct recorded_request sides[2];
    write_message(recorder, true, sent, has_both ? 1 : 0, &sides[0]);
    write_message(recorder, false, received, has_both ? 2 : 0, &sides[1]);
    for (int i = 0; i < 2 && has_both; i++)
        line_write(recorder, "wait", (int64_t[]){sides[i].source, sides[i].destination, sides[i].tag, i + 1, i == 0}, 5,
                   false);
    return true;
}

/* One side of a collective. */
struct side_given {
    int64_t count;
    int counts; /* the position of an array, or -1 */
    MPI_Datatype type;
    struct count_unit unit;
};

static struct side_given side_named(const struct invocation *call, const char *count, const char *counts,
                                    const char *type)
{
    const struct description *description = call->description;
    int count_at = description_find(description, count), type_at = description_find(description, type);
    count_at = count_at >= 0 ? count_at : description_find(description, "count");
    type_at = type_at >= 0 ? type_at : description_find(description, "datatype");
    MPI_Datatype handle = type_at >= 0 ? call->arguments[type_at].pointer : MPI_BYTE;
    return (struct side_given){count_at >= 0 ? call->arguments[count_at].number : 0,
                               description_find(description, counts), handle, unit_of(handle)};
}

static int64_t count_for(const struct invocation *call, const struct side_given *side, int peer)
{
    int64_t count = side->counts < 0 ? side->count
                                     : array_entry(call->description->parameters[side->counts].field,
                                                   call->arguments[side->counts].pointer, peer);
    return count * side->unit.scale;
}

/* Replaces the arguments that MPI ignores at this rank by values that a reader can use. */
static void settle_sides(const struct simgrid_form *form, const struct invocation *call, struct side_given sides[2])
{
    int root = description_find(call->description, "root"), own = running_rank->id;
    bool is_scatter = text_starts_with(form->action, "scatter");
    struct side_given *one = &sides[is_scatter], *all = &sides[!is_scatter];
    if (!strchr(form->fields, 'u'))
        return;
    if (root >= 0 && call->arguments[root].number != own) {
        *all = *one;
        all->count = strpbrk(form->fields, "SR") ? 0 : one->count;
    } else if (argument_named(call, is_scatter ? "recvbuf" : "sendbuf").pointer == MPI_IN_PLACE) {
        *one = *all;
    }
}

static bool write_collective(const struct simgrid_form *form, const struct invocation *call)
{
    struct recorder *recorder = call->recorder;
    struct side_given sides[2] = {side_named(call, "sendcount", "sendcounts", "sendtype"),
                                  side_named(call, "recvcount", "recvcounts", "recvtype")};
    settle_sides(form, call, sides);
    line_begin(recorder, form->action, false);
    for (const char *field = form->fields; *field; field++) {
        const struct side_given *side = &sides[strchr("rR>u", *field) != nullptr];
        int64_t total = 0;
        for (int peer = 0; strchr("SR<>", *field) && peer < rank_count(); peer++) {
            total += count_for(call, side, peer);
            if (*field == 'S' || *field == 'R')
                line_add(recorder, count_for(call, side, peer));
        }
        if (*field == 's' || *field == 'r')
            line_add(recorder, count_for(call, side, running_rank->id));
        else if (*field == 't' || *field == 'u')
            line_add(recorder, side->unit.id);
        else if (*field != 'S' && *field != 'R')
            line_add(recorder, *field == 'p' ? argument_named(call, "root").number : total);
    }
    int op = description_find(call->description, "op");
    if (op >= 0 && (simgrid_type_bytes[sides[0].unit.id] != type_number(sides[0].type) ||
                    op_number(call->arguments[op].pointer) != TRACE_OP_COMMUTATIVE)) {
        line_add(recorder, type_number(sides[0].type));
        line_add(recorder, op_number(call->arguments[op].pointer));
    }
    line_end(recorder);
    return true;
}

const struct simgrid_form *simgrid_form_named(const char *name)
{
    static const struct simgrid_form forms[] = {
        {"MPI_Init MPI_Init_thread", "init", write_bare, ""},
        {"MPI_Finalize", "finalize", write_bare, ""},
        {"MPI_Barrier", "barrier", write_bare, ""},
        {"MPI_Send MPI_Rsend MPI_Isend MPI_Irsend", "send", write_point_to_point, ""},
        {"MPI_Recv MPI_Irecv", "recv", write_point_to_point, ""},
        {"MPI_Sendrecv", "sendRecv", write_exchange, ""},
        {"MPI_Sendrecv_replace", "sendRecv", write_exchange, ""},
        {"MPI_Bcast", "bcast", write_collective, "spt"},
        {"MPI_Reduce", "reduce", write_collective, "s0pt"},
        {"MPI_Allreduce", "allreduce", write_collective, "s0t"},
        {"MPI_Scan", "scan", write_collective, "s0t"},
        {"MPI_Exscan", "exscan", write_collective, "s0t"},
        {"MPI_Reduce_scatter MPI_Reduce_scatter_block", "reducescatter", write_collective, "R0t"},
        {"MPI_Alltoall", "alltoall", write_collective, "srtu"},
        {"MPI_Allgather", "allgather", write_collective, "srtu"},
        {"MPI_Gather", "gather", write_collective, "srptu"},
        {"MPI_Scatter", "scatter", write_collective, "srptu"},
        {"MPI_Gatherv", "gatherv", write_collective, "sRptu"},
        {"MPI_Scatterv", "scatterv", write_collective, "Srptu"},
        {"MPI_Allgatherv", "allgatherv", write_collective, "sRtu"},
        {"MPI_Alltoallv", "alltoallv", write_collective, "<S>Rtu"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (text_is_among(name, forms[i].name))
            return &forms[i];
    return nullptr;
}

bool simgrid_write(const struct simgrid_form *form, const struct invocation *call)
{
    int comm = description_find(call->description, "comm");
    return (comm < 0 || call->arguments[comm].pointer == MPI_COMM_WORLD) && form->write(form, call);
}

/* SimGrid's actions, in both dialects, with what its recorder writes and its own replayer cannot read. */
#include "base/text.h"
#include "trace/replay.h"

/* A collective's request has no key but this in a trace of SimGrid's. */
static const uint64_t COLLECTIVE_KEY = (uint64_t)1 << 62;

struct action {
    const char *name, *usage;
    void (*run)(struct replayer *replayer, const struct action *action);
    int variant;
};

static bool is_old(const struct replayer *replayer)
{
    return replayer->trace->dialect == DIALECT_2014;
}

static int64_t count_at(const struct replayer *replayer, size_t field)
{
    return replay_integer(replayer, field, 0, LARGEST_FIELD);
}

static double amount_at(const struct replayer *replayer, size_t field)
{
    if (field >= replayer->fields.count || replayer->fields.items[field] < 0 || replayer->fields.items[field] > 1e100)
        replay_refuse(replayer, field);
    return replayer->fields.items[field];
}

static int root_at(const struct replayer *replayer, size_t field)
{
    return field < replayer->fields.count ? (int)replay_integer(replayer, field, 0, replayer->size - 1) : 0;
}

static int type_id_at(const struct replayer *replayer, size_t field)
{
    static bool has_warned;
    double given = field < replayer->fields.count ? replayer->fields.items[field] : replayer->default_type;
    if (is_old(replayer) && (given < 0 || given > SIMGRID_BYTE))
        return replayer->default_type;
    if (UNLIKELY(given == -1 && !has_warned)) {
        has_warned = true;
        report("warning: %s:%ld: SimGrid does not record the size of a derived type, so it counts as 0 bytes",
               replayer->place.file, replayer->place.line);
    }
    return field < replayer->fields.count ? (int)replay_integer(replayer, field, -1, SIMGRID_TYPE_COUNT - 1)
                                          : (int)given;
}

static MPI_Datatype type_at(const struct replayer *replayer, size_t field)
{
    static MPI_Datatype types[SIMGRID_TYPE_COUNT + 1];
    int id = type_id_at(replayer, field);
    if (UNLIKELY(!types[id + 1]))
        types[id + 1] = replay_type(id < 0 ? 0 : simgrid_type_bytes[id]);
    return types[id + 1];
}

static int peer_at(const struct replayer *replayer, size_t field, bool may_be_any)
{
    int peer = (int)replay_integer(replayer, field, SIMGRID_PROC_NULL, replayer->size - 1);
    if (LIKELY(peer >= 0))
        return peer;
    if (peer != SIMGRID_PROC_NULL && !(peer == SIMGRID_UNDEFINED || (may_be_any && peer == SIMGRID_ANY_SOURCE)))
        replay_refuse(replayer, field);
    return peer != SIMGRID_PROC_NULL && may_be_any ? MPI_ANY_SOURCE : MPI_PROC_NULL;
}

static int tag_at(const struct replayer *replayer, size_t field)
{
    int tag = (int)replay_integer(replayer, field, INT32_MIN, INT32_MAX);
    return tag == SIMGRID_ANY_TAG ? MPI_ANY_TAG : tag;
}

static uint64_t message_key(const struct replayer *replayer, int source, int destination, int tag)
{
    bool is_outgoing = source == replayer->rank;
    return map_pair(2 * ((is_outgoing ? destination : source) - MPI_PROC_NULL) + is_outgoing, tag);
}

/* In the 2014 dialect requests are a stack, so each has a key of its own. */
static void hold_request(struct replayer *replayer, uint64_t key, MPI_Request request)
{
    replay_hold(replayer, is_old(replayer) ? (uintptr_t)request : key, request, true);
}

static void run_nothing(struct replayer *replayer UNUSED, const struct action *action UNUSED)
{
}

static void run_init(struct replayer *replayer, const struct action *action UNUSED)
{
    replay_init(replayer);
    replayer->default_type = replayer->fields.count ? SIMGRID_DOUBLE : SIMGRID_BYTE;
    replayer->init_date = rank_date(running_rank);
}

static void run_finalize(struct replayer *replayer, const struct action *action UNUSED)
{
    if (!replayer->trace->is_ours || replayer->has_finalized)
        return;
    PMPI_Finalize();
    replayer->has_finalized = true;
}

/* Our own traces mark the work that a program asked for, which counts even with computation off. */
static void run_compute(struct replayer *replayer, const struct action *action UNUSED)
{
    double flops = amount_at(replayer, 0);
    if (options.measure_compute || is_old(replayer) || (replayer->trace->is_ours && replayer->fields.count > 1))
        rank_owe_flops(running_rank, flops);
}

static void run_sleep(struct replayer *replayer, const struct action *action UNUSED)
{
    if (running_rank->owed_flops > 0)
        rank_settle(running_rank);
    rank_owe_seconds(running_rank, amount_at(replayer, 0));
}

enum { IS_RECEIVE = 1, IS_IMMEDIATE = 2, IS_SYNCHRONOUS = 4 };

static void run_message(struct replayer *replayer, const struct action *action)
{
    bool is_receive = action->variant & IS_RECEIVE;
    size_t at = is_old(replayer) ? 1 : 2;
    int peer = peer_at(replayer, 0, is_receive), tag = is_old(replayer) ? 0 : tag_at(replayer, 1);
    int64_t count = replay_integer(replayer, at, is_receive ? -LARGEST_FIELD : 0, LARGEST_FIELD);
    MPI_Datatype type = type_at(replayer, at + 1);
    MPI_Request request;
    if (UNLIKELY(count < 0)) {
        PMPI_Probe(peer, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        count = LARGEST_FIELD;
    }
    void *buffer = replay_buffer(is_receive);
    bool is_synchronous = action->variant & IS_SYNCHRONOUS;
    if (action->variant == IS_RECEIVE)
        PMPI_Recv_c(buffer, count, type, peer, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else if (!(action->variant & IS_IMMEDIATE))
        (is_synchronous ? PMPI_Ssend_c : PMPI_Send_c)(buffer, count, type, peer, tag, MPI_COMM_WORLD);
    else if (is_receive)
        PMPI_Irecv_c(buffer, count, type, peer, tag, MPI_COMM_WORLD, &request);
    else
        (is_synchronous ? PMPI_Issend_c : PMPI_Isend_c)(buffer, count, type, peer, tag, MPI_COMM_WORLD, &request);
    if (!(action->variant & IS_IMMEDIATE))
        return;
    int own = replayer->rank;
    hold_request(replayer,
                 replayer->trace->is_ours
                     ? key_of_id(count_at(replayer, 4))
                     : message_key(replayer, is_receive ? peer : own, is_receive ? own : peer, tag),
                 request);
}

/* For a persistent receive SimGrid writes the rank's own number, and not the source. The size is in bytes. */
static void run_start(struct replayer *replayer, const struct action *action UNUSED)
{
    bool is_receive = peer_at(replayer, 0, false) == replayer->rank;
    count_at(replayer, 3);
    replayer->fields.items[0] = is_receive ? SIMGRID_ANY_SOURCE : replayer->fields.items[0];
    replayer->fields.items[3] = SIMGRID_BYTE;
    run_message(replayer, &(struct action){.variant = IS_IMMEDIATE | (is_receive ? IS_RECEIVE : 0)});
}

static void run_exchange(struct replayer *replayer, const struct action *action UNUSED)
{
    int destination = peer_at(replayer, 1, false), source = peer_at(replayer, 3, true);
    PMPI_Sendrecv_c(replay_buffer(0), count_at(replayer, 0), type_at(replayer, 4), destination, 0, replay_buffer(1),
                    count_at(replayer, 2), type_at(replayer, 5), source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Null if it has completed already. */
static struct held *request_named(struct replayer *replayer)
{
    if (is_old(replayer))
        return list_is_empty(&replayer->requests) ? nullptr
                                                  : CONTAINER_OF(replayer->requests.previous, struct held, in_order);
    if (replayer->trace->is_ours)
        return map_get(&replayer->held, key_of_id(count_at(replayer, 3)));
    int tag = tag_at(replayer, 2);
    if (tag < 0 && tag != MPI_ANY_TAG)
        return map_get(&replayer->held, COLLECTIVE_KEY);
    int destination = peer_at(replayer, 1, false);
    struct held *held = map_get(&replayer->held, message_key(replayer, peer_at(replayer, 0, true), destination, tag));
    bool may_be_started = !held && replayer->trace->is_simgrids && destination == replayer->rank;
    return may_be_started ? map_get(&replayer->held, message_key(replayer, MPI_ANY_SOURCE, destination, tag)) : held;
}

static void run_wait(struct replayer *replayer, const struct action *action UNUSED)
{
    struct held *held = request_named(replayer);
    if (held && !held->is_awaited) {
        held->is_awaited = true;
        VECTOR_PUSH(&replayer->awaited, held);
    }
    if (!replayer->trace->is_ours || !count_at(replayer, 4))
        replay_wait(replayer);
}

/* A request that completes stays as a null one, for the wait or test that follows. */
static void run_test(struct replayer *replayer, const struct action *action UNUSED)
{
    struct held *held = request_named(replayer);
    if (!held || held->is_awaited)
        return;
    MPI_Request request = held->handle;
    bool was_complete = request == MPI_REQUEST_NULL;
    if (!was_complete)
        PMPI_Test(&request, &(int){}, MPI_STATUS_IGNORE);
    held->handle = request;
    if (is_old(replayer))
        return;
    uint64_t key = held->key;
    replayer->arrays = held->arrays;
    held->arrays = nullptr;
    replay_release(replayer, held);
    if (!was_complete)
        replay_hold(replayer, key, request, true);
}

static void run_filetype(struct replayer *replayer, const struct action *action UNUSED)
{
    replay_filetype(replayer);
}

static void run_waitall(struct replayer *replayer, const struct action *action UNUSED)
{
    replay_wait_for_all(replayer);
}

static void run_waitany(struct replayer *replayer, const struct action *action UNUSED)
{
    size_t count = 0;
    int index;
    LIST_EACH (node, &replayer->requests)
        count++;
    MPI_Request *handles = (MPI_Request *)replay_array(replayer, count), *next = handles;
    LIST_EACH (node, &replayer->requests)
        *next++ = CONTAINER_OF(node, struct held, in_order)->handle;
    PMPI_Waitany((int)count, handles, &index, MPI_STATUS_IGNORE);
    LIST_EACH (node, &replayer->requests) {
        struct held *held = CONTAINER_OF(node, struct held, in_order);
        held->handle = *handles++;
        if (held->handle == MPI_REQUEST_NULL && !held->is_awaited && map_get(&replayer->held, held->key) == held)
            replay_release(replayer, held);
    }
}

/* The fields of a collective, whichever it has. */
struct collective_line {
    int64_t counts[2];
    const MPI_Count *arrays[2];
    MPI_Datatype types[2];
    MPI_Op op;
    double flops;
    int root;
};

static const MPI_Count *array_at(struct replayer *replayer, size_t field)
{
    count_at(replayer, field + replayer->size - 1);
    MPI_Count *counts = replay_array(replayer, replayer->size);
    for (int i = 0; i < replayer->size; i++)
        counts[i] = count_at(replayer, field + i);
    return counts;
}

/* Our own traces add the true type and operator of a reduction, if SimGrid's fields cannot say them. */
static void take_reduction(struct replayer *replayer, size_t field, struct collective_line *line)
{
    int64_t type = replay_integer(replayer, field, -LARGEST_FIELD, LARGEST_FIELD);
    int64_t scale = GREATER(llabs(type) / GREATER(datatype_find(line->types[0])->size, 1), 1);
    line->types[0] = replay_type(type);
    line->op = replay_op((enum trace_op)replay_integer(replayer, field + 1, TRACE_OP_ORDERED, TRACE_OP_COMMUTATIVE));
    line->counts[0] /= scale;
    for (int i = 0; line->arrays[1] && i < replayer->size; i++)
        ((MPI_Count *)line->arrays[1])[i] /= scale;
}

/* The letters are those of record_simgrid.c, with `f` for flops. */
static struct collective_line read_collective(struct replayer *replayer, const char *letters)
{
    struct collective_line line = {.op = replay_op(TRACE_OP_COMMUTATIVE)};
    size_t field = 0, count = replayer->fields.count;
    /* SimGrid's recorder leaves out a receive count of 0. */
    bool lacks_count = replayer->trace->is_simgrids && !is_old(replayer) &&
                       count + 1 == strlen(letters) + (strchr(letters, 'S') ? replayer->size - 1 : 0);
    for (const char *letter = letters; *letter; letter++) {
        int side = strchr("rRu", *letter) != nullptr;
        if (*letter == 's' || (*letter == 'r' && !lacks_count)) {
            line.counts[side] = count_at(replayer, field++);
        } else if (*letter == 'S' || *letter == 'R') {
            line.arrays[side] = array_at(replayer, field);
            field += replayer->size;
        } else if (*letter == 't' || *letter == 'u') {
            line.types[side] = type_at(replayer, field++);
        } else if (*letter == 'f') {
            line.flops = amount_at(replayer, field++);
        } else if (*letter == 'p') {
            line.root = root_at(replayer, field++);
        } else if (*letter != 'r') {
            count_at(replayer, field++);
        }
    }
    if (replayer->trace->is_ours && strchr(letters, 'f') && count > field)
        take_reduction(replayer, field, &line);
    return line;
}

enum collective_kind {
    BARRIER,
    BCAST,
    REDUCE,
    ALLREDUCE,
    SCAN,
    EXSCAN,
    REDUCE_SCATTER,
    ALLTOALL,
    ALLGATHER,
    GATHER,
    SCATTER,
    GATHERV,
    SCATTERV,
    ALLGATHERV,
    ALLTOALLV
};

static int start_collective(struct call *call, enum collective_kind kind, const struct collective_line *line)
{
    void *out = replay_buffer(0), *in = replay_buffer(1);
    struct numbers sent = {line->arrays[0], sizeof(MPI_Count)}, received = {line->arrays[1], sizeof(MPI_Count)};
    struct numbers zeroes = {replay_zeroes(), sizeof(MPI_Count)};
    const int64_t *counts = line->counts;
    const MPI_Datatype *types = line->types;
    MPI_Comm world = MPI_COMM_WORLD;
    switch (kind) {
    case BARRIER:
        return api_barrier(call, world);
    case BCAST:
        return api_bcast(call, out, counts[0], types[0], line->root, world);
    case REDUCE:
        return api_reduce(call, out, in, counts[0], types[0], line->op, line->root, world);
    case ALLREDUCE:
        return api_allreduce(call, out, in, counts[0], types[0], line->op, world);
    case SCAN:
    case EXSCAN:
        return api_scan(call, kind == SCAN, out, in, counts[0], types[0], line->op, world);
    case REDUCE_SCATTER:
        return received.values ? api_reduce_scatter(call, out, in, received, types[0], line->op, world)
                               : api_reduce_scatter_block(call, out, in, counts[0], types[0], line->op, world);
    case ALLTOALL:
    case ALLGATHER:
        return (kind == ALLTOALL ? api_alltoall : api_allgather)(call, AMONG_ALL, out, counts[0], types[0], in,
                                                                 counts[1], types[1], world);
    case GATHER:
    case SCATTER:
        return (kind == GATHER ? api_gather : api_scatter)(call, out, counts[0], types[0], in, counts[1], types[1],
                                                           line->root, world);
    case GATHERV:
        return api_gatherv(call, out, counts[0], types[0], in, received, zeroes, types[1], line->root, world);
    case SCATTERV:
        return api_scatterv(call, out, sent, zeroes, types[0], in, counts[1], types[1], line->root, world);
    case ALLGATHERV:
        return api_allgatherv(call, AMONG_ALL, out, counts[0], types[0], in, received, zeroes, types[1], world);
    default:
        return api_alltoallv(call, AMONG_ALL, out, sent, zeroes, types[0], in, received, zeroes, types[1], world);
    }
}

/* SimGrid writes MPI_Reduce_scatter_block as a zero for each element of a block, and then the type. */
static bool is_block_form(const struct replayer *replayer)
{
    bool is_block = replayer->trace->is_simgrids && replayer->fields.count > 0;
    for (size_t i = 0; is_block && i + 1 < replayer->fields.count; i++)
        is_block = replayer->fields.items[i] == 0;
    return is_block;
}

enum { NONBLOCKING = 1 << 8 };

static void run_collective(struct replayer *replayer, const struct action *action)
{
    static const char *const letters[] = {"",     "spt",   "sfpt",  "sft",   "sft",   "sft",  "Rft",   "srtu",
                                          "srtu", "srptu", "srptu", "sRptu", "Srptu", "sRtu", "<S>Rtu"};
    enum collective_kind kind = (enum collective_kind)(action->variant % NONBLOCKING);
    size_t count = replayer->fields.count, size = replayer->size;
    if (kind == ALLGATHERV && count > size + 3 && count <= 2 * size + 1)
        replayer->fields.count = size + 1; /* displacements, and no types */
    struct collective_line line = kind == REDUCE_SCATTER && is_block_form(replayer)
                                      ? (struct collective_line){{(int64_t)count - 1},
                                                                 .types = {type_at(replayer, count - 1)},
                                                                 replay_op(TRACE_OP_COMMUTATIVE)}
                                      : read_collective(replayer, letters[kind]);
    MPI_Request request;
    struct call call = {.name = action->name,
                        .form = action->variant & NONBLOCKING ? FORM_NONBLOCKING : FORM_BLOCKING,
                        .request = &request};
    call_enter(&call, CALL_COMMUNICATES);
    call_leave(&call, start_collective(&call, kind, &line));
    if (action->variant & NONBLOCKING)
        hold_request(replayer, COLLECTIVE_KEY, request);
    rank_owe_flops(running_rank, line.flops);
}

#define COLLECTIVE(name, usage, kind)                                                                                  \
    {name, name usage, run_collective, kind},                                                                          \
    {                                                                                                                  \
        "i" name, "i" name usage, run_collective, (kind) | NONBLOCKING                                                 \
    }
#define MESSAGE(name, variant) {name, name " PEER TAG COUNT [TYPE]", run_message, variant}
#define ACTION(name, usage, run) {name, name usage, run, 0}

static const struct action actions[] = {
    ACTION("init", "", run_init),
    ACTION("finalize", "", run_finalize),
    ACTION("comm_size", "", run_nothing),
    ACTION("comm_split", "", run_nothing),
    ACTION("comm_dup", "", run_nothing),
    ACTION("location", "", run_nothing),
    ACTION("compute", " FLOPS", run_compute),
    ACTION("sleep", " SECONDS", run_sleep),
    MESSAGE("send", 0),
    MESSAGE("isend", IS_IMMEDIATE),
    MESSAGE("ssend", IS_SYNCHRONOUS),
    MESSAGE("issend", IS_SYNCHRONOUS | IS_IMMEDIATE),
    MESSAGE("recv", IS_RECEIVE),
    MESSAGE("irecv", IS_RECEIVE | IS_IMMEDIATE),
    ACTION("sendrecv", " COUNT DESTINATION COUNT SOURCE [TYPE [TYPE]]", run_exchange),
    ACTION("wait", " SOURCE DESTINATION TAG", run_wait),
    ACTION("test", " SOURCE DESTINATION TAG", run_test),
    ACTION("start", " PEER TAG BYTES TYPE", run_start),
    ACTION("filetype", " EXTENT [OFFSET COUNT STRIDE BYTES]...", run_filetype),
    ACTION("waitall", "", run_waitall),
    ACTION("waitany", "", run_waitany),
    COLLECTIVE("barrier", "", BARRIER),
    COLLECTIVE("bcast", " COUNT [ROOT [TYPE]]", BCAST),
    COLLECTIVE("reduce", " COUNT FLOPS [ROOT [TYPE]]", REDUCE),
    COLLECTIVE("allreduce", " COUNT FLOPS [TYPE]", ALLREDUCE),
    COLLECTIVE("scan", " COUNT FLOPS [TYPE]", SCAN),
    COLLECTIVE("exscan", " COUNT FLOPS [TYPE]", EXSCAN),
    COLLECTIVE("reducescatter", " COUNTS... FLOPS [TYPE]", REDUCE_SCATTER),
    COLLECTIVE("alltoall", " COUNT COUNT [TYPE [TYPE]]", ALLTOALL),
    COLLECTIVE("allgather", " COUNT COUNT [TYPE [TYPE]]", ALLGATHER),
    COLLECTIVE("gather", " COUNT COUNT [ROOT [TYPE [TYPE]]]", GATHER),
    COLLECTIVE("scatter", " COUNT COUNT [ROOT [TYPE [TYPE]]]", SCATTER),
    COLLECTIVE("gatherv", " COUNT COUNTS... [ROOT [TYPE [TYPE]]]", GATHERV),
    COLLECTIVE("scatterv", " COUNTS... COUNT [ROOT [TYPE [TYPE]]]", SCATTERV),
    COLLECTIVE("allgatherv", " COUNT COUNTS... [TYPE [TYPE]]", ALLGATHERV),
    COLLECTIVE("alltoallv", " TOTAL COUNTS... TOTAL COUNTS... [TYPE [TYPE]]", ALLTOALLV),
};

int simgrid_action_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (text_equal(actions[i].name, name))
            return (int)i + 1;
    return 0;
}

void simgrid_replay(struct replayer *replayer, int number)
{
    const struct action *action = &actions[number - 1];
    replayer->usage = action->usage;
    action->run(replayer, action);
}

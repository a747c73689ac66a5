#include "mpi/roll_call.h"

#include "base/pool.h"
#include "mpi/check/finding.h"
#include "mpi/check/typemap.h"
#include "mpi/op.h"
#include "mpi/process.h"
#include "rank/output.h"

#include <inttypes.h>

struct witness {
    const struct rank *rank; /* null while nobody has said anything */
    struct origin origin;
};

struct claim {
    struct witness witness;
    int64_t value;
};

/* A roll stays until all have attended the next, so that each member can step from one to the next. */
struct roll {
    struct roll *next;
    uint32_t number;
    int absent;
    struct witness opener;
    struct claim root, op, bytes, types;
    const char *type_name;
    struct balance balance;
    VECTOR(struct request *) waiting;
};

void balance_add(struct balance *balance, int sender, int receiver, struct buffer data, bool is_sent)
{
    uint64_t sign = is_sent ? 1 : UINT64_MAX, bytes = sign * buffer_bytes(data);
    if (!bytes)
        return;
    uint64_t weight = hash_mix(map_pair(sender, receiver) + 1);
    balance->bytes += bytes;
    balance->by_sender += bytes * sender;
    balance->by_receiver += bytes * receiver;
    balance->mixed_bytes += bytes * weight;
    if (check_is_on(CHECK_SIGNATURES)) {
        uint64_t digest = typemap_digest(data.type, buffer_bytes(data));
        balance->mixed_types += sign * digest * weight;
        balance->has_raw_types |= !digest;
    }
}

static void note_witness(struct witness other)
{
    if (other.rank && other.rank != running_rank && other.origin.site)
        report_note(origin_place(other.origin, nullptr), "rank %d called %s here", other.rank->id, other.origin.call);
}

[[noreturn]] static COLD void mismatch(const struct context *context, struct witness own, struct witness other,
                                       const char *format, ...) PRINTF_LIKE(4);

static void mismatch(const struct context *context, struct witness own, struct witness other, const char *format, ...)
{
    char cause[256], name[CONTEXT_NAME_BYTES];
    FORMAT_ARGUMENTS(cause, format);
    output_flush_all();
    report_error("collective", origin_place(own.origin, own.rank), "rank %d: %s: mismatched collective on %s: %s",
                 own.rank->id, own.origin.call, context_name(context, name), cause);
    note_witness(other);
    process_stop(STATUS_MPI_ERROR);
}

static bool agrees(struct claim *claim, struct witness own, int64_t value)
{
    if (!claim->witness.rank)
        *claim = (struct claim){own, value};
    return LIKELY(claim->value == value);
}

static COLD void compare_types(struct roll *roll, struct witness own, struct buffer unit)
{
    uint64_t digest = typemap_digest(unit.type, buffer_bytes(unit));
    if (digest && !roll->types.witness.rank)
        roll->type_name = typemap_name(unit.type);
    if (digest && !agrees(&roll->types, own, (int64_t)digest) &&
        finding(CHECK_SIGNATURES, own.rank, own.origin, "type mismatch: its data is %s, where rank %d's is %s",
                typemap_name(unit.type), roll->types.witness.rank->id, roll->type_name))
        note_witness(roll->types.witness);
}

static void compare(const struct context *context, struct roll *roll, struct witness own, const struct answer *answer)
{
    if (answer->root >= 0 && !agrees(&roll->root, own, answer->root))
        mismatch(context, own, roll->root.witness, "its root is %d, where rank %d's is %" PRId64, answer->root,
                 roll->root.witness.rank->id, roll->root.value);
    if (answer->op >= 0 && !agrees(&roll->op, own, answer->op))
        mismatch(context, own, roll->op.witness, "its operator is %s, where rank %d's is %s", op_name(answer->op),
                 roll->op.witness.rank->id, op_name(roll->op.value));
    for (const struct buffer *unit = answer->units; unit < answer->units + COUNT_OF(answer->units); unit++) {
        if (!unit->type)
            continue;
        if (agrees(&roll->bytes, own, buffer_bytes(*unit))) {
            if (check_is_on(CHECK_SIGNATURES))
                compare_types(roll, own, *unit);
        } else if (!answer->may_differ_in_size && roll->bytes.witness.rank == own.rank) {
            mismatch(context, own, own,
                     "the size that it sends is %" PRId64 " bytes, but it expects %" PRId64 " from each",
                     roll->bytes.value, buffer_bytes(*unit));
        } else if (!answer->may_differ_in_size) {
            mismatch(context, own, roll->bytes.witness,
                     "its count and datatype give a size of %" PRId64 " bytes, where those of rank %d give %" PRId64,
                     buffer_bytes(*unit), roll->bytes.witness.rank->id, roll->bytes.value);
        }
    }
}

/* If one pair is at fault, the sums say which. */
static COLD void blame_pair(const struct context *context, const struct balance *balance, struct witness own)
{
    int64_t excess = (int64_t)balance->bytes;
    int64_t sender = excess ? (int64_t)balance->by_sender / excess : -1,
            receiver = excess ? (int64_t)balance->by_receiver / excess : -1;
    if (sender >= 0 && sender < context->size && receiver >= 0 && receiver < context->size &&
        balance->mixed_bytes == balance->bytes * hash_mix(map_pair(sender, receiver) + 1))
        mismatch(context, own, (struct witness){}, "the size that rank %d sends is %lld bytes %s than rank %d expects",
                 context_member(context, (int)sender)->id, llabs(excess), excess > 0 ? "more" : "less",
                 context_member(context, (int)receiver)->id);
    mismatch(context, own, (struct witness){}, "the sizes that ranks send are not those that their receivers expect");
}

static void merge(struct balance *sum, const struct balance *more)
{
    sum->bytes += more->bytes;
    sum->by_sender += more->by_sender;
    sum->by_receiver += more->by_receiver;
    sum->mixed_bytes += more->mixed_bytes;
    sum->mixed_types += more->mixed_types;
    sum->has_raw_types |= more->has_raw_types;
}

static void drop_oldest(struct context *context)
{
    struct roll *oldest = context->rolls;
    context->rolls = oldest->next;
    free((void *)oldest->waiting.items);
    pool_free(oldest, sizeof *oldest);
}

static void close_roll(struct context *context, struct roll *roll, struct witness own, bool may_differ_in_size)
{
    if (UNLIKELY(roll->balance.mixed_bytes) && !may_differ_in_size)
        blame_pair(context, &roll->balance, own);
    if (UNLIKELY(roll->balance.mixed_types) && !roll->balance.has_raw_types)
        finding(CHECK_SIGNATURES, own.rank, own.origin, "type mismatch between what ranks send and what they receive");
    VECTOR_EACH (request, &roll->waiting)
        request_end_operation(*request, 0);
    while (context->rolls != roll)
        drop_oldest(context);
}

void roll_attend(struct comm *comm, struct origin origin, const struct answer *answer)
{
    struct context *context = comm->context;
    struct process *process = running_process();
    struct witness own = {running_rank, origin};
    struct roll **link = comm->roll ? &comm->roll->next : &context->rolls;
    if (!*link) {
        *link = pool_allocate(sizeof **link);
        **link = (struct roll){.number = comm->roll ? comm->roll->number + 1 : 1, context->size, own};
        if (!context->attended)
            context->attended = NEW_ARRAY(uint32_t, context->size);
    }
    struct roll *roll = comm->roll = *link;
    context->attended[comm->local.first + comm->rank] = roll->number;
    process->collective = comm;
    process->collective_call = comm->attended_call = process->call_count;
    if (UNLIKELY(!calls_are_alike(origin.call, roll->opener.origin.call)) && !process->place)
        mismatch(context, own, roll->opener, "rank %d called %s at this point in the order", roll->opener.rank->id,
                 roll->opener.origin.call);
    if (answer) {
        compare(context, roll, own, answer);
        merge(&roll->balance, &answer->balance);
    }
    if (--roll->absent == 0)
        close_roll(context, roll, own, answer && answer->may_differ_in_size);
}

void roll_attend_once(struct comm *comm)
{
    if (comm->attended_call != running_process()->call_count && comm->context->size > 1)
        roll_attend(comm, running_process()->origin, nullptr);
}

void roll_await(const struct comm *comm, struct request *request)
{
    if (comm->roll->absent) {
        request->pending++;
        VECTOR_PUSH(&comm->roll->waiting, request);
    }
}

static const struct roll *oldest_open(const struct context *context)
{
    const struct roll *roll = context->rolls;
    return roll && !roll->absent ? roll->next : roll;
}

/* Every waiting member asks, so the search goes on from where it last ended. */
static struct rank *first_absent(const struct context *context, const struct roll *roll)
{
    static int member;
    for (member %= context->size; (int32_t)(context->attended[member] - roll->number) >= 0;)
        member = (member + 1) % context->size;
    return context_member(context, member);
}

struct rank *roll_find_absent(const struct comm *comm)
{
    const struct roll *open = oldest_open(comm->context);
    return open && comm->roll && (int32_t)(comm->roll->number - open->number) >= 0 ? first_absent(comm->context, open)
                                                                                   : nullptr;
}

void rolls_check_complete(const struct context *context)
{
    const struct roll *open = oldest_open(context);
    if (open && !open->opener.rank->command->is_replay)
        mismatch(context, open->opener, (struct witness){}, "rank %d%s never made the call",
                 first_absent(context, open)->id, open->absent > 1 ? " and others" : "");
}

void rolls_destroy(struct context *context)
{
    rolls_check_complete(context);
    while (context->rolls)
        drop_oldest(context);
    free(context->attended);
}

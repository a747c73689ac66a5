/*
 * Collective access. The ranks tell one another their ranges. If those interleave, the span is cut into a domain for
 * each aggregator, which exchanges the pieces with their owners and accesses its domain in large blocks.
 */
#include "base/text.h"
#include "mpi/collective/assembly.h"
#include "mpi/collective/collectives.h"
#include "mpi/file/access.h"

#include <inttypes.h>

/* Every rank may have a message for every aggregator, so their default number is bounded. */
enum { MOST_AGGREGATORS = 32, DEFAULT_BLOCK_BYTES = 16 << 20 };

struct domains {
    int64_t start, end, length; /* the last may be shorter, or empty */
    int count;
};

static int64_t hinted(const struct file *file, const char *key, int64_t otherwise)
{
    const char *text = info_get(file->comm->object.hints, key);
    int64_t value;
    return text && text_to_integer(text, &value) && value > 0 ? value : otherwise;
}

static int by_start(const void *a, const void *b)
{
    const struct access *x = *(struct access *const *)a, *y = *(struct access *const *)b;
    return (x->start > y->start) - (x->start < y->start);
}

/* Returns whether the ranges interleave. */
static bool find_span(struct access *const *accesses, int count, struct domains *domains)
{
    struct access **sorted = (struct access **)memory_duplicate((const void *)accesses, count * sizeof *accesses);
    bool interleave = false;
    qsort((void *)sorted, count, sizeof *sorted, by_start);
    for (int i = 0; i < count; i++) {
        if (!sorted[i]->bytes)
            continue;
        interleave |= sorted[i]->start < domains->end;
        domains->start = domains->end ? domains->start : sorted[i]->start;
        domains->end = GREATER(domains->end, sorted[i]->end);
    }
    free((void *)sorted);
    return interleave;
}

static int aggregator_of(const struct domains *domains, int64_t domain, int ranks)
{
    return (int)(domain * ranks / domains->count);
}

static void share_out(struct access *const *accesses, int count, int client, const struct domains *domains)
{
    struct access *access = accesses[client];
    int64_t position = access->position, limit = position + access->bytes;
    while (position < limit) {
        int64_t domain = (view_seek(&access->file->view, position).offset - domains->start) / domains->length;
        domain = LESSER(GREATER(domain, 0), domains->count - 1);
        int64_t next = view_position_at(&access->file->view, domains->start + (domain + 1) * domains->length, limit);
        next = next > position ? next : limit; /* copies of the filetype overlap */
        int aggregator = aggregator_of(domains, domain, count);
        if (options.log_file_access)
            report("io: rank %d exchanges %" PRId64 " bytes with aggregator %d", client, next - position, aggregator);
        accesses[aggregator]->work.bytes += next - position;
        if (aggregator != client) {
            VECTOR_PUSH(&access->aggregators, (struct share){aggregator, next - position});
            VECTOR_PUSH(&accesses[aggregator]->clients, (struct share){client, next - position});
        }
        position = next;
    }
}

static void plan_exchange(struct access *const *accesses, int count, struct domains *domains)
{
    const struct file *file = accesses[0]->file;
    int64_t wanted = hinted(file, "cb_nodes", LESSER(file->opening->host_count, MOST_AGGREGATORS));
    domains->count = (int)LESSER(wanted, count);
    domains->length = divide_up(domains->end - domains->start, domains->count);
    for (int i = 0; i < count; i++)
        accesses[i]->work = (struct storage_work){.is_write = accesses[i]->is_write};
    for (int i = 0; i < count; i++)
        share_out(accesses, count, i, domains);
    for (int domain = 0; domain < domains->count; domain++) {
        int aggregator = aggregator_of(domains, domain, count);
        struct storage_work *work = &accesses[aggregator]->work;
        int64_t start = LESSER(domains->start + domain * domains->length, domains->end);
        int64_t end = LESSER(start + domains->length, domains->end);
        work->bytes = LESSER(work->bytes, end - start); /* pieces that overlap are merged */
        work->pieces = divide_up(end - start, hinted(file, "cb_buffer_size", DEFAULT_BLOCK_BYTES));
        work->pieces = LESSER(work->pieces, work->bytes);
        if (options.log_file_access)
            report("io: aggregator %d has the domain [%" PRId64 ", %" PRId64 ")", aggregator, start, end);
    }
}

static void transfer_for_all(const struct attendee *attendees, int count, const struct operands *own UNUSED)
{
    struct access **accesses = NEW_ARRAY(struct access *, count);
    bool agree = true;
    for (int i = 0; i < count; i++) {
        struct access *access = accesses[i] = attendees[i].operands.detail;
        agree &= access->is_write == accesses[0]->is_write;
        if (access->is_ordered) {
            access->position = access->file->opening->shared_pointer;
            access->file->opening->shared_pointer += access->bytes;
        }
    }
    for (int i = 0; i < count && !agree; i++)
        accesses[i]->error = MPI_ERR_NOT_SAME;
    transfer(accesses, count);
    for (int i = 0; i < count && options.log_file_access; i++)
        report("io: rank %d has %" PRId64 " bytes in [%" PRId64 ", %" PRId64 ")", i, accesses[i]->bytes,
               accesses[i]->start, accesses[i]->end);
    struct domains domains = {};
    const char *buffering = info_get(accesses[0]->file->comm->object.hints, "collective_buffering");
    if (find_span(accesses, count, &domains) && !(buffering && text_equal(buffering, "false")))
        plan_exchange(accesses, count, &domains);
    free((void *)accesses);
}

/* Recursive doubling of one range, since only the extremes matter and a million ranks cannot each hear from all. */
static void tell_ranges(struct schedule *plan, const struct operands *operands UNUSED)
{
    for (int64_t distance = 1; distance < plan->size; distance *= 2)
        schedule_exchange(plan, 2 * sizeof(MPI_Offset), schedule_peer(plan, distance), schedule_peer(plan, -distance));
}

static void exchange(struct schedule *plan, const struct access *access)
{
    VECTOR_EACH (share, access->is_write ? &access->clients : &access->aggregators)
        schedule_post_receive(plan, share->peer);
    VECTOR_EACH (share, access->is_write ? &access->aggregators : &access->clients)
        schedule_post_send(plan, share->bytes, share->peer);
    schedule_wait(plan);
}

void access_together(struct schedule *plan, const struct operands *operands)
{
    struct access *access = operands->detail;
    assemble(plan, operands, transfer_for_all, tell_ranges);
    if (access->is_write)
        exchange(plan, access);
    access_work(access);
    if (!access->is_write)
        exchange(plan, access);
    access_end(plan, access);
}

#include "mpi/collective/assembly.h"

#include "base/pool.h"
#include "mpi/meeting.h"
#include "rank/fold/marks.h"
#include "rank/swap.h"

/* Vectors are reduced in pieces this large, so that the partial results stay in the first-level cache. */
enum { PIECE_BYTES = 8192 };

struct assembly {
    int absent, inside;
    VECTOR(struct request *) early; /* have had their time, and wait for the data */
    struct attendee attendees[];
};

static void locate_arrays(struct blocks *blocks)
{
    if (blocks->counts.values) {
        blocks->counts.values = rank_address(blocks->first.rank, blocks->counts.values);
        blocks->displacements.values = rank_address(blocks->first.rank, blocks->displacements.values);
    }
}

static size_t assembly_bytes(int size)
{
    return sizeof(struct assembly) + size * sizeof(struct attendee);
}

void assemble(struct schedule *plan, const struct operands *operands, assembly_function *move,
              collective_function *pattern)
{
    void **slot = meeting_attend(meeting_key(schedule_next_key(plan), (uintptr_t)move), plan->size);
    struct assembly *assembly = *slot;
    if (!assembly) {
        assembly = *slot = pool_allocate(assembly_bytes(plan->size));
        *assembly = (struct assembly){.absent = plan->size, .inside = plan->size};
    }
    assembly->attendees[plan->rank] = (struct attendee){*operands, plan};
    if (--assembly->absent == 0) {
        for (int i = 0; swap_is_used && i < plan->size; i++) {
            locate_arrays(&assembly->attendees[i].operands.send);
            locate_arrays(&assembly->attendees[i].operands.receive);
        }
        move(assembly->attendees, plan->size, operands);
        VECTOR_EACH (request, &assembly->early)
            request_end_operation(*request, 0);
    }

    pattern(plan, operands);

    if (assembly->absent) {
        plan->round->pending++;
        VECTOR_PUSH(&assembly->early, plan->round);
        schedule_wait(plan);
    }
    if (--assembly->inside == 0) {
        free((void *)assembly->early.items);
        pool_free(assembly, assembly_bytes(plan->size));
    }
}

struct piece {
    const struct fold *fold;
    int64_t first, count;
    int paired; /* how many of the first leaves are pairs of ranks */
};

struct partial {
    struct buffer buffer; /* with no type if there is nothing */
    bool is_temporary;
};

static struct partial contribution(const struct piece *piece, int rank)
{
    if (rank >= piece->fold->count)
        return (struct partial){};
    return (struct partial){buffer_slice(piece->fold->attendees[rank].operands.send.first, piece->first, piece->count),
                            false};
}

static struct partial combine(const struct piece *piece, struct partial left, struct partial right)
{
    if (!right.buffer.type)
        return left;
    const struct operands *own = piece->fold->own;
    struct buffer result =
        right.is_temporary ? right.buffer : buffer_allocate_like(buffer_slice(own->send.first, 0, piece->count));
    op_combine(&own->op, left.buffer, right.buffer, result);
    if (left.is_temporary)
        buffer_free(left.buffer);
    return (struct partial){result, true};
}

/* Of the `count` leaves that start at `first` and are `step` apart. */
static struct partial fold_tree(const struct piece *piece, int first, int step, int count, bool farthest_first)
{
    if (count == 1 && first < piece->paired)
        return combine(piece, contribution(piece, 2 * first), contribution(piece, 2 * first + 1));
    if (count == 1)
        return contribution(piece, first + piece->paired);
    int inner_step = farthest_first ? 2 * step : step;
    struct partial left = fold_tree(piece, first, inner_step, count / 2, farthest_first);
    return combine(
        piece, left,
        fold_tree(piece, first + (farthest_first ? step : count / 2), inner_step, count / 2, farthest_first));
}

static struct partial fold_piece(struct piece *piece, int owner)
{
    int count = piece->fold->count, leaves = power_of_two_below(count);
    enum fold_order order = piece->fold->own->op.is_commutative || piece->fold->order == FOLD_BINOMIAL
                                ? piece->fold->order
                                : FOLD_BUTTERFLY;
    if (order == FOLD_BINOMIAL)
        return fold_tree(piece, 0, 1, leaves < count ? 2 * leaves : leaves, false);
    if (order == FOLD_BUTTERFLY || order == FOLD_HALVING) {
        piece->paired = count - leaves;
        return fold_tree(piece, 0, 1, leaves, order == FOLD_HALVING);
    }
    int step = order == FOLD_RING ? 1 : count - 1, rank = order == FOLD_RING ? (owner + 1) % count : owner;
    struct partial sum = contribution(piece, rank);
    for (int i = 1; i < count; i++) {
        rank = (rank + step) % count;
        sum = combine(piece, contribution(piece, rank), sum);
    }
    return sum;
}

/* Vectors of different lengths would be read past their end. */
static bool lengths_agree(const struct fold *fold)
{
    struct buffer own = fold->own->send.first;
    bool agree = true;
    for (int i = 0; i < fold->count; i++)
        agree &= fold->attendees[i].operands.send.first.count == own.count &&
                 fold->attendees[i].operands.send.first.type->size == own.type->size;
    for (int i = 0; i < fold->count && !agree; i++)
        schedule_note_error(fold->attendees[i].plan, MPI_ERR_TRUNCATE);
    return agree;
}

/* How many of the next elements have no result, since some rank's are folded. */
static int64_t meaningless_count(const struct fold *fold, int64_t first, int64_t count)
{
    for (int i = 0; i < fold->count; i++) {
        bool is_folded;
        int64_t run = buffer_run(buffer_slice(fold->attendees[i].operands.send.first, first, count), &is_folded);
        if (is_folded)
            return run;
    }
    return 0;
}

void fold_block(const struct fold *fold, int owner, int64_t first, int64_t count, int to, int64_t to_offset)
{
    const struct datatype *type = fold->own->send.first.type;
    if (!lengths_agree(fold) || type->size == 0)
        return;
    int64_t most = GREATER(PIECE_BYTES / GREATER(type->extent, type->size), 1);
    for (int64_t done = 0, step; done < count; done += step) {
        step = marks_exist() ? meaningless_count(fold, first + done, count - done) : 0;
        if (step)
            continue;
        step = LESSER(most, count - done);
        struct piece piece = {fold, first + done, step, 0};
        struct partial result = fold_piece(&piece, owner);
        for (int i = GREATER(to, 0); i < (to == TO_EVERYONE ? fold->count : to + 1); i++)
            buffer_copy(buffer_slice(fold->attendees[i].operands.receive.first, to_offset + done, piece.count),
                        result.buffer);
        if (result.is_temporary)
            buffer_free(result.buffer);
    }
}

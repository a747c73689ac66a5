/*
 * Moves bytes between streams and a file, in the order of their offsets. Short pieces, of any number of ranks, gather
 * in a window that takes one system call each way.
 */
#include "base/heap.h"
#include "mpi/file/access.h"
#include "mpi/process.h"
#include "rank/fold/marks.h"
#include "rank/swap.h"

/* A system call costs about as much as copying this far, in and out. */
enum { WINDOW_BYTES = 512 << 10, NEAR_BYTES = 8 << 10 };

struct mover {
    struct heap_node node;
    const struct access *access;
    struct view_cursor cursor;
    char *memory;
    int64_t done, limit; /* in the stream; no byte between them is folded */
};

/* Passes folded bytes, and takes its place in the queue unless it has ended. */
static void requeue(struct heap *queue, struct mover *mover)
{
    const struct access *access = mover->access;
    while (mover->done == mover->limit && mover->done < access->bytes) {
        bool is_folded = false;
        int64_t rest = access->bytes - mover->done;
        mover->limit +=
            marks_exist() ? (int64_t)marks_run(access->stream.address + mover->done, rest, &is_folded) : rest;
        if (is_folded)
            mover->done = mover->limit;
        else
            mover->cursor = view_seek(&access->file->view, access->position + mover->done);
    }
    if (mover->done < access->bytes)
        heap_set(queue, &mover->node, (double)mover->cursor.offset);
    else if (mover->node.position)
        heap_remove(queue, &mover->node);
}

static struct mover *first_in(const struct heap *queue)
{
    return CONTAINER_OF(heap_top(queue).node, struct mover, node);
}

static bool is_in_window(int64_t offset, int64_t start)
{
    return (uint64_t)(offset - start) < WINDOW_BYTES;
}

/* Returns how far into the window it came. */
static int64_t copy_in_window(struct mover *mover, char *window, int64_t start)
{
    const struct view view = mover->access->file->view;
    struct view_cursor cursor = mover->cursor;
    char *memory = mover->memory + mover->done, *limit = mover->memory + mover->limit;
    int64_t reach = 0;
    for (bool is_write = mover->access->is_write; memory < limit && is_in_window(cursor.offset, start);) {
        int64_t at = cursor.offset - start, bytes = LESSER(LESSER(cursor.length, limit - memory), WINDOW_BYTES - at);
        int64_t stride = 0;
        int64_t more = bytes == cursor.strip->bytes
                           ? view_skip_alike(&view, &cursor, WINDOW_BYTES - at - bytes, limit - memory - bytes, &stride)
                           : 0;
        if (is_write)
            copy_blocks(bytes, window + at, stride, memory, bytes, 1 + more);
        else
            copy_blocks(bytes, memory, bytes, window + at, stride, 1 + more);
        memory += (1 + more) * bytes;
        reach = GREATER(reach, at + more * stride + bytes);
        view_advance(&view, &cursor, bytes);
    }
    mover->cursor = cursor;
    mover->done = memory - mover->memory;
    return reach;
}

/* No piece lies past `bound`. */
static int move_window(struct heap *queue, struct store *store, bool is_write, int64_t bound)
{
    static char *window;
    if (!window)
        window = memory_allocate(WINDOW_BYTES);
    int64_t start = first_in(queue)->cursor.offset, reach = 0;
    int error = store_move(store, false, window, LESSER(bound - start, WINDOW_BYTES), start);
    while (!error && queue->count && is_in_window(first_in(queue)->cursor.offset, start)) {
        struct mover *mover = first_in(queue);
        int64_t own_reach = copy_in_window(mover, window, start);
        reach = GREATER(reach, own_reach);
        requeue(queue, mover);
    }
    return error || !is_write ? error : store_move(store, true, window, reach, start);
}

/* Whether another piece, of any rank, starts soon after the first in the queue. */
static bool has_near_successor(struct heap *queue)
{
    struct mover *mover = first_in(queue);
    struct view_cursor next = mover->cursor;
    int64_t near = next.offset + NEAR_BYTES;
    bool has_more = next.length < mover->limit - mover->done;
    if (has_more)
        view_advance(&mover->access->file->view, &next, next.length);
    heap_remove(queue, &mover->node);
    bool is_near = (has_more && next.offset <= near) || (queue->count && first_in(queue)->cursor.offset <= near);
    heap_set(queue, &mover->node, (double)mover->cursor.offset);
    return is_near;
}

static int move_all(struct heap *queue, struct store *store, bool is_write, int64_t bound)
{
    int error = MPI_SUCCESS;
    while (queue->count && !error) {
        if (has_near_successor(queue)) {
            error = move_window(queue, store, is_write, bound);
            continue;
        }
        struct mover *mover = first_in(queue);
        int64_t bytes = LESSER(mover->cursor.length, mover->limit - mover->done);
        error = store_move(store, is_write, mover->memory + mover->done, bytes, mover->cursor.offset);
        mover->done += bytes;
        view_advance(&mover->access->file->view, &mover->cursor, bytes);
        requeue(queue, mover);
    }
    return error;
}

/* A replay does not know how long its files were, so its reads are whole. */
static void locate(struct access *access, int64_t file_size)
{
    const struct view *view = &access->file->view;
    if (!access->error && !view_reaches(view, (__int128)access->position + access->bytes))
        access->error = MPI_ERR_ARG;
    if (access->error)
        access->bytes = 0;
    int64_t limit = access->position + access->bytes;
    if (access->bytes && !access->is_write && !running_process()->place &&
        view_seek(view, limit - 1).offset >= file_size)
        access->bytes = GREATER(view_position_at(view, file_size, limit) - access->position, 0);
    if (!access->bytes)
        return;
    int64_t last = access->position + access->bytes - 1;
    access->start = view_seek(view, access->position).offset;
    access->end = GREATER(view_seek(view, last).offset, access->start) + 1;
    access->work = (struct storage_work){access->bytes, view_pieces(view, access->position, last), access->is_write};
}

void transfer(struct access *const *accesses, int count)
{
    struct store *store = accesses[0]->file->opening->store;
    bool is_write = accesses[0]->is_write;
    int64_t file_size = is_write ? 0 : store_size(store), end = 0, bound = 0;
    struct mover *movers = NEW_ARRAY(struct mover, count);
    struct heap queue = {};
    for (int i = 0; i < count; i++) {
        struct access *access = accesses[i];
        locate(access, file_size);
        end = GREATER(end, access->end);
        bound = GREATER(bound, access->end + access->file->view.reach); /* pieces that are read may overlap */
        if (!access->bytes || !store_has_data(store))
            continue;
        struct buffer stream = access->stream;
        movers[i] = (struct mover){.access = access,
                                   .memory = stream.rank ? rank_address(stream.rank, stream.address) : stream.address};
        requeue(&queue, &movers[i]);
    }
    int error = move_all(&queue, store, is_write, bound);
    if (!error && is_write && (marks_exist() || !store_has_data(store)))
        error = store_extend(store, end);
    for (int i = 0; i < count && error; i++)
        accesses[i]->error = error;
    heap_destroy(&queue);
    free(movers);
}

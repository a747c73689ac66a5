#include "mpi/file/view.h"

static const int64_t LARGEST_OFFSET = (int64_t)1 << 62;

static void add_strips(struct view *view, const struct shape *shape, int64_t base)
{
    base += shape->offset;
    for (int64_t repeat = 0; shape->inner && repeat < shape->count; repeat++)
        for (size_t i = 0; i < shape->inner->count; i++)
            add_strips(view, &shape->inner->shapes[i], base + repeat * shape->stride);
    if (shape->inner || !shape->count || !shape->bytes)
        return;
    VECTOR_PUSH(&view->strips,
                (struct strip){base, shape->count, shape->stride, shape->bytes, view->size, view->piece_count});
    view->size += shape->count * shape->bytes;
    view->piece_count += shape->count;
}

void view_create(struct view *view, int64_t displacement, const struct datatype *type)
{
    *view = (struct view){displacement, .extent = type->extent, .reach = type->true_ub};
    add_strips(view, &type->shape, 0);
    if (view->piece_count == 1 && view->size == view->extent)
        view->size = view->extent = view->strips.items->bytes = LARGEST_OFFSET;
}

bool view_is_endless(const struct view *view)
{
    return view->size == LARGEST_OFFSET;
}

bool view_is_ordered(const struct view *view, bool may_overlap)
{
    __int128 lowest = 0;
    VECTOR_EACH (strip, &view->strips) {
        int64_t step = may_overlap ? 0 : strip->bytes;
        if (strip->offset < lowest || (strip->count > 1 && strip->stride < step))
            return false;
        lowest = (__int128)strip->offset + (__int128)(strip->count - 1) * strip->stride + step;
    }
    return view->extent >= 0;
}

void view_destroy(struct view *view)
{
    free(view->strips.items);
}

bool view_reaches(const struct view *view, __int128 position)
{
    return position < LARGEST_OFFSET &&
           position / GREATER(view->size, 1) * view->extent + view->displacement + view->reach < LARGEST_OFFSET;
}

struct view_cursor view_seek(const struct view *view, int64_t position)
{
    if (!view->size)
        return (struct view_cursor){.offset = view->displacement};
    int64_t copy = position / view->size, within = position % view->size;
    const struct strip *strip = view->strips.items;
    for (size_t count = view->strips.count; count > 1; count -= count / 2)
        strip += strip[count / 2].position <= within ? count / 2 : 0;
    int64_t repeat = (within - strip->position) / strip->bytes, skipped = (within - strip->position) % strip->bytes;
    return (struct view_cursor){view->displacement + copy * view->extent + strip->offset + repeat * strip->stride +
                                    skipped,
                                strip->bytes - skipped, repeat, copy, strip};
}

int64_t view_position_at(const struct view *view, int64_t offset, int64_t limit)
{
    int64_t low = 0;
    for (int64_t high = view->size ? limit : 0; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (view_reaches(view, middle) && view_seek(view, middle).offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t piece_at(const struct view *view, int64_t position)
{
    struct view_cursor cursor = view_seek(view, position);
    return cursor.strip ? cursor.copy * view->piece_count + cursor.strip->piece + cursor.repeat : 0;
}

int64_t view_pieces(const struct view *view, int64_t first, int64_t last)
{
    return piece_at(view, last) - piece_at(view, first) + 1;
}

/* Which bytes of a file a rank sees. A *position* counts those bytes, and an *offset* all the file's. */
#pragma once

#include "mpi/datatype.h"

/* `count` pieces of `bytes`, `stride` apart, within one copy of the filetype. */
struct strip {
    int64_t offset, count, stride, bytes;
    int64_t position, piece; /* how many bytes and pieces come before it */
};

struct view {
    int64_t displacement, size, extent, piece_count;
    int64_t reach; /* the highest offset in one copy */
    VECTOR(struct strip) strips;
};

/* The type is committed. */
void view_create(struct view *view, int64_t displacement, const struct datatype *type);
/* Whether its offsets start from 0 or more, and never go down. */
bool view_is_ordered(const struct view *view, bool may_overlap);
/* It has no gaps, and so is one piece. */
bool view_is_endless(const struct view *view);
void view_destroy(struct view *view);

/* Whether positions up to this one have offsets that a file can have. */
bool view_reaches(const struct view *view, __int128 position);
/* The first position below `limit` that lies at or after the offset, or else `limit`. */
int64_t view_position_at(const struct view *view, int64_t offset, int64_t limit);

struct view_cursor {
    int64_t offset, length; /* of what is left of the piece */
    int64_t repeat, copy;
    const struct strip *strip;
};

struct view_cursor view_seek(const struct view *view, int64_t position);
/* Of the positions [first, last]. */
int64_t view_pieces(const struct view *view, int64_t first, int64_t last);

/* By at most the cursor's length. */
static inline void view_advance(const struct view *view, struct view_cursor *cursor, int64_t bytes)
{
    cursor->offset += bytes;
    if ((cursor->length -= bytes) > 0)
        return;
    if (++cursor->repeat == cursor->strip->count) {
        cursor->repeat = 0;
        if (++cursor->strip == view->strips.items + view->strips.count) {
            cursor->strip = view->strips.items;
            cursor->copy++;
        }
    }
    cursor->offset = view->displacement + cursor->copy * view->extent + cursor->strip->offset +
                     cursor->repeat * cursor->strip->stride;
    cursor->length = cursor->strip->bytes;
}

/*
 * From the start of a piece, moves on by as many equally spaced ones as lie within `distance` and hold at most `bytes`.
 * Returns how many.
 */
static inline int64_t view_skip_alike(const struct view *view, struct view_cursor *cursor, int64_t distance,
                                      int64_t bytes, int64_t *stride)
{
    bool is_by_copies = view->piece_count == 1;
    int64_t left = is_by_copies ? INT64_MAX : cursor->strip->count - cursor->repeat - 1;
    *stride = is_by_copies ? view->extent : cursor->strip->stride;
    if (!left || *stride <= 0)
        return 0;
    int64_t count = LESSER(left, LESSER(distance / *stride, bytes / cursor->length));
    *(is_by_copies ? &cursor->copy : &cursor->repeat) += count;
    cursor->offset += count * *stride;
    return count;
}

#include "mpi/layout.h"

#include "rank/swap.h"

#include <string.h>

/* A list this short is copied into its parent's, where it may merge with its neighbours. */
enum { LONGEST_INLINED = 8 };

static int depth_of(const struct shape *shape)
{
    return shape->inner ? shape->inner->depth : 0;
}

/* Succeeds where the repetition needs no further level. */
static bool try_repeat(struct shape *shape, int64_t count, int64_t stride)
{
    if (count == 0 || shape->count == 0) {
        *shape = (struct shape){0};
    } else if (count > 1 && shape->count == 1) {
        shape->count = count;
        shape->stride = stride;
    } else if (count > 1 && shape->count * shape->stride == stride) {
        shape->count *= count;
    } else if (count > 1) {
        return false;
    }
    if (!shape->inner && shape->count > 1 && shape->stride == shape->bytes)
        *shape = (struct shape){shape->offset, 1, 0, shape->count * shape->bytes, NULL};
    return true;
}

static struct shape own_layout(struct shape *shapes, size_t count, struct layout **owned)
{
    struct layout *layout = NEW(struct layout);
    *layout = (struct layout){*owned, 1, count, shapes};
    for (size_t i = 0; i < count; i++)
        layout->depth = GREATER(layout->depth, 1 + depth_of(&shapes[i]));
    *owned = layout;
    return (struct shape){.count = 1, .inner = layout};
}

struct shape shape_repeat(struct shape shape, int64_t count, int64_t stride, struct layout **owned)
{
    if (!try_repeat(&shape, count, stride)) {
        shape = own_layout(memory_duplicate(&shape, sizeof shape), 1, owned);
        try_repeat(&shape, count, stride);
    }
    return shape;
}

static bool try_merge(struct shape *last, struct shape next)
{
    if (last->inner != next.inner || next.count != 1)
        return false;
    if (!next.inner && last->count == 1 && last->offset + last->bytes == next.offset) {
        last->bytes += next.bytes;
        return true;
    }
    if (last->bytes != next.bytes || (last->count > 1 && last->offset + last->count * last->stride != next.offset))
        return false;
    if (last->count++ == 1)
        last->stride = next.offset - last->offset;
    return true;
}

void shapes_append(shape_list *list, struct shape shape)
{
    if (shape.count == 1 && shape.inner && shape.inner->count <= LONGEST_INLINED) {
        for (size_t i = 0; i < shape.inner->count; i++) {
            struct shape part = shape.inner->shapes[i];
            part.offset += shape.offset;
            if (!list->count || !try_merge(&list->items[list->count - 1], part))
                VECTOR_PUSH(list, part);
        }
    } else if (shape.count && (!list->count || !try_merge(&list->items[list->count - 1], shape))) {
        VECTOR_PUSH(list, shape);
    }
}

struct shape shapes_join(shape_list *list, struct layout **owned)
{
    if (list->count > 1)
        return own_layout(list->items, list->count, owned);
    struct shape only = list->count ? list->items[0] : (struct shape){0};
    free(list->items);
    return only;
}

void layouts_destroy(struct layout *owned)
{
    while (owned) {
        struct layout *next = owned->next_owned;
        free((void *)owned->shapes);
        free(owned);
        owned = next;
    }
}

/* A position in one level of a shape. */
struct frame {
    const struct shape *next, *end;
    const char *base;
    const struct shape *parent;
    int64_t repeats_left;
};

/* Walks a shape run by run. The current run has `count` blocks left, and `used` bytes of the first are done. */
struct cursor {
    char *block;
    int64_t count, stride, bytes, used;
    struct frame *frame;
    const struct rank *rank;
    struct shape whole, rest; /* `rest` is what remains of a run that is taken a block at a time */
    struct layout element;
};

static void cursor_open(struct cursor *cursor, struct placed_shape placed, struct frame *frames)
{
    *cursor = (struct cursor){.frame = frames, .rank = placed.rank, .whole = *placed.shape};
    if (!try_repeat(&cursor->whole, placed.count, placed.extent)) {
        cursor->element = (struct layout){.count = 1, .shapes = placed.shape};
        cursor->whole = (struct shape){0, placed.count, placed.extent, 0, &cursor->element};
    }
    frames[0] = (struct frame){&cursor->whole, &cursor->whole + 1, placed.address, &cursor->whole, 0};
}

/* With absolute addresses, one run may pass through both swapped and ordinary memory. */
static void translate_run(struct cursor *cursor)
{
    char *first = cursor->block, *last = address_add(first, (cursor->count - 1) * cursor->stride);
    cursor->block = rank_address(cursor->rank, first);
    bool is_far_apart = cursor->stride > 1 << 20 || cursor->stride < -(1 << 20);
    if (cursor->count > 1 && (is_far_apart || (uintptr_t)rank_address(cursor->rank, last) - (uintptr_t)cursor->block !=
                                                  (uintptr_t)last - (uintptr_t)first)) {
        cursor->rest =
            (struct shape){(int64_t)first + cursor->stride, cursor->count - 1, cursor->stride, cursor->bytes, NULL};
        cursor->count = 1;
    }
}

static const struct shape *next_run(struct cursor *cursor, const char **base)
{
    for (struct frame *frame = cursor->frame;;) {
        if (frame->next == frame->end) {
            if (frame->repeats_left-- == 0) {
                frame--;
                continue;
            }
            frame->base = address_add(frame->base, frame->parent->stride);
            frame->next = frame->parent->inner->shapes;
        }
        const struct shape *shape = frame->next++;
        if (!shape->inner) {
            cursor->frame = frame;
            *base = frame->base;
            return shape;
        }
        frame[1] = (struct frame){shape->inner->shapes, shape->inner->shapes + shape->inner->count,
                                  address_add(frame->base, shape->offset), shape, shape->count - 1};
        frame++;
    }
}

static inline void cursor_refill(struct cursor *cursor)
{
    if (cursor->count)
        return;
    const char *base = NULL;
    const struct shape *run = UNLIKELY(cursor->rest.count) ? &cursor->rest : next_run(cursor, &base);
    cursor->block = address_add(base, run->offset);
    cursor->count = run->count;
    cursor->stride = run->stride;
    cursor->bytes = run->bytes;
    if (UNLIKELY(swap_is_used) && cursor->rank) {
        cursor->rest.count = 0;
        translate_run(cursor);
    }
}

static inline void cursor_skip_blocks(struct cursor *cursor, int64_t count)
{
    cursor->block = address_add(cursor->block, count * cursor->stride);
    cursor->count -= count;
    cursor->used = 0;
}

static inline void cursor_skip_bytes(struct cursor *cursor, int64_t bytes)
{
    cursor->used += bytes;
    if (cursor->used == cursor->bytes)
        cursor_skip_blocks(cursor, 1);
}

/* Inlined with a constant size, the memcpy() becomes one move. */
static inline __attribute__((always_inline)) void copy_blocks_of(size_t bytes, char *to, int64_t to_stride,
                                                                 const char *from, int64_t from_stride, int64_t count)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, bytes);
}

static void copy_blocks(int64_t bytes, char *to, int64_t to_stride, const char *from, int64_t from_stride,
                        int64_t count)
{
    switch (bytes) {
    case 1:
        copy_blocks_of(1, to, to_stride, from, from_stride, count);
        break;
    case 2:
        copy_blocks_of(2, to, to_stride, from, from_stride, count);
        break;
    case 4:
        copy_blocks_of(4, to, to_stride, from, from_stride, count);
        break;
    case 8:
        copy_blocks_of(8, to, to_stride, from, from_stride, count);
        break;
    case 12:
        copy_blocks_of(12, to, to_stride, from, from_stride, count);
        break;
    case 16:
        copy_blocks_of(16, to, to_stride, from, from_stride, count);
        break;
    default:
        copy_blocks_of(bytes, to, to_stride, from, from_stride, count);
    }
}

/* How many whole blocks of `blocks` fit in `room` bytes. */
static inline int64_t blocks_within(const struct cursor *blocks, int64_t room)
{
    return blocks->used ? 0 : blocks->count * blocks->bytes <= room ? blocks->count : room / blocks->bytes;
}

/* Copies as much as one strided loop can, and returns how many bytes that was. */
static inline int64_t copy_step(struct cursor *to, struct cursor *from, int64_t limit)
{
    int64_t count;
    if (to->bytes == from->bytes && !to->used && (count = LESSER(blocks_within(from, limit), to->count))) {
        copy_blocks(to->bytes, to->block, to->stride, from->block, from->stride, count);
        cursor_skip_blocks(to, count);
        cursor_skip_blocks(from, count);
        return count * to->bytes;
    }
    int64_t to_room = LESSER(to->bytes - to->used, limit), from_room = LESSER(from->bytes - from->used, limit);
    if (from->bytes <= to_room && (count = blocks_within(from, to_room))) {
        copy_blocks(from->bytes, to->block + to->used, from->bytes, from->block, from->stride, count);
        cursor_skip_bytes(to, count * from->bytes);
        cursor_skip_blocks(from, count);
        return count * from->bytes;
    }
    if (to->bytes <= from_room && (count = blocks_within(to, from_room))) {
        copy_blocks(to->bytes, to->block, to->stride, from->block + from->used, to->bytes, count);
        cursor_skip_blocks(to, count);
        cursor_skip_bytes(from, count * to->bytes);
        return count * to->bytes;
    }
    int64_t bytes = LESSER(to_room, from_room);
    memcpy(to->block + to->used, from->block + from->used, bytes);
    cursor_skip_bytes(to, bytes);
    cursor_skip_bytes(from, bytes);
    return bytes;
}

void shapes_copy(struct placed_shape to, struct placed_shape from, int64_t bytes)
{
    struct frame to_frames[depth_of(to.shape) + 2], from_frames[depth_of(from.shape) + 2];
    struct cursor writer, reader;
    cursor_open(&writer, to, to_frames);
    cursor_open(&reader, from, from_frames);
    while (bytes > 0) {
        cursor_refill(&writer);
        cursor_refill(&reader);
        bytes -= copy_step(&writer, &reader, bytes);
    }
}

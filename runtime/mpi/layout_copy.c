/* The copy between any two shapes. */
#include "mpi/layout.h"
#include "rank/fold/marks.h"
#include "rank/swap.h"

#include <string.h>

enum { MOST_RECORD_MEMBERS = 16, RECORD_BATCH = 64 };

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
    if (!shape_try_repeat(&cursor->whole, placed.count, placed.extent)) {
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
            (struct shape){(int64_t)first + cursor->stride, cursor->count - 1, cursor->stride, cursor->bytes, nullptr};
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
    const char *base = nullptr;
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
[[gnu::always_inline]] static inline void copy_blocks_of(size_t bytes, char *to, int64_t to_stride, const char *from,
                                                         int64_t from_stride, int64_t count)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, bytes);
}

void copy_blocks(int64_t bytes, char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t count)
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
    case 24:
        copy_blocks_of(24, to, to_stride, from, from_stride, count);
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

/* The bytes of one element, if it is a few blocks that lie within its extent, as the members of a struct do; else 0. */
static int64_t record_bytes(struct placed_shape placed)
{
    const struct layout *members = placed.shape->inner;
    if (!members || placed.shape->count != 1 || members->depth > 1 || members->count > MOST_RECORD_MEMBERS)
        return 0;
    int64_t bytes = 0, end = members->shapes[0].offset;
    for (const struct shape *member = members->shapes; member < members->shapes + members->count; member++) {
        if (member->count != 1 || member->offset < end)
            return 0;
        bytes += member->bytes;
        end = member->offset + member->bytes;
    }
    return end - members->shapes[0].offset <= placed.extent ? bytes : 0;
}

/* Whether `other` is plain bytes, or records whose members are as long as those of `records`. */
static bool can_pair_with(struct placed_shape records, struct placed_shape other)
{
    const struct layout *members = records.shape->inner, *others = other.shape->inner;
    if (!others)
        return other.shape->count == 1 && other.shape->bytes == other.extent;
    bool agree = record_bytes(other) && others->count == members->count;
    for (size_t i = 0; agree && i < members->count; i++)
        agree = members->shapes[i].bytes == others->shapes[i].bytes;
    return agree;
}

static char *member_address(struct placed_shape placed, int64_t record, size_t member, int64_t packed_offset)
{
    const struct layout *members = placed.shape->inner;
    return address_add(placed.address,
                       placed.shape->offset +
                           (members ? record * placed.extent + members->shapes[member].offset : packed_offset));
}

/* An array of structs goes member by member, a batch of records at a time, so that each loop has a fixed size. */
static bool try_copying_records(struct placed_shape to, struct placed_shape from, int64_t bytes)
{
    struct placed_shape records = to.shape->inner ? to : from;
    int64_t each = record_bytes(records);
    if (!each || bytes % each || bytes == each || swap_is_used || !can_pair_with(records, to.shape->inner ? from : to))
        return false;
    const struct layout *members = records.shape->inner;
    for (int64_t first = 0, count = bytes / each; first < count; first += RECORD_BATCH) {
        int64_t packed = first * each;
        for (size_t i = 0; i < members->count; packed += members->shapes[i++].bytes)
            copy_blocks(members->shapes[i].bytes, member_address(to, first, i, packed),
                        to.shape->inner ? to.extent : each, member_address(from, first, i, packed),
                        from.shape->inner ? from.extent : each, LESSER(RECORD_BATCH, count - first));
    }
    return true;
}

static inline int64_t step_around_folds(struct cursor *to, struct cursor *from, int64_t limit)
{
    int64_t bytes = LESSER(LESSER(to->bytes - to->used, from->bytes - from->used), limit);
    marks_copy(to->block + to->used, from->block + from->used, bytes, !to->rank);
    cursor_skip_bytes(to, bytes);
    cursor_skip_bytes(from, bytes);
    return bytes;
}

[[gnu::always_inline]] static inline void copy_by_steps(struct placed_shape to, struct placed_shape from, int64_t bytes,
                                                        bool has_folds)
{
    struct frame to_frames[shape_depth(to.shape) + 2], from_frames[shape_depth(from.shape) + 2];
    struct cursor writer, reader;
    cursor_open(&writer, to, to_frames);
    cursor_open(&reader, from, from_frames);
    while (bytes > 0) {
        cursor_refill(&writer);
        cursor_refill(&reader);
        bytes -= has_folds ? step_around_folds(&writer, &reader, bytes) : copy_step(&writer, &reader, bytes);
    }
}

void shapes_copy(struct placed_shape to, struct placed_shape from, int64_t bytes)
{
    if (!try_copying_records(to, from, bytes))
        copy_by_steps(to, from, bytes, false);
}

void shapes_copy_around_folds(struct placed_shape to, struct placed_shape from, int64_t bytes)
{
    copy_by_steps(to, from, bytes, true);
}

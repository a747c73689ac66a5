/* Where a datatype's bytes are, compiled to nested strided runs, and the copy between any two such shapes. */
#pragma once

#include "rank/rank.h"

/* `count` repetitions, `stride` apart, of either `bytes` contiguous bytes or an inner layout. */
struct shape {
    int64_t offset, count, stride, bytes;
    const struct layout *inner;
};

struct layout {
    struct layout *next_owned;
    int depth;
    size_t count;
    const struct shape *shapes;
};

typedef VECTOR(struct shape) shape_list;

static inline int shape_depth(const struct shape *shape)
{
    return shape->inner ? shape->inner->depth : 0;
}

/* Succeeds where the repetition needs no further level. */
bool shape_try_repeat(struct shape *shape, int64_t count, int64_t stride);
/* Layouts that these create are chained to `*owned`, for layouts_destroy(). */
struct shape shape_repeat(struct shape shape, int64_t count, int64_t stride, struct layout **owned);
/* Merges it with the last one where they touch or continue a stride. */
void shapes_append(shape_list *list, struct shape shape);
/* The list as one shape. Takes the list's memory. */
struct shape shapes_join(shape_list *list, struct layout **owned);
void layouts_destroy(struct layout *owned);

/* `count` copies of a shape, `extent` apart, in the memory of `rank`, or in the runtime's own if that is null. */
struct placed_shape {
    const struct shape *shape;
    const char *address;
    int64_t count, extent;
    const struct rank *rank;
};

/* Both sides hold at least `bytes`. */
void shapes_copy(struct placed_shape to, struct placed_shape from, int64_t bytes);
void shapes_copy_around_folds(struct placed_shape to, struct placed_shape from, int64_t bytes);
/* `count` blocks of `bytes`, with no regard for folds. */
void copy_blocks(int64_t bytes, char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t count);

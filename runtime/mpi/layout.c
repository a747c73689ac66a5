#include "mpi/layout.h"

/* A list this short is copied into its parent's, where it may merge with its neighbours. */
enum { LONGEST_INLINED = 8 };

bool shape_try_repeat(struct shape *shape, int64_t count, int64_t stride)
{
    if (count == 0 || shape->count == 0) {
        *shape = (struct shape){};
    } else if (count > 1 && shape->count == 1) {
        shape->count = count;
        shape->stride = stride;
    } else if (count > 1 && shape->count * shape->stride == stride) {
        shape->count *= count;
    } else if (count > 1) {
        return false;
    }
    if (!shape->inner && shape->count > 1 && shape->stride == shape->bytes)
        *shape = (struct shape){shape->offset, 1, 0, shape->count * shape->bytes, nullptr};
    return true;
}

static struct shape own_layout(struct shape *shapes, size_t count, struct layout **owned)
{
    struct layout *layout = NEW(struct layout);
    *layout = (struct layout){*owned, 1, count, shapes};
    for (size_t i = 0; i < count; i++)
        layout->depth = GREATER(layout->depth, 1 + shape_depth(&shapes[i]));
    *owned = layout;
    return (struct shape){.count = 1, .inner = layout};
}

struct shape shape_repeat(struct shape shape, int64_t count, int64_t stride, struct layout **owned)
{
    if (!shape_try_repeat(&shape, count, stride)) {
        shape = own_layout(memory_duplicate(&shape, sizeof shape), 1, owned);
        shape_try_repeat(&shape, count, stride);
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
    struct shape only = list->count ? list->items[0] : (struct shape){};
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

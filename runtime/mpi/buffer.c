#include "mpi/buffer.h"

#include "base/pool.h"
#include "rank/fold/marks.h"
#include "rank/swap.h"

#include <string.h>
#include <sys/mman.h>

/* A buffer this large may stand for folded memory, and so be larger than malloc() would allow. */
enum { SMALLEST_MAPPED = 256 << 20 };

static struct placed_shape placed(struct buffer buffer)
{
    return (struct placed_shape){&buffer.type->shape, buffer.address, buffer.count, buffer.type->extent, buffer.rank};
}

static char *first_byte(struct buffer buffer)
{
    char *address = address_add(buffer.address, buffer.type->true_lb);
    return buffer.rank ? rank_address(buffer.rank, address) : address;
}

/* The bytes that the buffer spans, from its address. A user's operator may assign whole structures, padding included.
 */
static size_t span_of(struct buffer buffer, int64_t *start)
{
    const struct datatype *type = buffer.type;
    int64_t reach = GREATER(buffer.count - 1, 0) * type->extent;
    *start = (LESSER(type->true_lb, type->lb) + LESSER(reach, 0)) & -(int64_t)alignof(max_align_t);
    return GREATER(GREATER(type->true_ub, type->lb + type->extent) + GREATER(reach, 0) - *start, 1);
}

size_t buffer_reach(struct buffer buffer, char **start)
{
    int64_t last = GREATER(buffer.count - 1, 0) * buffer.type->extent;
    *start = address_add(buffer.address, buffer.type->true_lb + LESSER(last, 0));
    return buffer.type->true_ub - buffer.type->true_lb + (last < 0 ? -last : last);
}

int64_t buffer_run(struct buffer buffer, bool *is_folded)
{
    char *start;
    size_t bytes = buffer_reach(buffer, &start), run = marks_run(start, bytes, is_folded);
    int64_t extent = buffer.type->extent, each = buffer.type->true_ub - buffer.type->true_lb;
    if (run == bytes)
        return buffer.count;
    if (*is_folded && extent > 0 && (int64_t)run >= each)
        return ((int64_t)run - each) / extent + 1;
    int64_t count = *is_folded   ? 1
                    : extent > 0 ? LESSER(((int64_t)run + extent - 1) / extent, buffer.count)
                                 : buffer.count;
    *is_folded = false;
    return extent > 0 ? count : buffer.count;
}

void buffer_set_folded(struct buffer buffer, bool is_folded)
{
    char *start;
    size_t bytes = buffer_reach(buffer, &start);
    (is_folded ? marks_add : marks_remove)(start, bytes);
}

enum folded_part { NONE_FOLDED, SOME_FOLDED, ALL_FOLDED };

static enum folded_part folded_part(struct buffer buffer)
{
    char *start;
    bool is_folded;
    size_t bytes = buffer_reach(buffer, &start);
    return marks_run(start, bytes, &is_folded) < bytes ? SOME_FOLDED : is_folded ? ALL_FOLDED : NONE_FOLDED;
}

/* Returns false if no byte is folded, and so nothing was done. */
static COLD bool copy_around_folds(struct buffer to, struct buffer from, int64_t bytes)
{
    enum folded_part target = folded_part(to), source = folded_part(from);
    if (target == NONE_FOLDED && source == NONE_FOLDED)
        return false;
    if (to.rank && (target == ALL_FOLDED || source == ALL_FOLDED))
        return true;
    if (source == ALL_FOLDED && bytes == buffer_bytes(to))
        buffer_set_folded(to, true);
    else
        shapes_copy_around_folds(placed(to), placed(from), bytes);
    return true;
}

int buffer_copy(struct buffer to, struct buffer from)
{
    int64_t room = buffer_bytes(to), offered = buffer_bytes(from), bytes = LESSER(room, offered);
    if (to.address == from.address && to.type == from.type && to.rank == from.rank)
        bytes = 0; /* in place */
    if (marks_exist() && bytes > 0 && (is_hollow(to.address) || copy_around_folds(to, from, bytes)))
        bytes = 0;
    if (bytes > 0 && to.type->is_dense && from.type->is_dense)
        memmove(first_byte(to), first_byte(from), bytes);
    else if (bytes > 0)
        shapes_copy(placed(to), placed(from), bytes);
    return offered > room ? MPI_ERR_TRUNCATE : MPI_SUCCESS;
}

struct buffer buffer_allocate_like(struct buffer model)
{
    int64_t start;
    if (marks_exist() && is_hollow(model.address))
        return (struct buffer){model.address, model.count, model.type, nullptr};
    size_t bytes = span_of(model, &start);
    char *block = bytes < SMALLEST_MAPPED ? pool_allocate(bytes) : memory_reserve(bytes, 1, "a copy of a message");
    return (struct buffer){address_add(block, -start), model.count, model.type, nullptr};
}

struct buffer buffer_pack(struct buffer data)
{
    struct buffer packed = buffer_allocate_like(buffer_of_bytes(data.address, buffer_bytes(data)));
    buffer_copy(packed, data);
    return packed;
}

struct buffer buffer_set_aside(struct buffer data)
{
    struct buffer packed = buffer_pack(data);
    struct datatype *basic = data.type->basic;
    if (UNLIKELY(options.check) && basic && basic->is_dense && basic->is_predefined)
        return (struct buffer){packed.address, packed.count / basic->size, basic, nullptr};
    return packed;
}

void buffer_free(struct buffer buffer)
{
    int64_t start;
    if (marks_exist() && is_hollow(buffer.address))
        return;
    size_t bytes = span_of(buffer, &start);
    char *block = address_add(buffer.address, start);
    if (marks_exist())
        marks_remove(block, bytes);
    if (bytes < SMALLEST_MAPPED)
        pool_free(block, bytes);
    else
        munmap(block, bytes);
}

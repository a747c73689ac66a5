#include "mpi/buffer.h"

#include "base/pool.h"
#include "rank/swap.h"

#include <string.h>

static struct placed_shape placed(struct buffer buffer)
{
    return (struct placed_shape){&buffer.type->shape, buffer.address, buffer.count, buffer.type->extent, buffer.rank};
}

static char *first_byte(struct buffer buffer)
{
    char *address = address_add(buffer.address, buffer.type->true_lb);
    return buffer.rank ? rank_address(buffer.rank, address) : address;
}

int buffer_copy(struct buffer to, struct buffer from)
{
    int64_t room = buffer_bytes(to), offered = buffer_bytes(from), bytes = LESSER(room, offered);
    if (to.address == from.address && to.type == from.type && to.rank == from.rank)
        bytes = 0; /* in place */
    if (bytes > 0 && to.type->is_dense && from.type->is_dense)
        memmove(first_byte(to), first_byte(from), bytes);
    else if (bytes > 0)
        shapes_copy(placed(to), placed(from), bytes);
    return offered > room ? MPI_ERR_TRUNCATE : MPI_SUCCESS;
}

/* The bytes that the buffer spans, from its address. A user's operator may assign whole structures, padding included.
 */
static size_t span_of(struct buffer buffer, int64_t *start)
{
    const struct datatype *type = buffer.type;
    int64_t reach = GREATER(buffer.count - 1, 0) * type->extent;
    *start = (LESSER(type->true_lb, type->lb) + LESSER(reach, 0)) & -(int64_t)_Alignof(max_align_t);
    return GREATER(GREATER(type->true_ub, type->lb + type->extent) + GREATER(reach, 0) - *start, 1);
}

struct buffer buffer_allocate_like(struct buffer model)
{
    int64_t start;
    char *block = pool_allocate(span_of(model, &start));
    return (struct buffer){address_add(block, -start), model.count, model.type, NULL};
}

struct buffer buffer_pack(struct buffer data)
{
    struct buffer packed = buffer_allocate_like(buffer_of_bytes(NULL, buffer_bytes(data)));
    buffer_copy(packed, data);
    return packed;
}

void buffer_free(struct buffer buffer)
{
    int64_t start;
    size_t bytes = span_of(buffer, &start);
    pool_free(address_add(buffer.address, start), bytes);
}

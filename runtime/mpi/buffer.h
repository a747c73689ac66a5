/* Typed memory, as MPI calls name it. */
#pragma once

#include "mpi/datatype.h"

struct buffer {
    char *address;
    int64_t count;
    struct datatype *type;
    const struct rank *rank; /* whose view of memory the address is in; null for the runtime's own memory */
};

/* An array of counts or displacements, in whichever width the call had. */
struct numbers {
    const void *values;
    int width;
};

static inline int64_t numbers_at(struct numbers numbers, int64_t index)
{
    return numbers.width == sizeof(int) ? ((const int *)numbers.values)[index]
                                        : ((const int64_t *)numbers.values)[index];
}

static inline int64_t buffer_bytes(struct buffer buffer)
{
    return buffer.count * buffer.type->size;
}

static inline struct buffer buffer_of_bytes(const void *address, int64_t bytes)
{
    return (struct buffer){(char *)address, bytes, datatype_find(MPI_BYTE), nullptr};
}

static inline struct buffer buffer_slice(struct buffer buffer, int64_t first, int64_t count)
{
    return (struct buffer){address_add(buffer.address, first * buffer.type->extent), count, buffer.type, buffer.rank};
}

/* The bytes from the buffer's lowest to its highest. */
size_t buffer_reach(struct buffer buffer, char **start);
/* How many of the first elements are each wholly folded, or each not; at least one, if there is any. */
int64_t buffer_run(struct buffer buffer, bool *is_folded);
/* For the runtime's own memory. */
void buffer_set_folded(struct buffer buffer, bool is_folded);

/*
 * Copies what fits, and returns MPI_ERR_TRUNCATE if that was not all. Folded bytes are skipped, and the runtime's own
 * memory becomes folded where its source is.
 */
int buffer_copy(struct buffer to, struct buffer from);

/* Both are the runtime's own memory, for buffer_free(). The first has room for the same type and count. */
struct buffer buffer_allocate_like(struct buffer model);
struct buffer buffer_pack(struct buffer data);
/* Packs a message. Under --check it keeps its type, if it has just one. */
struct buffer buffer_set_aside(struct buffer data);
void buffer_free(struct buffer buffer);

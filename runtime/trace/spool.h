/*
 * A stream of bytes for each rank, written in any order and read back once. All share one nameless file, as chains of
 * chunks, so memory does not grow with their length and one descriptor serves any number. A short one stays in memory.
 */
#pragma once

#include "base/base.h"

enum { SPOOL_LARGEST_ITEM = 64 };

/* All zeroes is an empty one. */
struct spool {
    unsigned char *at, *end; /* in the chunk that is being written or read */
    struct chunk *written, *read;
    int64_t first_offset, offset; /* in the file: of the first chunk and of the one being written */
    uint32_t first_bytes, bytes, tail_bytes;
};

void spool_make_room(struct spool *spool);

/* Where the next item goes. The caller then moves `at` past it. */
static inline unsigned char *spool_room(struct spool *spool)
{
    if (UNLIKELY(spool->end - spool->at < SPOOL_LARGEST_ITEM))
        spool_make_room(spool);
    return spool->at;
}

/* The place of the next item, by which it can be overwritten later. */
int64_t spool_position(struct spool *spool);
void spool_overwrite(struct spool *spool, int64_t position, const void *item, size_t bytes);

void spool_rewind(struct spool *spool);
/* Makes `at` to `end` the next chunk. After the last it frees the spool and returns false. */
bool spool_next_chunk(struct spool *spool);

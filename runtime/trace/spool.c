#include "trace/spool.h"

#include "base/memory.h"
#include "base/report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SMALLEST_CHUNK = 256, LARGEST_CHUNK = 64 << 10, BYTES_IN_ALL = 64 << 20 };

struct chunk {
    int64_t next_offset;
    uint32_t next_bytes, used;
    unsigned char data[];
};

static int descriptor = -1;
static int64_t file_bytes = 1, spool_count; /* no chunk is at offset 0 */

static const char *folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

static void check(bool succeeded)
{
    if (!succeeded)
        fatal(STATUS_FAILURE, "cannot keep the trace in %s (TMPDIR names another folder): %s", folder(),
              strerror(errno));
}

static void write_at(int64_t offset, const void *data, size_t bytes)
{
    if (descriptor < 0) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/rankfold-XXXXXX", folder());
        check((descriptor = mkostemp(path, O_CLOEXEC)) >= 0);
        unlink(path);
    }
    errno = ENOSPC; /* the cause of a short write */
    check(pwrite(descriptor, data, bytes, offset) == (ssize_t)bytes);
}

/* A chunk has its place in the file from the start, and grows in memory up to that size. */
static void begin_chunk(struct spool *spool)
{
    spool->offset = file_bytes;
    spool->bytes = (uint32_t)LESSER(GREATER(BYTES_IN_ALL / spool_count, SMALLEST_CHUNK), LARGEST_CHUNK);
    file_bytes += spool->bytes;
}

void spool_make_room(struct spool *spool)
{
    size_t used = spool->written ? spool->at - spool->written->data : 0;
    size_t capacity = spool->written ? spool->end - (unsigned char *)spool->written : 0;
    if (!spool->written) {
        spool_count++;
        begin_chunk(spool);
        spool->first_offset = spool->offset;
        spool->first_bytes = spool->bytes;
    } else if (sizeof(struct chunk) + used + SPOOL_LARGEST_ITEM > spool->bytes) {
        int64_t offset = spool->offset;
        begin_chunk(spool);
        *spool->written = (struct chunk){spool->offset, spool->bytes, (uint32_t)used};
        write_at(offset, spool->written, sizeof(struct chunk) + used);
        used = 0;
    }
    capacity = LESSER(GREATER(2 * capacity, SMALLEST_CHUNK), spool->bytes);
    spool->written = memory_resize(spool->written, capacity, 1);
    spool->at = spool->written->data + used;
    spool->end = (unsigned char *)spool->written + capacity;
}

int64_t spool_position(struct spool *spool)
{
    unsigned char *next = spool_room(spool);
    return spool->offset + (next - (unsigned char *)spool->written);
}

void spool_overwrite(struct spool *spool, int64_t position, const void *item, size_t bytes)
{
    if (position >= spool->offset)
        memcpy((char *)spool->written + (position - spool->offset), item, bytes);
    else
        write_at(position, item, bytes);
}

void spool_rewind(struct spool *spool)
{
    spool->tail_bytes = spool->written ? (uint32_t)(spool->at - spool->written->data) : 0;
    spool->at = spool->end = nullptr;
}

bool spool_next_chunk(struct spool *spool)
{
    const struct chunk *chunk = spool->written;
    if (!spool->first_offset) {
        free(spool->written);
        free(spool->read);
        *spool = (struct spool){};
        return false;
    }
    if (spool->first_offset == spool->offset) {
        *spool->written = (struct chunk){.used = spool->tail_bytes};
    } else {
        chunk = spool->read = memory_resize(spool->read, spool->first_bytes, 1);
        check(pread(descriptor, spool->read, spool->first_bytes, spool->first_offset) >= (ssize_t)sizeof *chunk);
    }
    spool->first_offset = chunk->next_offset;
    spool->first_bytes = chunk->next_bytes;
    spool->at = (unsigned char *)chunk->data;
    spool->end = spool->at + chunk->used;
    return chunk->used || spool_next_chunk(spool);
}

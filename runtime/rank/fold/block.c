#include "rank/fold/block.h"

#include "base/options.h"
#include "base/text.h"
#include "rank/stack.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int descriptor = -1;
static size_t block_bytes;
static char *view; /* of the whole block */
static int64_t mappings_used;

int64_t block_mappings_left(void)
{
    static int64_t limit;
    size_t length;
    char *text = limit ? nullptr : text_read_file("/proc/sys/vm/max_map_count", BUFSIZ, &length);
    if (!limit && !(text && text_to_integer(text, &limit)))
        limit = UINT16_MAX;
    free(text);
    return (limit - stacks_mappings()) * 3 / 4 - mappings_used; /* the rest is the program's */
}

void block_return_mappings(int64_t count)
{
    mappings_used -= count;
}

static void *map_block(void *at, size_t bytes)
{
    void *mapped =
        mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE | (at ? MAP_FIXED : 0), descriptor, 0);
    if (mapped == MAP_FAILED)
        fatal(STATUS_FAILURE, "cannot map %zu KiB of folded memory: %s", bytes >> 10, strerror(errno));
    return mapped;
}

static void grow(size_t bytes)
{
    if (descriptor < 0)
        descriptor = memfd_create("folded", MFD_CLOEXEC);
    if (descriptor < 0 || ftruncate(descriptor, (off_t)bytes) != 0)
        fatal(STATUS_FAILURE, "cannot make a block of %zu KiB to fold memory onto: %s", bytes >> 10, strerror(errno));
    if (view)
        munmap(view, block_bytes);
    view = map_block(nullptr, bytes);
    block_bytes = bytes;
}

int64_t block_fold(struct range range, int64_t most)
{
    size_t page = memory_page_size();
    range = (struct range){round_up(range.start, page), round_down(range.end, page)};
    if (range.start >= range.end)
        return 0;
    size_t bytes = range.end - range.start;
    size_t each = round_up(GREATER((size_t)options.fold_block_bytes, (bytes + most - 1) / most), page);
    if (LESSER(each, bytes) > block_bytes)
        grow(LESSER(each, bytes));
    int64_t count = 1;
    for (uintptr_t at = range.start; at < range.end; at += each, count++)
        map_block((void *)at, LESSER(each, range.end - at));
    mappings_used += count;
    return count;
}

void block_clear(void *folded, size_t bytes)
{
    if (bytes <= (size_t)options.fold_block_bytes) {
        memset(folded, 0, bytes);
        return;
    }
    /* Holes read as zeroes already, and writing them would only take memory. */
    off_t end = (off_t)block_bytes;
    for (off_t at = 0, hole; at < end && (at = lseek(descriptor, at, SEEK_DATA)) >= 0 && at < end; at = hole) {
        hole = LESSER(lseek(descriptor, at, SEEK_HOLE), end);
        memset(view + at, 0, hole - at);
    }
}

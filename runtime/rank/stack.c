#include "rank/stack.h"

#include "base/options.h"
#include "base/prefault.h"

#include <sys/mman.h>
#include <valgrind/memcheck.h>

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13: guards that take no mapping */
#endif

enum {
    USUAL_BYTES = 8 << 20,
    SMALLEST_DEFAULT = 128 << 10,
    SMALLEST_ALLOWED = 32 << 10,
    /* Wider than a page, since code built without -fstack-clash-protection can step over one. */
    WIDE_GUARD = 64 << 10,
    /* Each of these takes two of the 65,530 mappings that Linux allows by default. */
    MOST_PROTECTED_GUARDS = 24000,
    CANARY_WORDS = 32,
    PREFAULT_BATCH = 256,
};
/* Stacks that lie far apart need a page table each, so they shrink as their number grows. */
static const size_t TOTAL_BYTES = (size_t)128 << 30;

size_t stack_bytes;

static size_t guard_bytes, unused_count, taken_count;
static char *unused;
static bool is_executable, kernel_has_markers = true;
static int64_t reserved_count;
static VECTOR(struct stack) returned;

void stacks_init(int rank_count, bool executable)
{
    stack_bytes = USUAL_BYTES;
    while (stack_bytes > SMALLEST_DEFAULT && stack_bytes * rank_count > TOTAL_BYTES)
        stack_bytes /= 2;
    if (options.stack_kibibytes > INT32_MAX)
        fatal_at(option_place(&options.stack_kibibytes), "contexts/stack-size is in KiB, and at most %d", INT32_MAX);
    if (options.stack_kibibytes)
        stack_bytes = round_up(GREATER(options.stack_kibibytes << 10, SMALLEST_ALLOWED), memory_page_size());
    guard_bytes = stack_bytes >= USUAL_BYTES / 8 ? WIDE_GUARD : memory_page_size();
    /* An odd number of pages apart, the stacks' tops spread over all sets of the TLB. */
    if ((guard_bytes + stack_bytes) / memory_page_size() % 2 == 0)
        guard_bytes += memory_page_size();
    is_executable = executable;
}

void stacks_reserve(size_t count)
{
    if (count <= unused_count + returned.count)
        return;
    size_t bytes = count * (guard_bytes + stack_bytes);
    unused = memory_reserve(bytes, 1, "stacks (contexts/stack-size sets their size)");
    unused_count = count;
    reserved_count += (int64_t)count;
    madvise(unused, bytes, MADV_NOHUGEPAGE);
    if (is_executable) // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): the program asks for such a stack
        mprotect(unused, bytes, PROT_READ | PROT_WRITE | PROT_EXEC);
}

static bool install_guard(char *guard)
{
    static int protected_count;
    kernel_has_markers =
        kernel_has_markers && !RUNNING_ON_VALGRIND && madvise(guard, guard_bytes, MADV_GUARD_INSTALL) == 0;
    return kernel_has_markers ||
           (protected_count++ < MOST_PROTECTED_GUARDS && mprotect(guard, guard_bytes, PROT_NONE) == 0);
}

int64_t stacks_mappings(void)
{
    return kernel_has_markers ? 0 : 2 * LESSER(reserved_count, MOST_PROTECTED_GUARDS);
}

struct stack stack_take(void)
{
    if (returned.count)
        return returned.items[--returned.count];
    if (!unused_count)
        stacks_reserve(taken_count / 2 + 1);
    size_t stride = guard_bytes + stack_bytes, page = memory_page_size();
    if (taken_count % PREFAULT_BATCH == 0 && taken_count && unused_count > PREFAULT_BATCH)
        prefault(unused + (PREFAULT_BATCH + 1) * stride - page, page, stride,
                 LESSER(unused_count - PREFAULT_BATCH, PREFAULT_BATCH));
    char *guard = unused;
    unused += stride;
    unused_count--;
    taken_count++;
    VALGRIND_STACK_REGISTER(guard + guard_bytes, unused - 1);
    return (struct stack){guard + guard_bytes, install_guard(guard)};
}

void stack_give_back(struct stack stack)
{
    VALGRIND_MAKE_MEM_UNDEFINED(stack.bottom, stack_bytes);
    VECTOR_PUSH(&returned, stack);
}

bool stack_guard_holds(struct stack stack, const void *address)
{
    return (uintptr_t)stack.bottom - (uintptr_t)address - 1 < guard_bytes;
}

/* Where a guard would be, memory stays zero unless the stack has run into it. */
bool stack_has_overflowed(struct stack stack, const void *stack_pointer)
{
    const uint64_t *canary = (const uint64_t *)stack.bottom - CANARY_WORDS;
    uint64_t written = 0;
    for (int i = 0; i < CANARY_WORDS; i++)
        written |= canary[i];
    return written || (const char *)stack_pointer < stack.bottom;
}

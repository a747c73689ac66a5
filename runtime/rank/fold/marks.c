#include "rank/fold/marks.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

struct range marks_bounds;

static void *tree;                                       /* of ranges that neither overlap nor touch */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* any thread may allocate */

static int compare_ranges(const void *a, const void *b)
{
    const struct range *x = a, *y = b;
    return x->end <= y->start ? -1 : x->start >= y->end;
}

/* Any one that overlaps, or null. */
static struct range *find(uintptr_t start, uintptr_t end)
{
    struct range **found = (struct range **)tfind(&(struct range){start, end}, &tree, compare_ranges);
    return found ? *found : nullptr;
}

static void insert(uintptr_t start, uintptr_t end)
{
    struct range mark = {start, end};
    if (start < end && !tsearch(memory_duplicate(&mark, sizeof mark), &tree, compare_ranges))
        memory_fail("out of memory while folding");
}

/* Takes out the marks that overlap, and returns the range that they and `range` span. */
static struct range extract(struct range range)
{
    struct range span = range;
    for (struct range *mark; (mark = find(range.start, range.end)); free(mark)) {
        span = (struct range){LESSER(span.start, mark->start), GREATER(span.end, mark->end)};
        tdelete(mark, &tree, compare_ranges);
    }
    return span;
}

void marks_allow_hollow(void)
{
    range_extend(&marks_bounds, (struct range){0, 1});
}

void marks_add(const void *start, size_t bytes)
{
    struct range range = {(uintptr_t)start, (uintptr_t)start + bytes};
    if (!bytes || is_hollow(start))
        return;
    pthread_mutex_lock(&lock);
    range.start -= find(range.start - 1, range.start) != nullptr;
    range.end += find(range.end, range.end + 1) != nullptr;
    range = extract(range);
    insert(range.start, range.end);
    range_extend(&marks_bounds, range);
    pthread_mutex_unlock(&lock);
}

static bool is_out_of_bounds(uintptr_t start, size_t bytes)
{
    return !bytes || start >= marks_bounds.end || start + bytes <= marks_bounds.start;
}

void marks_remove(const void *start, size_t bytes)
{
    struct range range = {(uintptr_t)start, (uintptr_t)start + bytes};
    if (is_out_of_bounds(range.start, bytes))
        return;
    pthread_mutex_lock(&lock);
    struct range span = extract(range);
    insert(span.start, range.start);
    insert(range.end, span.end);
    pthread_mutex_unlock(&lock);
}

size_t marks_run(const void *start, size_t limit, bool *is_folded)
{
    uintptr_t first = (uintptr_t)start, end = first + limit;
    *is_folded = is_hollow(start);
    if (*is_folded || is_out_of_bounds(first, limit))
        return limit;
    pthread_mutex_lock(&lock);
    /* Each search ends lower in the tree than the one before. */
    for (const struct range *mark; !*is_folded && (mark = find(first, end));) {
        *is_folded = mark->start <= first;
        end = *is_folded ? LESSER(mark->end, first + limit) : mark->start;
    }
    pthread_mutex_unlock(&lock);
    return end - first;
}

void marks_copy(char *to, const char *from, size_t bytes, bool takes_marks)
{
    if (takes_marks)
        marks_remove(to, bytes);
    for (size_t done = 0, run; done < bytes; done += run) {
        bool is_from_folded, is_to_folded = false;
        run = marks_run(from + done, bytes - done, &is_from_folded);
        if (!is_from_folded && !takes_marks)
            run = marks_run(to + done, run, &is_to_folded);
        if (is_from_folded && takes_marks)
            marks_add(to + done, run);
        else if (!is_from_folded && !is_to_folded)
            memmove(to + done, from + done, run);
    }
}

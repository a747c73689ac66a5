#include "mpi/check/notes.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "mpi/origin.h"
#include "rank/fold/sites.h"
#include "rank/storage.h"

#include <pthread.h>

enum { NOTES_KEPT = 3 }; /* no call has more buffers */

struct notes {
    struct note items[NOTES_KEPT];
    size_t taken;
};

EXPORT unsigned char __rankfold_checks;

static VECTOR(struct notes) by_rank;
static struct map pointers; /* by the address of their text */
static struct map exposed;  /* the size of each variable that has been in a window, by its address */
/* Notes are taken in the program's code, where the threads of a rank may run at once. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void notes_init(void)
{
    __rankfold_checks = options.check;
}

/* Needs the lock. */
static struct notes *own_notes(void)
{
    while (by_rank.count <= (size_t)running_rank->id)
        VECTOR_PUSH(&by_rank, (struct notes){});
    return &by_rank.items[running_rank->id];
}

EXPORT COLD void __rankfold_note_buffer(uintptr_t buffer, const char *facts, uintptr_t variable, size_t bytes)
{
    if (!running_rank)
        return;
    uintptr_t start = variable ? (uintptr_t)storage_own_copy((void *)variable) : 0;
    pthread_mutex_lock(&lock);
    struct c_pointer *pointer = map_get(&pointers, (uintptr_t)facts);
    if (!pointer) {
        pointer = c_pointer_read(facts);
        map_put(&pointers, (uintptr_t)facts, pointer);
    }
    struct notes *notes = own_notes();
    notes->items[notes->taken++ % NOTES_KEPT] = (struct note){buffer, pointer, {start, start + bytes}};
    if (bytes && text_starts_with(pointer->call, "MPI_Win_"))
        map_put(&exposed, start, (void *)bytes);
    pthread_mutex_unlock(&lock);
}

/* The next three are for code in which the rewriter's own definitions were not inlined. */
EXPORT const void *__rankfold_input(const void *buffer, const char *facts, uintptr_t variable, size_t bytes)
{
    if (UNLIKELY(__rankfold_checks))
        __rankfold_note_buffer((uintptr_t)buffer, facts, variable, bytes);
    return buffer;
}

EXPORT void *__rankfold_output(void *buffer, const char *facts, uintptr_t variable, size_t bytes)
{
    return (void *)__rankfold_input(buffer, facts, variable, bytes);
}

EXPORT int __rankfold_result(int result, int site UNUSED)
{
    return result;
}

/* A local variable that may be in a window goes out of scope, which is as if it were freed. */
EXPORT void __rankfold_note_end(const void *variable)
{
    if (!__rankfold_checks)
        return;
    pthread_mutex_lock(&lock);
    size_t bytes = (size_t)map_get(&exposed, (uintptr_t)variable);
    if (bytes)
        map_remove(&exposed, (uintptr_t)variable);
    pthread_mutex_unlock(&lock);
    if (bytes && sites_on_free)
        sites_on_free(variable, bytes);
}

/* A profiler's wrapper may make other calls with the buffer. Two notes that differ may each be the other argument's. */
struct note notes_find(const void *buffer, const char *call)
{
    struct note found = {};
    bool is_ambiguous = false;
    pthread_mutex_lock(&lock);
    const struct notes *notes = own_notes();
    for (const struct note *note = notes->items; note < notes->items + LESSER(notes->taken, NOTES_KEPT); note++) {
        if (note->buffer != (uintptr_t)buffer || !calls_are_alike(note->pointer->call, call))
            continue;
        is_ambiguous |= found.pointer && found.pointer != note->pointer;
        found = *note;
    }
    pthread_mutex_unlock(&lock);
    return is_ambiguous ? (struct note){} : found;
}

void notes_forget(void)
{
    pthread_mutex_lock(&lock);
    own_notes()->taken = 0;
    pthread_mutex_unlock(&lock);
}

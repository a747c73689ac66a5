#include "mpi/handle.h"

#include "mpi/check/finding.h"
#include "mpi/check/leaks.h"

handle_table handles;
static uintptr_t first_free; /* a position plus 1, or 0 */

void *handle_create(enum handle_kind kind, void *object)
{
    if (!first_free) {
        VECTOR_PUSH(&handles, (struct handle_entry){});
        first_free = handles.count;
    }
    uintptr_t position = first_free - 1;
    struct handle_entry *entry = &handles.items[position];
    first_free = (uintptr_t)entry->object;
    entry->object = object;
    entry->kind = kind;
    if (check_is_on(CHECK_LEAKS))
        leaks_note_handle(position);
    return handle_at(position);
}

void handle_destroy(const void *handle)
{
    uint32_t position = (uint32_t)(uintptr_t)handle - FIRST_HANDLE;
    struct handle_entry *entry = &handles.items[position];
    *entry = (struct handle_entry){(void *)first_free, entry->generation + 1, HANDLE_FREE};
    first_free = (uintptr_t)position + 1;
}

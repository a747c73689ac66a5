/* Handles are positions in one table, so a stale or made-up one is caught and never followed. */
#pragma once

#include "base/memory.h"

#include <mpi.h>

enum handle_kind {
    HANDLE_FREE,
    HANDLE_COMM,
    HANDLE_GROUP,
    HANDLE_DATATYPE,
    HANDLE_OP,
    HANDLE_REQUEST,
    HANDLE_MESSAGE,
    HANDLE_WIN,
    HANDLE_INFO,
    HANDLE_ERRHANDLER,
    HANDLE_SESSION,
    HANDLE_FILE,
    /* Of MPI_T. */
    HANDLE_CONTROL,
    HANDLE_TOOL_SESSION,
    HANDLE_READING,
    HANDLE_REGISTRATION,
};

/* The ABI keeps smaller values for predefined handles. A handle's upper half counts the reuses of its position. */
enum { FIRST_HANDLE = 4096 };

struct handle_entry {
    void *object; /* or the next free position */
    uint32_t generation;
    enum handle_kind kind;
};

typedef VECTOR(struct handle_entry) handle_table;
extern handle_table handles;

void *handle_create(enum handle_kind kind, void *object);
void handle_destroy(const void *handle);
static inline void *handle_at(uintptr_t position)
{
    return (void *)((uintptr_t)handles.items[position].generation << 32 | (position + FIRST_HANDLE));
}

static inline int handle_to_int(const void *handle)
{
    return (int)(uint32_t)(uintptr_t)handle;
}

/* The handle whose lower half is `number`. */
static inline void *handle_from_int(int number)
{
    uint32_t position = (uint32_t)number - FIRST_HANDLE;
    return position < handles.count ? handle_at(position) : (void *)(uintptr_t)(uint32_t)number;
}

static inline bool handle_is_predefined(const void *handle)
{
    return (uintptr_t)handle < FIRST_HANDLE;
}

/* Null unless it is a live handle of that kind. */
static inline void *handle_object(const void *handle, enum handle_kind kind)
{
    uint32_t position = (uint32_t)(uintptr_t)handle - FIRST_HANDLE;
    if (position >= handles.count)
        return nullptr;
    const struct handle_entry *entry = &handles.items[position];
    return entry->kind == kind && entry->generation == (uintptr_t)handle >> 32 ? entry->object : nullptr;
}

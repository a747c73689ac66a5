/*
 * The tool information interface. Its calls return MPI_T's own codes and run no error handler. A null pointer for a
 * piece of information means that it is not wanted.
 */
#pragma once

#include "api/api.h"
#include "base/option_table.h"

/* What variables, events and categories have in common. */
struct listing {
    const char *name, *description;
    enum category category;
    int class; /* of a performance variable, else 0 */
};

/* Each returns false past the end. */
bool control_listing(int index, struct listing *listing);
bool performance_listing(int index, struct listing *listing);
bool event_listing(int index, struct listing *listing);

/* Starts whatever a handle of this interface stands for. The last MPI_T_finalize() frees what is left. */
struct tool_object {
    struct list in_rank;
    void *handle;
    enum handle_kind kind;
    struct comm *comm; /* that it is bound to, or null */
};

struct tool_state {
    int depth;
    struct list objects;
    struct event_instance *instance; /* whose callback runs */
};

/* The running rank's. */
struct tool_state *tool_state(void);
/* Copies the object, and returns its handle. */
void *tool_publish(const void *object, size_t bytes, enum handle_kind kind);
void tool_destroy(struct tool_object *object);
/* The communicator whose handle is at `place`, or null. */
struct comm *tool_bound_comm(const void *place);

#define TOOL_GIVE(place, value) ((place) ? (void)(*(place) = (value)) : (void)0)
/* The standard's rule for returned strings. */
void tool_give_text(const char *text, char *place, int *length);
/* The one for those blank-separated words, numbered from 0. Both strings must last. */
MPI_T_enum tool_enum(const char *name, const char *words);

/* What communicators, datatypes, windows and sessions have in common: a name, hints, attributes, an error handler. */
#pragma once

#include "mpi/handle.h"
#include "mpi/info.h"

struct errhandler {
    MPI_Errhandler handle;
    int references;
    enum handle_kind kind;                          /* of the objects that it is for */
    void (*function)(void *handle, int *code, ...); /* null for a predefined one */
};

struct object {
    void *handle;
    enum handle_kind kind;
    int references;
    struct errhandler *errhandler;
    char *name;
    struct info *hints;
    struct attributes *attributes;
    struct send_buffer *send_buffer;
};

/* Null if the handle is neither predefined nor live. */
struct errhandler *errhandler_find(MPI_Errhandler handle);
struct errhandler *errhandler_create(enum handle_kind kind, void (*function)(void *, int *, ...));
[[gnu::returns_nonnull]] struct errhandler *errhandler_retain(struct errhandler *errhandler);
void errhandler_release(struct errhandler *errhandler);

void object_set_errhandler(struct object *object, struct errhandler *errhandler);
void object_set_name(struct object *object, const char *name);
/* Frees its parts. Its attributes have been deleted already. */
void object_clear(struct object *object);

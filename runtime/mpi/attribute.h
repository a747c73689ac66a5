/* Keyvals and attributes, for every kind of object. Functions that run callbacks return an MPI error code. */
#pragma once

#include "mpi/object.h"

/* Handles are all pointers, so one type serves the callbacks of every kind. */
typedef int attribute_copier(void *handle, int key, void *extra_state, void *value, void *copy, int *flag);
typedef int attribute_deleter(void *handle, int key, void *value, void *extra_state);

struct keyval {
    int key;
    enum handle_kind kind;
    int references; /* its attributes, and 1 until the program frees it */
    bool is_freed;
    attribute_copier *copier;
    attribute_deleter *deleter;
    void *extra_state;
};

/* Keyvals belong to the running rank. */
int keyval_create(enum handle_kind kind, attribute_copier *copier, attribute_deleter *deleter, void *extra_state);
struct keyval *keyval_find(int key);
void keyval_free(struct keyval *keyval);

int attribute_set(struct object *object, struct keyval *keyval, void *value);
bool attribute_get(const struct object *object, const struct keyval *keyval, void **value);
int attribute_delete(struct object *object, struct keyval *keyval);

/* If a callback fails, the copies made so far are deleted again. */
int attributes_copy(const struct object *from, struct object *to);
/* Newest first. Stops at a callback that fails, whose attribute stays. */
int attributes_delete_all(struct object *object);

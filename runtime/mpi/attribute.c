#include "mpi/attribute.h"

#include "base/list.h"
#include "mpi/process.h"

enum { FIRST_KEY = 1024 }; /* above the predefined ones */

struct attribute {
    struct list in_order;
    struct keyval *keyval;
    void *value;
};

struct attributes {
    struct list oldest_first;
    struct map by_key;
};

int keyval_create(enum handle_kind kind, attribute_copier *copier, attribute_deleter *deleter, void *extra_state)
{
    struct process_extras *extras = process_extras();
    struct keyval *keyval = NEW(struct keyval);
    *keyval = (struct keyval){FIRST_KEY + extras->keyval_count++, kind, 1, false, copier, deleter, extra_state};
    map_put(&extras->keyvals, keyval->key, keyval);
    return keyval->key;
}

struct keyval *keyval_find(int key)
{
    return map_get(&process_extras()->keyvals, key);
}

static void keyval_release(struct keyval *keyval)
{
    if (--keyval->references == 0) {
        map_remove(&process_extras()->keyvals, keyval->key);
        free(keyval);
    }
}

void keyval_free(struct keyval *keyval)
{
    if (!keyval->is_freed) {
        keyval->is_freed = true;
        keyval_release(keyval);
    }
}

static struct attribute *find(const struct object *object, int key)
{
    return object->attributes ? map_get(&object->attributes->by_key, key) : nullptr;
}

static void add(struct object *object, struct keyval *keyval, void *value)
{
    if (!object->attributes) {
        object->attributes = NEW(struct attributes);
        list_init(&object->attributes->oldest_first);
    }
    struct attribute *attribute = NEW(struct attribute);
    attribute->keyval = keyval;
    attribute->value = value;
    keyval->references++;
    list_append(&object->attributes->oldest_first, &attribute->in_order);
    map_put(&object->attributes->by_key, keyval->key, attribute);
}

static void discard(struct object *object, int key)
{
    struct attribute *attribute = find(object, key);
    if (!attribute)
        return;
    list_remove(&attribute->in_order);
    map_remove(&object->attributes->by_key, key);
    keyval_release(attribute->keyval);
    free(attribute);
    if (!object->attributes->by_key.count) {
        map_clear(&object->attributes->by_key);
        free(object->attributes);
        object->attributes = nullptr;
    }
}

/* A callback may set or delete any attribute and free any keyval, so nothing is kept across it but the key. */
int attribute_delete(struct object *object, struct keyval *keyval)
{
    int key = keyval->key;
    const struct attribute *attribute = find(object, key);
    int error = attribute && keyval->deleter
                    ? keyval->deleter(object->handle, key, attribute->value, keyval->extra_state)
                    : MPI_SUCCESS;
    if (error == MPI_SUCCESS)
        discard(object, key);
    return error;
}

int attribute_set(struct object *object, struct keyval *keyval, void *value)
{
    keyval->references++;
    int error = attribute_delete(object, keyval);
    if (error == MPI_SUCCESS)
        add(object, keyval, value);
    keyval_release(keyval);
    return error;
}

bool attribute_get(const struct object *object, const struct keyval *keyval, void **value)
{
    const struct attribute *attribute = find(object, keyval->key);
    if (attribute)
        *value = attribute->value;
    return attribute != nullptr;
}

static struct keyval *newest_keyval(const struct object *object)
{
    return CONTAINER_OF(object->attributes->oldest_first.previous, struct attribute, in_order)->keyval;
}

int attributes_delete_all(struct object *object)
{
    int error = MPI_SUCCESS;
    while (object->attributes && error == MPI_SUCCESS)
        error = attribute_delete(object, newest_keyval(object));
    return error;
}

static int copy_one(const struct object *from, struct object *to, int key)
{
    const struct attribute *attribute = find(from, key);
    if (!attribute || !attribute->keyval->copier)
        return MPI_SUCCESS;
    struct keyval *keyval = attribute->keyval;
    void *value = attribute->value;
    int is_copied = 1, error = MPI_SUCCESS;
    keyval->references++;
    if (keyval->copier != (attribute_copier *)MPI_DUP_FN)
        error = keyval->copier(from->handle, key, keyval->extra_state, attribute->value, (void *)&value, &is_copied);
    if (error == MPI_SUCCESS && is_copied)
        add(to, keyval, value);
    keyval_release(keyval);
    return error;
}

int attributes_copy(const struct object *from, struct object *to)
{
    if (!from->attributes)
        return MPI_SUCCESS;
    VECTOR(int) keys = {};
    LIST_EACH (node, &from->attributes->oldest_first)
        VECTOR_PUSH(&keys, CONTAINER_OF(node, struct attribute, in_order)->keyval->key);
    int error = MPI_SUCCESS;
    for (size_t i = 0; i < keys.count && error == MPI_SUCCESS; i++)
        error = copy_one(from, to, keys.items[i]);
    free(keys.items);
    while (error != MPI_SUCCESS && to->attributes) {
        int key = newest_keyval(to)->key;
        attribute_delete(to, newest_keyval(to));
        discard(to, key);
    }
    return error;
}

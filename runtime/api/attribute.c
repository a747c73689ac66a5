/* Keyvals, attributes, names and hints, for each kind of object that has them. */
#include "mpi/attribute.h"

#include "api/api.h"
#include "base/text.h"
#include "mpi/window.h"
#include "platform/placement.h"

int api_create_keyval(struct call *call, int kind, callback copy_fn, callback delete_fn, int *keyval, void *extra_state)
{
    return RETURN_INT(call, keyval,
                      keyval ? keyval_create((enum handle_kind)kind, (attribute_copier *)copy_fn,
                                             (attribute_deleter *)delete_fn, extra_state)
                             : 0);
}

static bool arg_keyval(struct call *call, int key, enum handle_kind kind, struct keyval **keyval)
{
    *keyval = keyval_find(key);
    return CHECK(call, *keyval, MPI_ERR_KEYVAL, "the key %d is predefined, freed or was never made", key) &&
           CHECK(call, (*keyval)->kind == kind, MPI_ERR_KEYVAL, "the key %d is for another kind of object", key);
}

int api_free_keyval(struct call *call, int kind, int *key)
{
    struct keyval *keyval;
    if (!arg_pointer(call, key, "keyval") || !arg_keyval(call, *key, (enum handle_kind)kind, &keyval))
        return call->error;
    keyval_free(keyval);
    *key = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

int api_set_attr(struct call *call, struct reference reference, int key, void *attribute_val)
{
    struct object *object;
    struct keyval *keyval;
    if (!arg_object(call, reference, &object) || !arg_keyval(call, key, reference.kind, &keyval))
        return call->error;
    return call_pass_on(call, attribute_set(object, keyval, attribute_val));
}

int api_delete_attr(struct call *call, struct reference reference, int key)
{
    struct object *object;
    struct keyval *keyval;
    if (!arg_object(call, reference, &object) || !arg_keyval(call, key, reference.kind, &keyval))
        return call->error;
    return call_pass_on(call, attribute_delete(object, keyval));
}

/* Returns false if the key is not one of these. */
static bool get_comm_constant(int key, void **value)
{
    static int largest_tag = LARGEST_TAG, io = MPI_ANY_SOURCE, host = MPI_PROC_NULL, is_global = true, universe;
    universe = placement_universe_size();
    int *const values[] = {&largest_tag,
                           &io,
                           &host,
                           &is_global,
                           &running_process()->application,
                           key == MPI_LASTUSEDCODE ? last_error_code() : nullptr,
                           &universe};
    if (key < MPI_TAG_UB || key > MPI_UNIVERSE_SIZE)
        return false;
    *value = values[key - MPI_TAG_UB];
    return true;
}

static bool get_window_constant(struct window *window, int key, void **value)
{
    void *const values[] = {window_exposure(window, window->comm->rank)->memory.start, &window->unit, &window->size,
                            &window->flavor, &window->model};
    if (key < MPI_WIN_BASE || key > MPI_WIN_MODEL)
        return false;
    *value = values[key - MPI_WIN_BASE];
    return true;
}

int api_get_attr(struct call *call, struct reference reference, int key, void *attribute_val, int *flag)
{
    struct object *object;
    struct keyval *keyval;
    void **value = (void **)attribute_val;
    if (!arg_object(call, reference, &object) || !ARG_POINTER(call, attribute_val))
        return call->error;
    if ((reference.kind == HANDLE_COMM && get_comm_constant(key, value)) ||
        (reference.kind == HANDLE_WIN && get_window_constant(CONTAINER_OF(object, struct window, object), key, value)))
        return RETURN_INT(call, flag, true);
    return arg_keyval(call, key, reference.kind, &keyval) ? RETURN_INT(call, flag, attribute_get(object, keyval, value))
                                                          : call->error;
}

int api_set_name(struct call *call, struct reference reference, const char *name)
{
    struct object *object;
    if (!arg_object(call, reference, &object) || !ARG_POINTER(call, name))
        return call->error;
    object_set_name(object, name);
    return MPI_SUCCESS;
}

static const char *first_name(const void *handle)
{
    static const struct {
        const void *handle;
        const char *name;
    } names[] = {{MPI_COMM_NULL, "MPI_COMM_NULL"},
                 {MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL"},
                 {MPI_WIN_NULL, "MPI_WIN_NULL"},
                 {MPI_COMM_WORLD, "MPI_COMM_WORLD"},
                 {MPI_COMM_SELF, "MPI_COMM_SELF"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].handle == handle)
            return names[i].name;
    return "";
}

int api_get_name(struct call *call, struct reference reference, char *name, int *resultlen)
{
    struct object *object = nullptr;
    const char *first = first_name(reference.handle);
    if (!text_ends_with(first, "_NULL") && !arg_object(call, reference, &object))
        return call->error;
    return text_return(call, object && object->name ? object->name : first, name, MPI_MAX_OBJECT_NAME, resultlen);
}

/* The hints that the standard defines. They are kept and given back. Only those of collective buffering change a time.
 */
static const struct {
    enum handle_kind kind;
    const char *key, *initial;
} known_hints[] = {
    {HANDLE_COMM, "mpi_assert_no_any_tag", "false"},
    {HANDLE_COMM, "mpi_assert_no_any_source", "false"},
    {HANDLE_COMM, "mpi_assert_exact_length", "false"},
    {HANDLE_COMM, "mpi_assert_allow_overtaking", "false"},
    {HANDLE_COMM, "mpi_assert_strict_persistent_collective_ordering", "false"},
    {HANDLE_WIN, "no_locks", "false"},
    {HANDLE_WIN, "accumulate_ordering", "rar,raw,war,waw"},
    {HANDLE_WIN, "accumulate_ops", "same_op_no_op"},
    {HANDLE_WIN, "mpi_accumulate_granularity", "0"},
    {HANDLE_WIN, "same_size", "false"},
    {HANDLE_WIN, "same_disp_unit", "false"},
    {HANDLE_WIN, "alloc_shared_noncontig", "false"},
    {HANDLE_FILE, "access_style", nullptr},
    {HANDLE_FILE, "cb_buffer_size", nullptr},
    {HANDLE_FILE, "cb_nodes", nullptr},
    {HANDLE_FILE, "collective_buffering", "true"},
    {HANDLE_FILE, "striping_factor", nullptr},
    {HANDLE_FILE, "striping_unit", nullptr},
    {HANDLE_SESSION, "thread_level", "MPI_THREAD_SERIALIZED"},
};

void object_take_hints(struct object *object, const struct info *hints)
{
    for (size_t i = 0; hints && i < COUNT_OF(known_hints); i++) {
        const char *value = known_hints[i].kind == object->kind ? info_get(hints, known_hints[i].key) : nullptr;
        if (value) {
            object->hints = info_merge(object->hints, nullptr);
            info_set(object->hints, known_hints[i].key, value);
        }
    }
}

int api_set_hints(struct call *call, struct reference reference, MPI_Info info)
{
    struct object *object;
    struct info *hints;
    if (!arg_object(call, reference, &object) || !arg_hints(call, info, &hints))
        return call->error;
    object_take_hints(object, hints);
    return MPI_SUCCESS;
}

int api_get_hints(struct call *call, struct reference reference, MPI_Info *info_used)
{
    struct object *object;
    if (!arg_object(call, reference, &object) || !ARG_POINTER(call, info_used))
        return call->error;
    struct info *info = NEW(struct info);
    for (size_t i = 0; i < COUNT_OF(known_hints); i++)
        if (known_hints[i].kind == object->kind && known_hints[i].initial)
            info_set(info, known_hints[i].key, known_hints[i].initial);
    info_set(info, "mpi_memory_alloc_kinds", "mpi,system");
    return info_publish(info_merge(info, object->hints), info_used);
}

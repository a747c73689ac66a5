#include "api/tool/events.h"

#include "api/tool/tool.h"

#include <math.h>
#include <string.h>

enum { TICKS_PER_SECOND = 1000000000, SAFETY_COUNT = 3 };

bool events_are_watched;

static const struct listing types[EVENT_TYPE_COUNT] = {
    [EVENT_SEND] = {"send_posted", "A point-to-point send begins", CATEGORY_MESSAGES, 0},
    [EVENT_RECEIVE] = {"receive_posted", "A point-to-point receive begins", CATEGORY_MESSAGES, 0},
    [EVENT_FILE_READ] = {"file_read", "A read from a file begins", CATEGORY_FILES, 0},
    [EVENT_FILE_WRITE] = {"file_write", "A write to a file begins", CATEGORY_FILES, 0},
};

static const struct {
    MPI_Datatype type;
    size_t offset, bytes;
} elements[] = {{MPI_COUNT, offsetof(struct event_fields, bytes), sizeof(int64_t)},
                {MPI_INT, offsetof(struct event_fields, peer), sizeof(int)},
                {MPI_INT, offsetof(struct event_fields, tag), sizeof(int)}};

/* Those that will do inside an MPI call, from the least demanding. */
static const MPI_T_cb_safety safeties[SAFETY_COUNT] = {MPI_T_CB_REQUIRE_MPI_RESTRICTED, MPI_T_CB_REQUIRE_THREAD_SAFE,
                                                       MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE};

struct registration {
    struct tool_object object;
    enum event_type type;
    struct handler {
        MPI_T_event_cb_function *function;
        void *data;
    } handlers[SAFETY_COUNT + 1]; /* the last needs to be free to call MPI, so it never runs */
    bool is_in_callback, is_freed;
    MPI_T_event_free_cb_function *on_free;
    void *free_data;
};

struct event_instance {
    enum event_type type;
    struct event_fields fields;
    MPI_Count ticks;
};

bool event_listing(int index, struct listing *listing)
{
    *listing = types[(size_t)index < EVENT_TYPE_COUNT ? index : 0];
    return (size_t)index < EVENT_TYPE_COUNT;
}

static int element_count(enum event_type type)
{
    return types[type].category == CATEGORY_MESSAGES ? COUNT_OF(elements) : 1;
}

static MPI_Count ticks_now(void)
{
    return llround(rank_date(running_rank) * TICKS_PER_SECOND);
}

static void give_no_hints(MPI_Info *info)
{
    if (info)
        info_publish(NEW(struct info), info);
}

static void destroy(struct registration *registration)
{
    struct registration last = *registration;
    tool_destroy(&registration->object);
    if (last.on_free)
        last.on_free(last.object.handle, safeties[0], last.free_data);
}

static void notify(struct registration *registration, struct event_instance *instance)
{
    const struct handler *handler = registration->handlers;
    while (handler < registration->handlers + SAFETY_COUNT - 1 && !handler->function)
        handler++;
    registration->is_in_callback = true;
    if (handler->function)
        handler->function((MPI_T_event_instance)instance, registration->object.handle, safeties[0], handler->data);
    registration->is_in_callback = false;
}

/* A callback may free other objects, so the next one is looked up after it. */
void event_deliver(enum event_type type, struct event_fields fields)
{
    struct tool_state *state = running_process()->extras ? running_process()->extras->tool : nullptr;
    if (!state || state->instance)
        return;
    struct event_instance instance = {type, fields, ticks_now()};
    state->instance = &instance;
    for (struct list *node = state->objects.next; node != &state->objects;) {
        struct registration *registration = (struct registration *)CONTAINER_OF(node, struct tool_object, in_rank);
        bool is_concerned = registration->object.kind == HANDLE_REGISTRATION && registration->type == type;
        if (is_concerned)
            notify(registration, &instance);
        node = node->next;
        if (is_concerned && registration->is_freed)
            destroy(registration);
    }
    state->instance = nullptr;
}

int api_t_event_get_info(int index, char *name, int *name_len, int *verbosity, MPI_Datatype *datatypes,
                         MPI_Aint *displacements, int *num_elements, MPI_T_enum *enumtype, MPI_Info *info, char *desc,
                         int *desc_len, int *bind)
{
    if ((size_t)index >= EVENT_TYPE_COUNT)
        return MPI_T_ERR_INVALID_INDEX;
    int count = element_count((enum event_type)index);
    for (int i = 0; num_elements && i < LESSER(count, *num_elements); i++) {
        if (datatypes)
            datatypes[i] = elements[i].type;
        if (displacements)
            displacements[i] = (MPI_Aint)elements[i].offset;
    }
    tool_give_text(types[index].name, name, name_len);
    tool_give_text(types[index].description, desc, desc_len);
    TOOL_GIVE(num_elements, count);
    TOOL_GIVE(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    TOOL_GIVE(enumtype,
              count > 1 ? tool_enum("message_elements", "bytes peer tag") : tool_enum("file_elements", "bytes"));
    TOOL_GIVE(bind, MPI_T_BIND_NO_OBJECT);
    give_no_hints(info);
    return MPI_SUCCESS;
}

int api_t_event_handle_alloc(int index, void *obj_handle UNUSED, MPI_Info info UNUSED,
                             MPI_T_event_registration *registration)
{
    if ((size_t)index >= EVENT_TYPE_COUNT || !registration)
        return registration ? MPI_T_ERR_INVALID_INDEX : MPI_T_ERR_INVALID;
    struct registration fresh = {.type = (enum event_type)index};
    *registration = tool_publish(&fresh, sizeof fresh, HANDLE_REGISTRATION);
    events_are_watched = true;
    return MPI_SUCCESS;
}

static int check_registration(MPI_T_event_registration handle)
{
    return handle_object(handle, HANDLE_REGISTRATION) ? MPI_SUCCESS : MPI_T_ERR_INVALID_HANDLE;
}

int api_t_event_handle_free(MPI_T_event_registration handle, void *user_data, MPI_T_event_free_cb_function *function)
{
    struct registration *registration = handle_object(handle, HANDLE_REGISTRATION);
    if (!registration || registration->is_freed)
        return MPI_T_ERR_INVALID_HANDLE;
    registration->is_freed = true;
    registration->on_free = function;
    registration->free_data = user_data;
    if (!registration->is_in_callback)
        destroy(registration);
    return MPI_SUCCESS;
}

int api_t_event_register_callback(MPI_T_event_registration handle, MPI_T_cb_safety safety, MPI_Info info UNUSED,
                                  void *user_data, MPI_T_event_cb_function *function)
{
    struct registration *registration = handle_object(handle, HANDLE_REGISTRATION);
    int level = 0;
    while (level < SAFETY_COUNT && safeties[level] != safety)
        level++;
    if (!registration || (level == SAFETY_COUNT && safety != MPI_T_CB_REQUIRE_NONE))
        return registration ? MPI_T_ERR_INVALID : MPI_T_ERR_INVALID_HANDLE;
    registration->handlers[level] = (struct handler){function, user_data};
    return MPI_SUCCESS;
}

int api_t_event_set_dropped_handler(MPI_T_event_registration handle, MPI_T_event_dropped_cb_function *function UNUSED)
{
    return check_registration(handle);
}

/* No hint means anything to an event, and the standard gives back only those that are used. */
int api_t_event_handle_set_info(MPI_T_event_registration handle, MPI_Info info UNUSED)
{
    return check_registration(handle);
}

int api_t_event_callback_set_info(MPI_T_event_registration handle, MPI_T_cb_safety safety UNUSED, MPI_Info info UNUSED)
{
    return check_registration(handle);
}

int api_t_event_handle_get_info(MPI_T_event_registration handle, MPI_Info *info_used)
{
    give_no_hints(check_registration(handle) ? nullptr : info_used);
    return check_registration(handle);
}

int api_t_event_callback_get_info(MPI_T_event_registration handle, MPI_T_cb_safety safety UNUSED, MPI_Info *info_used)
{
    return api_t_event_handle_get_info(handle, info_used);
}

/* An instance lasts only as long as its callback. */
static int check_instance(MPI_T_event_instance handle, const void *result)
{
    return !handle || (struct event_instance *)handle != tool_state()->instance ? MPI_T_ERR_INVALID_HANDLE
           : result                                                             ? MPI_SUCCESS
                                                                                : MPI_T_ERR_INVALID;
}

int api_t_event_read(MPI_T_event_instance handle, int element, void *buffer)
{
    const struct event_instance *instance = tool_state()->instance;
    int error = check_instance(handle, buffer);
    if (error || element < 0 || element >= element_count(instance->type))
        return error ? error : MPI_T_ERR_INVALID_INDEX;
    memcpy(buffer, (const char *)&instance->fields + elements[element].offset, elements[element].bytes);
    return MPI_SUCCESS;
}

int api_t_event_copy(MPI_T_event_instance handle, void *buffer)
{
    int error = check_instance(handle, buffer);
    for (int i = 0; !error && i < element_count(tool_state()->instance->type); i++)
        api_t_event_read(handle, i, (char *)buffer + elements[i].offset);
    return error;
}

int api_t_event_get_timestamp(MPI_T_event_instance handle, MPI_Count *timestamp)
{
    int error = check_instance(handle, timestamp);
    if (!error)
        *timestamp = tool_state()->instance->ticks;
    return error;
}

int api_t_event_get_source(MPI_T_event_instance handle, int *source_index)
{
    int error = check_instance(handle, source_index);
    if (!error)
        *source_index = 0;
    return error;
}

int api_t_source_get_num(int *num_sources)
{
    TOOL_GIVE(num_sources, 1);
    return num_sources ? MPI_SUCCESS : MPI_T_ERR_INVALID;
}

int api_t_source_get_info(int index, char *name, int *name_len, char *desc, int *desc_len, MPI_T_source_order *ordering,
                          MPI_Count *ticks_per_second, MPI_Count *max_ticks, MPI_Info *info)
{
    if (index != 0)
        return MPI_T_ERR_INVALID_INDEX;
    tool_give_text("simulation", name, name_len);
    tool_give_text("The simulated clock", desc, desc_len);
    TOOL_GIVE(ordering, MPI_T_SOURCE_ORDERED);
    TOOL_GIVE(ticks_per_second, TICKS_PER_SECOND);
    TOOL_GIVE(max_ticks, INT64_MAX);
    give_no_hints(info);
    return MPI_SUCCESS;
}

int api_t_source_get_timestamp(int index, MPI_Count *timestamp)
{
    if (index != 0 || !timestamp)
        return index ? MPI_T_ERR_INVALID_INDEX : MPI_T_ERR_INVALID;
    *timestamp = ticks_now();
    return MPI_SUCCESS;
}

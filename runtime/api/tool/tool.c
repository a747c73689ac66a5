/* Starting and ending, handles, strings and enumerations. */
#include "api/tool/tool.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

struct enumeration {
    const char *name;
    word_list words;
};

static VECTOR(struct enumeration) enumerations;

struct tool_state *tool_state(void)
{
    struct process_extras *extras = process_extras();
    if (!extras->tool) {
        extras->tool = NEW(struct tool_state);
        list_init(&extras->tool->objects);
    }
    return extras->tool;
}

bool tool_is_initialized(void)
{
    return tool_state()->depth > 0;
}

int api_t_init_thread(int required, int *provided)
{
    tool_state()->depth++;
    TOOL_GIVE(provided, LESSER(required, MPI_THREAD_SERIALIZED));
    return MPI_SUCCESS;
}

int api_t_finalize(void)
{
    struct tool_state *state = tool_state();
    if (--state->depth == 0)
        LIST_EACH (node, &state->objects)
            tool_destroy(CONTAINER_OF(node, struct tool_object, in_rank));
    return MPI_SUCCESS;
}

void *tool_publish(const void *object, size_t bytes, enum handle_kind kind)
{
    struct tool_object *copy = memory_duplicate(object, bytes);
    copy->kind = kind;
    copy->handle = handle_create(kind, copy);
    if (copy->comm)
        comm_retain(copy->comm);
    list_append(&tool_state()->objects, &copy->in_rank);
    return copy->handle;
}

void tool_destroy(struct tool_object *object)
{
    list_remove(&object->in_rank);
    handle_destroy(object->handle);
    comm_release(object->comm);
    free(object);
}

struct comm *tool_bound_comm(const void *place)
{
    MPI_Comm handle = place ? *(const MPI_Comm *)place : MPI_COMM_NULL;
    struct comm *comm =
        handle_is_predefined(handle) && running_process()->state != WORLD_ACTIVE ? nullptr : process_find_comm(handle);
    return comm && !comm->is_freed ? comm : nullptr;
}

void tool_give_text(const char *text, char *place, int *length)
{
    if (!length)
        return;
    int whole = (int)strlen(text) + 1;
    if (place && *length > 0)
        snprintf(place, *length, "%s", text);
    *length = place && *length > 0 ? LESSER(whole, *length) : whole;
}

MPI_T_enum tool_enum(const char *name, const char *words)
{
    size_t index = 0;
    while (index < enumerations.count && !text_equal(enumerations.items[index].name, name))
        index++;
    if (index == enumerations.count) {
        struct enumeration enumeration = {.name = name};
        for (char *rest = text_copy(words), *word; (word = text_next_field(&rest, " "));)
            VECTOR_PUSH(&enumeration.words, word);
        VECTOR_PUSH(&enumerations, enumeration);
    }
    return (MPI_T_enum)(index + 1);
}

static const struct enumeration *find_enumeration(MPI_T_enum handle)
{
    return (uintptr_t)handle - 1 < enumerations.count ? &enumerations.items[(uintptr_t)handle - 1] : nullptr;
}

int api_t_enum_get_info(MPI_T_enum enumtype, int *num, char *name, int *name_len)
{
    const struct enumeration *enumeration = find_enumeration(enumtype);
    if (!enumeration)
        return MPI_T_ERR_INVALID_HANDLE;
    TOOL_GIVE(num, (int)enumeration->words.count);
    tool_give_text(enumeration->name, name, name_len);
    return MPI_SUCCESS;
}

int api_t_enum_get_item(MPI_T_enum enumtype, int item, int *value, char *name, int *name_len)
{
    const struct enumeration *enumeration = find_enumeration(enumtype);
    if (!enumeration)
        return MPI_T_ERR_INVALID_HANDLE;
    if ((size_t)item >= enumeration->words.count)
        return MPI_T_ERR_INVALID_INDEX;
    TOOL_GIVE(value, item);
    tool_give_text(enumeration->words.items[item], name, name_len);
    return MPI_SUCCESS;
}

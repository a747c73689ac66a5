/* Control variables are the options. A rank that writes one gets its own copy of them all. */
#include "api/tool/tool.h"
#include "mpi/collective/collectives.h"

#include <math.h>
#include <string.h>

enum { LONGEST_ALGORITHM = 64 };

struct control {
    struct tool_object object;
    const struct option *option;
};

/* Null past the end. */
static const struct option *control_at(int index, enum category *category)
{
    const struct option *option = nullptr;
    for (size_t row = 0; index >= 0 && (option = option_at(row)); row++) {
        *category = option->opens ? option->opens : *category;
        if (option->help && index-- == 0)
            break;
    }
    return option;
}

bool control_listing(int index, struct listing *listing)
{
    enum category category = CATEGORY_ALL;
    const struct option *option = control_at(index, &category);
    if (option)
        *listing = (struct listing){option->name, option->help, category, 0};
    return option;
}

/* COLLECTIVE_COUNT if it chooses no algorithm. */
static enum collective collective_of(const struct option *option)
{
    int collective = 0;
    while (collective < COLLECTIVE_COUNT && option->field != (void *)&options.algorithms[collective])
        collective++;
    return (enum collective)collective;
}

static MPI_Datatype type_of(const struct option *option)
{
    switch (option->kind) {
    case KIND_FLAG:
    case KIND_CHOICE:
        return MPI_INT;
    case KIND_INTEGER:
        return MPI_UNSIGNED_LONG_LONG;
    case KIND_SIGNED:
    case KIND_QUANTITY:
    case KIND_POSITIVE:
        return MPI_DOUBLE;
    default:
        return MPI_CHAR;
    }
}

int api_t_cvar_get_info(int index, char *name, int *name_len, int *verbosity, MPI_Datatype *datatype,
                        MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind, int *scope)
{
    const struct option *option = control_at(index, &(enum category){CATEGORY_ALL});
    if (!option)
        return MPI_T_ERR_INVALID_INDEX;
    bool is_algorithm = collective_of(option) != COLLECTIVE_COUNT;
    tool_give_text(option->name, name, name_len);
    tool_give_text(option->help, desc, desc_len);
    TOOL_GIVE(verbosity,
              is_algorithm || option->is_per_rank ? MPI_T_VERBOSITY_TUNER_BASIC : MPI_T_VERBOSITY_USER_DETAIL);
    TOOL_GIVE(datatype, type_of(option));
    TOOL_GIVE(enumtype, option->kind == KIND_FLAG     ? tool_enum("flag", "no yes")
                        : option->kind == KIND_CHOICE ? tool_enum(option->name, option->choices)
                                                      : MPI_T_ENUM_NULL);
    TOOL_GIVE(bind, is_algorithm ? MPI_T_BIND_MPI_COMM : MPI_T_BIND_NO_OBJECT);
    TOOL_GIVE(scope, is_algorithm          ? MPI_T_SCOPE_GROUP_EQ
                     : option->is_per_rank ? MPI_T_SCOPE_LOCAL
                                           : MPI_T_SCOPE_CONSTANT);
    return MPI_SUCCESS;
}

int api_t_cvar_handle_alloc(int index, void *obj_handle, MPI_T_cvar_handle *handle, int *count)
{
    struct control control = {.option = control_at(index, &(enum category){CATEGORY_ALL})};
    if (!control.option)
        return MPI_T_ERR_INVALID_INDEX;
    bool is_algorithm = collective_of(control.option) != COLLECTIVE_COUNT;
    control.object.comm = is_algorithm ? tool_bound_comm(obj_handle) : nullptr;
    if (!handle || (is_algorithm && !control.object.comm))
        return MPI_T_ERR_INVALID;
    *handle = tool_publish(&control, sizeof control, HANDLE_CONTROL);
    TOOL_GIVE(count, is_algorithm                          ? LONGEST_ALGORITHM
                     : type_of(control.option) == MPI_CHAR ? (int)strlen(option_text(control.option)) + 1
                                                           : 1);
    return MPI_SUCCESS;
}

int api_t_cvar_handle_free(MPI_T_cvar_handle *handle)
{
    struct tool_object *object = handle ? handle_object(*handle, HANDLE_CONTROL) : nullptr;
    if (!object)
        return MPI_T_ERR_INVALID_HANDLE;
    tool_destroy(object);
    *handle = MPI_T_CVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

static void *own_field(const struct option *option)
{
    return (char *)running_process()->options + ((char *)option->field - (char *)&options);
}

int api_t_cvar_read(MPI_T_cvar_handle handle, void *buf)
{
    const struct control *control = handle_object(handle, HANDLE_CONTROL);
    if (!control || !buf)
        return control ? MPI_T_ERR_INVALID : MPI_T_ERR_INVALID_HANDLE;
    const struct option *option = control->option;
    if (type_of(option) == MPI_CHAR) {
        const char *text = control->object.comm ? comm_algorithm_name(control->object.comm, collective_of(option))
                                                : option_text(option);
        memcpy(buf, text, strlen(text) + 1);
    } else if (option->kind == KIND_FLAG) {
        *(int *)buf = *(bool *)own_field(option);
    } else {
        memcpy(buf, own_field(option), datatype_find(type_of(option))->size);
    }
    return MPI_SUCCESS;
}

int api_t_cvar_write(MPI_T_cvar_handle handle, const void *buf)
{
    const struct control *control = handle_object(handle, HANDLE_CONTROL);
    if (!control || !buf)
        return control ? MPI_T_ERR_INVALID : MPI_T_ERR_INVALID_HANDLE;
    const struct option *option = control->option;
    if (control->object.comm)
        return comm_choose_algorithm(control->object.comm, collective_of(option), buf) ? MPI_SUCCESS
                                                                                       : MPI_T_ERR_INVALID;
    if (!option->is_per_rank)
        return MPI_T_ERR_CVAR_SET_NEVER;
    if (option->kind == KIND_INTEGER ? *(const int64_t *)buf < 0
                                     : !(*(const double *)buf >= 0 && isfinite(*(const double *)buf)))
        return MPI_T_ERR_INVALID;
    if (running_process()->options == &options)
        running_process()->options = memory_duplicate(&options, sizeof options);
    memcpy(own_field(option), buf, datatype_find(type_of(option))->size);
    return MPI_SUCCESS;
}

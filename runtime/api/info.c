/* Info objects. */
#include "api/api.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool arg_info(struct call *call, MPI_Info handle, struct info **info)
{
    return arg_hints(call, handle, info) && (*info || (refuse_handle(call, HANDLE_INFO, handle), false));
}

static bool arg_key(struct call *call, const char *key)
{
    return CHECK(call, key && *key && strlen(key) < MPI_MAX_INFO_KEY, MPI_ERR_INFO_KEY,
                 "a key must have 1 to %d characters", MPI_MAX_INFO_KEY - 1);
}

static void set_and_free(struct info *info, const char *key, char *value)
{
    if (value && *value) {
        value[LESSER(strlen(value), MPI_MAX_INFO_VAL)] = '\0';
        info_set(info, key, value);
    }
    free(value);
}

struct info *environment_info(int argument_count, char **arguments)
{
    struct info *info = NEW(struct info);
    char *joined = text_copy("");
    for (int i = 1; i < argument_count && strlen(joined) < MPI_MAX_INFO_VAL; i++) {
        char *longer = text_format("%s%s%s", joined, i > 1 ? " " : "", arguments[i]);
        free(joined);
        joined = longer;
    }
    set_and_free(info, "command", argument_count > 0 ? text_copy(arguments[0]) : nullptr);
    set_and_free(info, "argv", joined);
    set_and_free(info, "maxprocs", text_format("%d", running_process()->job->world->size));
    set_and_free(info, "host", text_copy(host_name(running_rank->host)));
    set_and_free(info, "wdir", getcwd(nullptr, 0));
    info_set(info, "mpi_initial_errhandler", options.errors_are_fatal ? "mpi_errors_are_fatal" : "mpi_errors_return");
    return info;
}

int api_info_create(struct call *call, MPI_Info *info)
{
    return ARG_POINTER(call, info) ? info_publish(NEW(struct info), info) : call->error;
}

int api_info_create_env(struct call *call, int argc, char **argv, MPI_Info *info)
{
    const struct command *command = running_rank->command;
    if (!ARG_POINTER(call, info))
        return call->error;
    return info_publish(
        argv ? environment_info(argc, argv) : environment_info(command->argument_count, command->arguments), info);
}

int api_info_dup(struct call *call, MPI_Info handle, MPI_Info *newinfo)
{
    struct info *info;
    return arg_info(call, handle, &info) && ARG_POINTER(call, newinfo)
               ? info_publish(info_merge(nullptr, info), newinfo)
               : call->error;
}

int api_info_free(struct call *call, MPI_Info *handle)
{
    struct info *info;
    if (!arg_pointer(call, (void *)handle, "info") || !arg_info(call, *handle, &info) ||
        !CHECK(call, *handle != MPI_INFO_ENV, MPI_ERR_INFO, "MPI_INFO_ENV cannot be freed"))
        return call->error;
    info_destroy(info);
    handle_destroy(*handle);
    *handle = MPI_INFO_NULL;
    return MPI_SUCCESS;
}

int api_info_set(struct call *call, MPI_Info handle, const char *key, const char *value)
{
    struct info *info;
    if (!arg_info(call, handle, &info) || !arg_key(call, key) ||
        !CHECK(call, value && strlen(value) <= MPI_MAX_INFO_VAL, MPI_ERR_INFO_VALUE,
               "a value must have at most %d characters", MPI_MAX_INFO_VAL))
        return call->error;
    info_set(info, key, value);
    return MPI_SUCCESS;
}

int api_info_delete(struct call *call, MPI_Info handle, const char *key)
{
    struct info *info;
    if (!arg_info(call, handle, &info) || !arg_key(call, key))
        return call->error;
    return info_delete(info, key) ? MPI_SUCCESS : call_fail(call, MPI_ERR_INFO_NOKEY, "there is no key '%s'", key);
}

/* Sets the flag, and `*value` to null if the key is absent. */
static bool look_up(struct call *call, MPI_Info handle, const char *key, int *flag, const char **value)
{
    struct info *info;
    if (!arg_info(call, handle, &info) || !arg_key(call, key))
        return false;
    *value = info_get(info, key);
    return RETURN_INT(call, flag, *value != nullptr) == MPI_SUCCESS;
}

int api_info_get(struct call *call, MPI_Info info, const char *key, int valuelen, char *value, int *flag)
{
    const char *found;
    if (!arg_size(call, valuelen, "valuelen") || !look_up(call, info, key, flag, &found))
        return call->error;
    return found ? text_return(call, found, value, (size_t)valuelen + 1, &(int){}) : MPI_SUCCESS;
}

int api_info_get_string(struct call *call, MPI_Info info, const char *key, int *buflen, char *value, int *flag)
{
    const char *found;
    if (!ARG_POINTER(call, buflen) || !arg_size(call, *buflen, "buflen") || !look_up(call, info, key, flag, &found))
        return call->error;
    return found ? text_return_sized(call, found, value, buflen) : MPI_SUCCESS;
}

int api_info_get_valuelen(struct call *call, MPI_Info info, const char *key, int *valuelen, int *flag)
{
    const char *found;
    if (!look_up(call, info, key, flag, &found))
        return call->error;
    return found ? RETURN_INT(call, valuelen, (int)strlen(found)) : MPI_SUCCESS;
}

int api_info_get_nkeys(struct call *call, MPI_Info handle, int *nkeys)
{
    struct info *info;
    return arg_info(call, handle, &info) ? RETURN_INT(call, nkeys, (int)info->pairs.count) : call->error;
}

int api_info_get_nthkey(struct call *call, MPI_Info handle, int n, char *key)
{
    struct info *info;
    if (!arg_info(call, handle, &info) || !CHECK(call, n >= 0 && (size_t)n < info->pairs.count, MPI_ERR_ARG,
                                                 "there is no key %d among %zu", n, info->pairs.count))
        return call->error;
    return text_return(call, info->pairs.items[n].key, key, MPI_MAX_INFO_KEY, &(int){});
}

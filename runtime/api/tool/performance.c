/* Sessions and handles of performance variables. Sums and watermarks can be stopped and set; the rest only read. */
#include "api/tool/variables.h"

struct reading {
    struct tool_object object;
    const struct tool_object *session;
    const struct variable *variable;
    const struct rank *rank;
    bool is_started;
    double value;
    double last_sample; /* of a sum, when `value` was last brought up to date */
};

static bool is_sum(const struct variable *variable)
{
    return variable->class == MPI_T_PVAR_CLASS_COUNTER || variable->class == MPI_T_PVAR_CLASS_AGGREGATE ||
           variable->class == MPI_T_PVAR_CLASS_TIMER;
}

static bool is_watermark(const struct variable *variable)
{
    return variable->class == MPI_T_PVAR_CLASS_HIGHWATERMARK || variable->class == MPI_T_PVAR_CLASS_LOWWATERMARK;
}

static bool is_continuous(const struct variable *variable)
{
    return !is_sum(variable) && !is_watermark(variable);
}

static MPI_Datatype type_of(const struct variable *variable)
{
    bool is_real = variable->class == MPI_T_PVAR_CLASS_TIMER || variable->class == MPI_T_PVAR_CLASS_PERCENTAGE ||
                   variable->class == MPI_T_PVAR_CLASS_GENERIC;
    return is_real ? MPI_DOUBLE : variable->class == MPI_T_PVAR_CLASS_STATE ? MPI_INT : MPI_UNSIGNED_LONG_LONG;
}

int api_t_pvar_get_info(int index, char *name, int *name_len, int *verbosity, int *var_class, MPI_Datatype *datatype,
                        MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind, int *readonly, int *continuous,
                        int *atomic)
{
    const struct variable *variable = variable_at(index);
    if (!variable)
        return MPI_T_ERR_INVALID_INDEX;
    tool_give_text(variable->name, name, name_len);
    tool_give_text(variable->description, desc, desc_len);
    TOOL_GIVE(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    TOOL_GIVE(var_class, variable->class);
    TOOL_GIVE(datatype, type_of(variable));
    TOOL_GIVE(enumtype,
              type_of(variable) == MPI_INT ? tool_enum("world_state", "unstarted active finalized") : MPI_T_ENUM_NULL);
    TOOL_GIVE(bind, variable->is_of_comm ? MPI_T_BIND_MPI_COMM : MPI_T_BIND_NO_OBJECT);
    TOOL_GIVE(readonly, is_continuous(variable));
    TOOL_GIVE(continuous, is_continuous(variable));
    TOOL_GIVE(atomic, !is_continuous(variable));
    return MPI_SUCCESS;
}

static void update(struct reading *reading)
{
    const struct variable *variable = reading->variable;
    double sample = variable_sample(variable, reading->rank, reading->object.comm), value = reading->value;
    if (is_continuous(variable))
        reading->value = sample;
    else if (reading->is_started && is_sum(variable))
        reading->value += sample - reading->last_sample;
    else if (reading->is_started)
        reading->value =
            variable->class == MPI_T_PVAR_CLASS_HIGHWATERMARK ? GREATER(value, sample) : LESSER(value, sample);
    reading->last_sample = sample;
}

static void reset(struct reading *reading)
{
    reading->value = is_sum(reading->variable) ? 0 : reading->last_sample;
}

/* Null unless the object is one. */
static struct reading *reading_of(struct list *node)
{
    struct tool_object *object = CONTAINER_OF(node, struct tool_object, in_rank);
    return object->kind == HANDLE_READING ? (struct reading *)object : nullptr;
}

static void update_watermarks(struct process *process)
{
    LIST_EACH (node, &process->extras->tool->objects)
        if (reading_of(node) && is_watermark(reading_of(node)->variable))
            update(reading_of(node));
}

int api_t_pvar_session_create(MPI_T_pvar_session *session)
{
    TOOL_GIVE(session, tool_publish(&(struct tool_object){}, sizeof(struct tool_object), HANDLE_TOOL_SESSION));
    return session ? MPI_SUCCESS : MPI_T_ERR_INVALID;
}

int api_t_pvar_session_free(MPI_T_pvar_session *session)
{
    struct tool_object *found = session ? handle_object(*session, HANDLE_TOOL_SESSION) : nullptr;
    if (!found)
        return MPI_T_ERR_INVALID_SESSION;
    LIST_EACH (node, &tool_state()->objects)
        if (reading_of(node) && reading_of(node)->session == found)
            tool_destroy(&reading_of(node)->object);
    tool_destroy(found);
    *session = MPI_T_PVAR_SESSION_NULL;
    return MPI_SUCCESS;
}

static void keep_counters(struct counters **counters)
{
    if (!*counters)
        *counters = NEW(struct counters);
    (*counters)->on_queue_change = update_watermarks;
    counters_are_kept = true;
}

/* The work since the last MPI call counts too. */
static void charge_burst(void)
{
    burst_divert(running_rank->diversion);
}

int api_t_pvar_handle_alloc(MPI_T_pvar_session session, int index, void *obj_handle, MPI_T_pvar_handle *handle,
                            int *count)
{
    struct reading reading = {.session = handle_object(session, HANDLE_TOOL_SESSION), variable_at(index), running_rank};
    if (!reading.session || !reading.variable)
        return reading.session ? MPI_T_ERR_INVALID_INDEX : MPI_T_ERR_INVALID_SESSION;
    reading.object.comm = reading.variable->is_of_comm ? tool_bound_comm(obj_handle) : nullptr;
    if (!handle || (reading.variable->is_of_comm && !reading.object.comm))
        return MPI_T_ERR_INVALID;
    keep_counters(&running_process()->counters);
    if (reading.object.comm)
        keep_counters(&reading.object.comm->counters);
    update(&reading);
    reset(&reading);
    *handle = tool_publish(&reading, sizeof reading, HANDLE_READING);
    TOOL_GIVE(count, 1);
    return MPI_SUCCESS;
}

/* It is brought up to date. */
static int find_reading(MPI_T_pvar_session session, MPI_T_pvar_handle handle, struct reading **reading)
{
    const struct tool_object *found = handle_object(session, HANDLE_TOOL_SESSION);
    *reading = handle_object(handle, HANDLE_READING);
    if (!found || !*reading || (*reading)->session != found)
        return found ? MPI_T_ERR_INVALID_HANDLE : MPI_T_ERR_INVALID_SESSION;
    charge_burst();
    update(*reading);
    return MPI_SUCCESS;
}

int api_t_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle *handle)
{
    struct reading *reading;
    int error = find_reading(session, handle ? *handle : MPI_T_PVAR_HANDLE_NULL, &reading);
    if (error)
        return error;
    tool_destroy(&reading->object);
    TOOL_GIVE(handle, MPI_T_PVAR_HANDLE_NULL);
    return MPI_SUCCESS;
}

static int steer(int command, MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    struct reading *reading;
    int error = find_reading(session, handle, &reading);
    if (error)
        return error;
    if (is_continuous(reading->variable))
        return command == READING_RESET ? MPI_T_ERR_PVAR_NO_WRITE : MPI_T_ERR_PVAR_NO_STARTSTOP;
    if (command == READING_RESET)
        reset(reading);
    else
        reading->is_started = command == READING_START;
    update(reading);
    return MPI_SUCCESS;
}

/* Among all handles, those that refuse are passed over. */
int api_t_pvar_steer(int command, MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    if (handle != MPI_T_PVAR_ALL_HANDLES || !handle_object(session, HANDLE_TOOL_SESSION))
        return steer(command, session, handle);
    LIST_EACH (node, &tool_state()->objects)
        if (reading_of(node))
            steer(command, session, reading_of(node)->object.handle);
    return MPI_SUCCESS;
}

int api_t_pvar_read(int resets, MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf)
{
    struct reading *reading;
    int error = find_reading(session, handle, &reading);
    if (error || !buf)
        return error ? error : MPI_T_ERR_INVALID;
    if (resets && is_continuous(reading->variable))
        return MPI_T_ERR_PVAR_NO_WRITE;
    if (type_of(reading->variable) == MPI_DOUBLE)
        *(double *)buf = reading->value;
    else if (type_of(reading->variable) == MPI_INT)
        *(int *)buf = (int)reading->value;
    else
        *(unsigned long long *)buf = reading->value < 0x1p64 ? (unsigned long long)(reading->value + 0.5) : UINT64_MAX;
    if (resets)
        reset(reading);
    return MPI_SUCCESS;
}

int api_t_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf)
{
    struct reading *reading;
    int error = find_reading(session, handle, &reading);
    if (error || !buf)
        return error ? error : MPI_T_ERR_INVALID;
    if (is_continuous(reading->variable))
        return MPI_T_ERR_PVAR_NO_WRITE;
    reading->value =
        type_of(reading->variable) == MPI_DOUBLE ? *(const double *)buf : (double)*(const unsigned long long *)buf;
    return MPI_SUCCESS;
}

/* A line that names an MPI function has its arguments in order. */
#include "base/text.h"
#include "trace/replay.h"

#include <stdio.h>

struct decoding {
    struct replayer *replayer;
    size_t next_field;
    union argument arguments[MOST_PARAMETERS];
    int64_t given[MOST_PARAMETERS]; /* the id of a handle, or the length of an array */
    void *handles[MOST_PARAMETERS];
    bool names_lost_request;
};

static int64_t take(struct decoding *decoding, int64_t lowest, int64_t highest)
{
    return replay_integer(decoding->replayer, decoding->next_field++, lowest, highest);
}

static int64_t take_any(struct decoding *decoding)
{
    return take(decoding, -LARGEST_FIELD, LARGEST_FIELD);
}

/* An unknown id gives a handle that MPI refuses, if it reads it. A request is unknown once a wait has taken it. */
static void *take_handle(struct decoding *decoding, const struct parameter *parameter, int position)
{
    int64_t id = decoding->given[position] = take(decoding, INT32_MIN, INT32_MAX);
    const struct held *held = map_get(&decoding->replayer->held, key_of_id(id));
    decoding->names_lost_request |= !held && text_equal(parameter->name, "request");
    return held ? held->handle : id >= 0 && id < FIRST_HANDLE ? (void *)id : nullptr;
}

static void *take_array(struct decoding *decoding, enum field field, int position)
{
    int64_t count = decoding->given[position] = take(decoding, 0, (int64_t)decoding->replayer->fields.count);
    void *array = replay_array(decoding->replayer, count);
    for (int64_t i = 0; i < count; i++) {
        if (field == FIELD_INTS)
            ((int *)array)[i] = (int)take(decoding, INT32_MIN, INT32_MAX);
        else
            ((int64_t *)array)[i] =
                field == FIELD_TYPES ? (int64_t)replay_type(take_any(decoding)) : take_any(decoding);
    }
    return array;
}

static void *take_pointer(struct decoding *decoding, const struct parameter *parameter, int position)
{
    enum { TEXT_WORDS = 3, RESULT_WORDS = sizeof(MPI_Status) / sizeof(int64_t) };
    char *text;
    switch (parameter->field) {
    case FIELD_BUFFER:
        text = (char *)take(decoding, 0, (int64_t)MPI_BUFFER_AUTOMATIC);
        return text ? text : replay_buffer(position);
    case FIELD_TEXT:
        text = replay_array(decoding->replayer, TEXT_WORDS);
        snprintf(text, TEXT_WORDS * sizeof(int64_t), "%" PRId64, decoding->given[position] = take_any(decoding));
        return text_of_number(decoding->given[position]) ? (char *)text_of_number(decoding->given[position]) : text;
    case FIELD_TYPE:
        decoding->given[position] = take_any(decoding);
        return decoding->replayer->filetype && text_equal(parameter->name, "filetype")
                   ? decoding->replayer->filetype->object.handle
                   : replay_type(decoding->given[position]);
    case FIELD_OP:
        return replay_op((enum trace_op)take(decoding, TRACE_OP_ORDERED, TRACE_OP_NONE));
    case FIELD_HANDLE:
        return take_handle(decoding, parameter, position);
    case FIELD_HELD:
        decoding->handles[position] = take_handle(decoding, parameter, position);
        return (void *)&decoding->handles[position];
    case FIELD_MADE:
        decoding->given[position] = take(decoding, 0, INT32_MAX);
        return (void *)&decoding->handles[position];
    case FIELD_ZEROES:
        return (void *)replay_zeroes();
    case FIELD_RESULT:
        return replay_array(decoding->replayer, RESULT_WORDS);
    case FIELD_INFO:
        return MPI_INFO_NULL;
    case FIELD_ERRHANDLER:
        return MPI_ERRORS_ARE_FATAL;
    default:
        return take_array(decoding, parameter->field, position);
    }
}

static void decode(struct decoding *decoding, const struct description *description)
{
    for (int i = 0; i < description->count; i++) {
        const struct parameter *parameter = &description->parameters[i];
        if (parameter->field == FIELD_NUMBER)
            decoding->arguments[i].number = take_any(decoding);
        else
            decoding->arguments[i].pointer = take_pointer(decoding, parameter, i);
    }
    for (int i = 0; i < description->count; i++) {
        int64_t needed =
            description->parameters[i].length ? description_length(description, decoding->arguments, i) : 0;
        if (description->parameters[i].length && decoding->given[i] != needed)
            fatal_at(decoding->replayer->place, "expected %" PRId64 " entries for %s, not %" PRId64, needed,
                     description->parameters[i].name, decoding->given[i]);
    }
}

/* The last handle takes the arrays, since a request is always last. */
static void keep_handles(const struct decoding *decoding, const struct description *description)
{
    struct replayer *replayer = decoding->replayer;
    for (int i = description->count; i-- > 0;) {
        enum field field = description->parameters[i].field;
        void *handle = decoding->handles[i];
        struct held *old = field == FIELD_MADE || (field == FIELD_HELD && handle_is_predefined(handle))
                               ? map_get(&replayer->held, key_of_id(decoding->given[i]))
                               : nullptr;
        if (old && !old->is_awaited)
            replay_release(replayer, old);
        const struct request *request = handle_object(handle, HANDLE_REQUEST);
        if (field == FIELD_MADE && !handle_is_predefined(handle))
            replay_hold(replayer, key_of_id(decoding->given[i]), handle, request && !request->class->start);
    }
}

void replay_filetype(struct replayer *replayer)
{
    struct decoding decoding = {.replayer = replayer};
    int64_t extent = take_any(&decoding);
    VECTOR(struct part) parts = {};
    while (decoding.next_field < replayer->fields.count) {
        struct part part = {.offset = take_any(&decoding), .type = datatype_find(MPI_BYTE)};
        part.repeats = take(&decoding, 1, LARGEST_FIELD);
        part.stride = take_any(&decoding);
        part.length = take(&decoding, 1, LARGEST_FIELD);
        VECTOR_PUSH(&parts, part);
    }
    datatype_release(replayer->filetype);
    struct datatype *type = replayer->filetype = datatype_create(parts.items, parts.count);
    if (!type)
        fatal_at(replayer->place, "the filetype does not fit in 64 bits");
    datatype_resize(type, 0, extent);
    datatype_commit(type);
    type->object.handle = handle_create(HANDLE_DATATYPE, type);
}

void native_replay(struct replayer *replayer, struct signature *signature)
{
    const struct description *description = describe(signature);
    struct decoding decoding = {.replayer = replayer};
    replayer->usage = signature->text;
    decode(&decoding, description);
    if (decoding.names_lost_request)
        return;
    call_forward(signature, decoding.arguments);
    /* A poll was recorded because it succeeded. */
    for (int flag = description_find(description, "flag"); flag >= 0 && !*(int *)decoding.arguments[flag].pointer;) {
        process_listen();
        call_forward(signature, decoding.arguments);
    }
    keep_handles(&decoding, description);
}

#include "trace/record.h"

#include "base/text.h"
#include "mpi/file/file.h"

#include <math.h>
#include <string.h>

static struct recorder *recorders;

/* What is done with a call, besides writing its arguments. */
enum treatment_kind { PLAIN, WAITS, TESTS, POLLS, STARTS_ALL, SWAPS, SETS_VIEW, FREES_REQUEST };

struct treatment {
    enum treatment_kind kind;
    const struct simgrid_form *form;
    int source, tag, status, flag, made_request; /* positions of parameters, or -1 */
};

int64_t type_number(MPI_Datatype handle)
{
    const struct datatype *type = datatype_find(handle);
    return !type ? 0 : type->is_predefined ? type->size : -type->size;
}

enum trace_op op_number(MPI_Op handle)
{
    const struct op *op = op_find(handle);
    return handle == MPI_REPLACE       ? TRACE_OP_REPLACE
           : handle == MPI_NO_OP       ? TRACE_OP_NONE
           : op && !op->is_commutative ? TRACE_OP_ORDERED
                                       : TRACE_OP_COMMUTATIVE;
}

static void add_array(const struct invocation *call, int position)
{
    enum field field = call->description->parameters[position].field;
    int64_t count = description_length(call->description, call->arguments, position);
    line_add(call->recorder, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t entry = array_entry(field, call->arguments[position].pointer, i);
        line_add(call->recorder, field == FIELD_TYPES ? type_number((MPI_Datatype)entry) : entry);
    }
}

/* In a call on a file, it is the size there that counts. */
static int64_t type_number_in(const struct invocation *call, MPI_Datatype handle)
{
    const struct file *file = handle_object(call->arguments[0].pointer, HANDLE_FILE);
    if (call->description->parameters[0].field != FIELD_HANDLE || !file || !datatype_find(handle))
        return type_number(handle);
    struct datatype *stored = representation_type(file->representation, datatype_find(handle));
    int64_t size = stored ? stored->size : 0;
    datatype_release(stored);
    return size;
}

/* A held handle has been replaced by its value before the call. */
static void add_argument(const struct invocation *call, int position)
{
    union argument argument = call->arguments[position];
    switch (call->description->parameters[position].field) {
    case FIELD_NUMBER:
        line_add(call->recorder, argument.number);
        break;
    case FIELD_BUFFER:
        line_add(call->recorder, argument.pointer <= MPI_BUFFER_AUTOMATIC ? argument.number : 0);
        break;
    case FIELD_TEXT:
        line_add(call->recorder, text_number(argument.pointer));
        break;
    case FIELD_TYPE:
        line_add(call->recorder, type_number_in(call, argument.pointer));
        break;
    case FIELD_OP:
        line_add(call->recorder, op_number(argument.pointer));
        break;
    case FIELD_HANDLE:
    case FIELD_HELD:
        line_add(call->recorder, handle_to_int(argument.pointer));
        break;
    case FIELD_MADE:
        line_add(call->recorder, handle_to_int(*(void **)argument.pointer));
        break;
    case FIELD_INTS:
    case FIELD_WIDE_INTS:
    case FIELD_TYPES:
        add_array(call, position);
        break;
    default:
        break;
    }
}

static void write_call(const struct invocation *call)
{
    const struct treatment *treatment = call->description->treatment;
    if (treatment->form && simgrid_write(treatment->form, call))
        return;
    line_begin(call->recorder, call->description->name, !call->description->moves_data);
    for (int i = 0; i < call->description->count; i++) {
        int number = (int)call->arguments[i].number;
        if (call->request && i == treatment->source && number == MPI_ANY_SOURCE)
            call->request->source_position = line_add_wildcard(call->recorder, number);
        else if (call->request && i == treatment->tag && number == MPI_ANY_TAG)
            call->request->tag_position = line_add_wildcard(call->recorder, number);
        else
            add_argument(call, i);
    }
    line_end(call->recorder);
}

/* It takes the time of a fetch, and then of a put if the values were equal. */
static void write_compare_and_swap(const struct invocation *call)
{
    int64_t type = type_number(argument_named(call, "datatype").pointer),
            window = handle_to_int(argument_named(call, "win").pointer);
    int64_t target = argument_named(call, "target_rank").number, place = argument_named(call, "target_disp").number;
    line_write(call->recorder, "MPI_Fetch_and_op", (int64_t[]){0, 0, type, target, place, TRACE_OP_NONE, window}, 7,
               false);
    if (memcmp(argument_named(call, "compare_addr").pointer, argument_named(call, "result_addr").pointer, type) == 0)
        line_write(call->recorder, "MPI_Put", (int64_t[]){0, 1, type, target, place, 1, type, window}, 8, false);
}

/* A filetype's layout decides the time, so it has a line of its own, with the sizes that it has in the file. */
static void write_view(const struct invocation *call)
{
    MPI_File handle = argument_named(call, "fh").pointer;
    const struct file *file = handle_object(handle, HANDLE_FILE);
    bool is_endless = view_is_endless(&file->view);
    line_begin(call->recorder, "filetype", true);
    line_add(call->recorder, is_endless ? file->unit : file->view.extent);
    VECTOR_EACH (strip, &file->view.strips) {
        const int64_t numbers[] = {strip->offset, strip->count, strip->stride, is_endless ? file->unit : strip->bytes};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            line_add(call->recorder, numbers[i]);
    }
    line_end(call->recorder);
    line_write(call->recorder, call->description->name,
               (int64_t[]){handle_to_int(handle), argument_named(call, "disp").number, file->unit, file->unit,
                           text_number("native")},
               5, false);
}

static struct recorded_request *take_request(struct recorder *recorder, int id)
{
    struct recorded_request *request = map_get(&recorder->requests, id);
    map_remove(&recorder->requests, id);
    return request;
}

/* `wait SOURCE DESTINATION TAG ID MORE`, where MORE says that the next line is part of the same wait. */
static void write_completions(struct recorder *recorder)
{
    size_t count = recorder->completions.count, known = 0;
    VECTOR_EACH (completion, &recorder->completions)
        known += map_get(&recorder->requests, completion->id) != nullptr;
    bool is_all = count > 1 && known == count && count == recorder->requests.count;
    VECTOR_EACH (completion, &recorder->completions) {
        struct recorded_request *taken = take_request(recorder, completion->id), request = {};
        request = taken ? *taken : request;
        free(taken);
        line_pin_wildcard(recorder, request.source_position, completion->outcome.source, &request.source);
        line_pin_wildcard(recorder, request.tag_position, completion->outcome.tag, &request.tag);
        bool has_more = completion + 1 < recorder->completions.items + count;
        if (!is_all)
            line_write(recorder, "wait",
                       (int64_t[]){request.source, request.destination, request.tag, completion->id, has_more}, 5,
                       !request.is_simgrids);
    }
    if (is_all)
        line_write(recorder, "waitall", (int64_t[]){(int64_t)count}, 1, false);
    recorder->completions.count = 0;
}

static void note_completion(const struct request *request)
{
    running_process()->found_date = fmax(running_process()->found_date, request->end_date);
    VECTOR_PUSH(&recorders[running_rank->id].completions,
                (struct completion){handle_to_int(request->handle), request->outcome});
}

static const struct treatment *treatment_of(struct description *description)
{
    static const char *const names[] = {[WAITS] = "MPI_Wait",
                                        [TESTS] = "MPI_Test MPI_Request_get_status",
                                        [POLLS] = "MPI_Iprobe MPI_Improbe MPI_Win_test MPI_Parrived",
                                        [STARTS_ALL] = "MPI_Startall",
                                        [SWAPS] = "MPI_Compare_and_swap",
                                        [SETS_VIEW] = "MPI_File_set_view",
                                        [FREES_REQUEST] = "MPI_Request_free"};
    if (description->treatment)
        return description->treatment;
    int tag = description_find(description, "recvtag"), request = description_find(description, "request");
    bool makes_request = request >= 0 && description->parameters[request].field == FIELD_MADE &&
                         !text_ends_with(description->name, "_init");
    struct treatment treatment = {PLAIN,
                                  simgrid_form_named(description->name),
                                  description_find(description, "source"),
                                  tag >= 0 ? tag : description_find(description, "tag"),
                                  description_find(description, "status"),
                                  description_find(description, "flag"),
                                  makes_request ? request : -1};
    for (int kind = WAITS; kind < (int)COUNT_OF(names); kind++)
        if (text_starts_with_any(description->name, names[kind]))
            treatment.kind = (enum treatment_kind)kind;
    if (treatment.kind != PLAIN)
        treatment.made_request = -1;
    if (!description->is_replayable && treatment.kind == PLAIN && !treatment.form)
        fatal(STATUS_FAILURE, "rank %d: %s cannot be recorded in a trace", running_rank->id, description->name);
    return description->treatment = memory_duplicate(&treatment, sizeof treatment);
}

static void write_success(struct invocation *call)
{
    const struct treatment *treatment = call->description->treatment;
    struct recorder *recorder = call->recorder;
    if (treatment->made_request >= 0) {
        int id = handle_to_int(*(void **)call->arguments[treatment->made_request].pointer);
        map_put(&recorder->requests, id, call->request = NEW(struct recorded_request));
    }
    if (treatment->source >= 0 && treatment->status >= 0) {
        const MPI_Status *status = call->arguments[treatment->status].pointer;
        call->arguments[treatment->source].number = status->MPI_SOURCE;
        call->arguments[treatment->tag].number = status->MPI_TAG;
    }
    if (treatment->kind == FREES_REQUEST)
        free(take_request(recorder, handle_to_int(call->arguments[0].pointer)));
    for (int64_t i = 0; treatment->kind == STARTS_ALL && i < call->arguments[0].number; i++)
        line_write(recorder, "MPI_Start", (int64_t[]){handle_to_int(((void **)call->arguments[1].pointer)[i])}, 1,
                   true);
    if (treatment->kind == WAITS || treatment->kind == TESTS)
        write_completions(recorder);
    else if (treatment->kind == SWAPS)
        write_compare_and_swap(call);
    else if (treatment->kind == SETS_VIEW)
        write_view(call);
    else if (treatment->kind != STARTS_ALL)
        write_call(call);
}

/*
 * How often a poll fails depends on the platform. So a run of polls, with no real work between them, is written as a
 * wait for what the last one found, and then as the time that the rank took to notice.
 */
static void write_poll(struct invocation *call, double start)
{
    const struct treatment *treatment = call->description->treatment;
    struct recorder *recorder = call->recorder;
    struct rank *rank = running_rank;
    bool has_found =
        treatment->kind == TESTS ? recorder->completions.count > 0 : *(int *)call->arguments[treatment->flag].pointer;
    bool continues = recorder->is_spinning && start <= recorder->spin_end + POLL_LONGEST_GAP;
    if (continues) {
        rank->spent_flops = rank->spent_seconds = 0;
    } else {
        line_write_time_spent(recorder);
        recorder->spin_start = start;
    }
    recorder->spin_end = engine_now;
    recorder->is_spinning = !has_found || options.grow_poll_times;
    if (!has_found)
        return;
    write_success(call);
    if (continues)
        rank->spent_seconds += fmax(start - fmax(recorder->spin_start, rank->process->found_date), 0);
}

static int record_call(struct signature *signature, union argument *arguments)
{
    struct rank *rank = running_rank;
    if (!rank || rank->process->state == WORLD_SAMPLING)
        return call_forward(signature, arguments);
    struct description *description = describe(signature);
    const struct treatment *treatment = treatment_of(description);
    bool is_in_program = rank_is_in_program();
    union argument given[MOST_PARAMETERS] = {};
    MPI_Status status;
    if (treatment->source >= 0 && treatment->status >= 0 && !arguments[treatment->status].pointer)
        arguments[treatment->status].pointer = &status;
    for (int i = 0; i < description->count; i++) {
        bool is_held = description->parameters[i].field == FIELD_HELD && arguments[i].pointer;
        given[i] = is_held ? (union argument){.pointer = *(void **)arguments[i].pointer} : arguments[i];
    }
    bool is_poll = treatment->kind == TESTS || treatment->kind == POLLS;
    if (is_in_program && (is_poll || signature->is_local)) {
        program_suspend(rank);
        if (is_poll)
            rank_settle(rank);
        rank->in_runtime = false; /* with no new burst, so that the call starts now */
    }
    double start = engine_now;
    rank->process->found_date = 0;

    int error = call_forward(signature, arguments);

    if (error == MPI_ERR_TRUNCATE || error == MPI_ERR_IN_STATUS)
        fatal(STATUS_FAILURE, "rank %d: %s failed after it had communicated, which a trace cannot hold", rank->id,
              description->name);
    if (is_in_program) { /* writing the trace takes no simulated time */
        rank->burst_start = 0;
        program_suspend(rank);
    }
    struct invocation call = {&recorders[rank->id], description, given, nullptr};
    if (error == MPI_SUCCESS && is_poll)
        write_poll(&call, start);
    else if (error == MPI_SUCCESS)
        write_success(&call);
    if (is_in_program)
        program_resume(rank);
    return error;
}

void record_start(void)
{
    static const struct observer recording = {record_call, note_completion};
    if (!options.is_tracing)
        return;
    record_files_prepare();
    recorders = NEW_ARRAY(struct recorder, rank_count());
    for (int id = 0; id < rank_count(); id++)
        recorders[id].rank = rank_by_id(id);
    observer = &recording;
}

int record_finish(int status)
{
    if (!recorders)
        return status;
    if (status != 0) {
        report("no trace was written, since the run failed");
        return status;
    }
    for (struct recorder *recorder = recorders; recorder < recorders + rank_count(); recorder++)
        line_write(recorder, "end", nullptr, 0, true);
    return record_files_write(recorders, rank_count()) ? 0 : STATUS_FAILURE;
}

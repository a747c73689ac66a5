/* Starting and ending MPI, time, and questions about the environment. */
#include "api/api.h"
#include "base/text.h"
#include "mpi/attribute.h"
#include "mpi/check/finding.h"
#include "mpi/check/leaks.h"
#include "mpi/collective/collectives.h"
#include "mpi/send_buffer.h"

#include "rank/fold/allocation.h"

static int thread_level_for(int required)
{
    return LESSER(required, MPI_THREAD_SERIALIZED);
}

int api_init(struct call *call, int *argc UNUSED, char ***argv UNUSED)
{
    struct process *process = running_process();
    if (!CHECK(call, process->state == WORLD_UNSTARTED, MPI_ERR_OTHER, "MPI has been initialized already"))
        return call->error;
    process->state = WORLD_ACTIVE;
    process_world();
    call_enter(call, CALL_COMMUNICATES);
    task_sleep(options.init_seconds);
    job_assemble(process->job);
    running_rank->is_timed = true;
    return MPI_SUCCESS;
}

int api_init_thread(struct call *call, int *argc, char ***argv, int required, int *provided)
{
    bool is_level = required == MPI_THREAD_SINGLE || required == MPI_THREAD_FUNNELED ||
                    required == MPI_THREAD_SERIALIZED || required == MPI_THREAD_MULTIPLE;
    if (!CHECK(call, is_level, MPI_ERR_ARG, "%d is no thread level", required) ||
        api_init(call, argc, argv) != MPI_SUCCESS)
        return call->error;
    process_extras()->thread_level = thread_level_for(required);
    if (provided)
        *provided = thread_level_for(required);
    return MPI_SUCCESS;
}

int api_finalize(struct call *call)
{
    struct process *process = running_process();
    if (!CHECK(call, process->state == WORLD_ACTIVE, MPI_ERR_OTHER, "MPI_Init has not been called"))
        return call->error;
    int error =
        process->extras && process->extras->self ? attributes_delete_all(&process->extras->self->object) : MPI_SUCCESS;
    if (error == MPI_SUCCESS)
        error = attributes_delete_all(&process->world->object);
    if (error != MPI_SUCCESS)
        return call_pass_on(call, error);
    send_buffer_detach(&process->world->object.send_buffer);
    if (process->extras && !process->session_count)
        send_buffer_detach(&process->extras->send_buffer);
    if (options.finalize_barrier)
        collective_run(process->world, collective_barrier, &(struct operands){});
    if (check_is_on(CHECK_LEAKS))
        leaks_before_finalize();
    process->state = WORLD_FINALIZED;
    running_rank->is_timed = process->session_count > 0;
    return MPI_SUCCESS;
}

int api_initialized(struct call *call, int *flag)
{
    return RETURN_INT(call, flag, running_process()->state != WORLD_UNSTARTED);
}

int api_finalized(struct call *call, int *flag)
{
    return RETURN_INT(call, flag, running_process()->state == WORLD_FINALIZED);
}

int api_query_thread(struct call *call, int *provided)
{
    return RETURN_INT(call, provided, process_extras()->thread_level);
}

int api_is_thread_main(struct call *call, int *flag)
{
    return RETURN_INT(call, flag, !thread_is_deputy);
}

int api_abort(struct call *call, MPI_Comm comm UNUSED, int errorcode)
{
    fatal_error(failing_status(errorcode), "abort", call_place(call),
                "rank %d called MPI_Abort with code %d at %.9f s of simulated time", running_rank->id, errorcode,
                engine_now);
}

double api_wtime(void)
{
    struct rank *rank = running_rank;
    if (!rank_is_in_program())
        return !rank ? engine_now : running_task ? rank_date(rank) : rank_date_in_thread(rank);
    program_suspend(rank);
    double date = rank_read_clock(rank) + (rank->is_timed ? 0 : rank->untimed_seconds);
    program_resume(rank);
    return date;
}

double api_wtick(void)
{
    return options.timing_precision;
}

int api_get_version(struct call *call, int *version, int *subversion)
{
    return RETURN_INT(call, version, MPI_VERSION) ? call->error : RETURN_INT(call, subversion, MPI_SUBVERSION);
}

int api_get_library_version(struct call *call, char *version, int *resultlen)
{
    return text_return(call, "Rankfold " RANKFOLD_VERSION, version, MPI_MAX_LIBRARY_VERSION_STRING, resultlen);
}

int api_get_processor_name(struct call *call, char *name, int *resultlen)
{
    return text_return(call, host_name(running_rank->host), name, MPI_MAX_PROCESSOR_NAME, resultlen);
}

int api_get_hw_resource_info(struct call *call, MPI_Info *hw_info)
{
    if (!ARG_POINTER(call, hw_info))
        return call->error;
    struct info *info = NEW(struct info);
    info_set(info, HOST_RESOURCE, "true");
    return info_publish(info, hw_info);
}

static THREAD_LOCAL const char *next_tag;

/* The rewriter calls this just before MPI_Alloc_mem(). */
EXPORT void __rankfold_tag_next_call(const char *tag)
{
    next_tag = tag;
}

int api_alloc_mem(struct call *call, MPI_Aint size, MPI_Info info, void *baseptr)
{
    struct info *hints;
    const char *tag = next_tag ? next_tag : "MPI_Alloc_mem:0";
    next_tag = nullptr;
    if (!arg_size(call, size, "the size") || !arg_hints(call, info, &hints) || !ARG_POINTER(call, baseptr))
        return call->error;
    const char *wish = info_get(hints, "mpi_minimum_memory_alignment");
    int64_t alignment = 0;
    if (!wish || !text_to_integer(wish, &alignment) || alignment < (int64_t)alignof(max_align_t))
        alignment = alignof(max_align_t);
    *(void **)baseptr =
        alignment & (alignment - 1) ? nullptr : allocation_aligned(tag, nullptr, alignment, GREATER(size, 1));
    if (!*(void **)baseptr)
        return call_fail(call, MPI_ERR_NO_MEM, "cannot allocate %" PRIdPTR " bytes aligned to %" PRId64, size,
                         alignment);
    return MPI_SUCCESS;
}

int api_free_mem(struct call *call UNUSED, void *base)
{
    allocation_free(base);
    return MPI_SUCCESS;
}

/* The standard gives it meaning only in a profiling library, which replaces it. */
int api_pcontrol(struct call *call UNUSED, int level UNUSED)
{
    return MPI_SUCCESS;
}

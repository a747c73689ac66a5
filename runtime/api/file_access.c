/* Reading and writing, in all their forms. */
#include "api/file.h"
#include "api/tool/events.h"
#include "mpi/check/finding.h"
#include "mpi/check/loans.h"
#include "mpi/check/memory.h"
#include "mpi/file/access.h"

static int64_t take_position(struct file *file, int kind, int64_t given, int64_t bytes)
{
    if (kind & FILE_AT || (kind & FILE_SHARED && kind & FILE_ALL))
        return given;
    int64_t *pointer = kind & FILE_SHARED ? &file->opening->shared_pointer : &file->pointer, position = *pointer;
    *pointer += view_reaches(&file->view, (__int128)position + bytes) ? bytes : 0;
    return position;
}

static int run(struct call *call, int kind, struct access *access, MPI_Status *status)
{
    struct file *file = access->file;
    struct operands operands = {.detail = access};
    struct comm *comm = kind & FILE_ALL ? file->comm : process_self();
    collective_function *function = kind & FILE_ALL ? access_together : access_alone;
    if (!(kind & FILE_ALL))
        transfer(&access, 1);
    if (call->form == FORM_NONBLOCKING && (kind & FILE_ALL || !access->error)) {
        struct request *request = collective_request(comm, function, &operands, false);
        comm_release(request->comm);
        request->comm = comm_retain(file->comm);
        access->outcome = &request->outcome;
        return request_publish(request, call->request);
    }
    struct outcome outcome = {.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};
    access->outcome = &outcome;
    int error = collective_run(comm, function, &operands);
    if (status)
        status_fill(status, outcome);
    if (kind & FILE_SPLIT && !error) {
        file->split_kind = kind;
        file->split_outcome = outcome;
    }
    return error == MPI_ERR_TYPE ? call_fail(call, error, "the data is no whole number of etypes")
                                 : file_pass_on(call, file->name, error);
}

int api_file_access_at(struct call *call, int kind, MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
                       MPI_Datatype datatype, MPI_Status *status)
{
    struct file *file;
    struct buffer data;
    int64_t position;
    if (!arg_file(call, fh, &file) || !arg_buffer(call, buf, count, datatype, &data) || !arg_form(call) ||
        !arg_file_offset(call, file, offset, &position) || !check_file_allows(call, file, kind & FILE_WRITE) ||
        !(kind & FILE_SHARED || check_file_is_seekable(call, file)) ||
        !CHECK(call, !(kind & FILE_SPLIT && file->split_kind), MPI_ERR_IO, "a split collective on '%s' has not ended",
               file->name))
        return call->error;
    if (UNLIKELY(checks_on)) {
        memory_check_buffer(buf, data);
        loan_begin(nullptr, data, kind & FILE_WRITE ? LOAN_READ : LOAN_WRITTEN);
    }
    event_raise(kind & FILE_WRITE ? EVENT_FILE_WRITE : EVENT_FILE_READ,
                (struct event_fields){.bytes = buffer_bytes(data)});
    struct access *access = access_begin(file, data, kind & FILE_WRITE);
    access->is_ordered = kind & FILE_SHARED && kind & FILE_ALL;
    access->position = take_position(file, kind, position, access->bytes);
    return run(call, kind, access, status);
}

int api_file_access(struct call *call, int kind, MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
                    MPI_Status *status)
{
    return api_file_access_at(call, kind, fh, 0, buf, count, datatype, status);
}

/* The standard lets the first half of a split collective do all the work. */
int api_file_begin_at(struct call *call, int kind, MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
                      MPI_Datatype datatype)
{
    return api_file_access_at(call, kind | FILE_ALL | FILE_SPLIT, fh, offset, buf, count, datatype, nullptr);
}

int api_file_begin(struct call *call, int kind, MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype)
{
    return api_file_begin_at(call, kind, fh, 0, buf, count, datatype);
}

int api_file_end(struct call *call, int kind, MPI_File fh, const void *buf UNUSED, MPI_Status *status)
{
    struct file *file;
    if (!arg_file(call, fh, &file) || !CHECK(call, file->split_kind == (kind | FILE_ALL | FILE_SPLIT), MPI_ERR_IO,
                                             "no such split collective has begun on '%s'", file->name))
        return call->error;
    file->split_kind = 0;
    if (status)
        status_fill(status, file->split_outcome);
    return MPI_SUCCESS;
}

#include "mpi/file/access.h"

#include "mpi/counters.h"
#include "mpi/process.h"
#include "rank/fold/marks.h"

#include <stdckdint.h>

/* Packing marks the stream as folded where the data is, so a read packs too if anything is folded. */
static void make_stream(struct access *access)
{
    const struct representation *representation = access->file->representation;
    struct buffer data = access->data;
    access->stream = buffer_of_bytes(address_add(data.address, data.type->true_lb), access->bytes);
    access->stream.rank = data.rank;
    if (!access->bytes || !store_has_data(access->file->opening->store) ||
        (representation->is_native && data.type->is_dense))
        return;
    access->owns_stream = true;
    access->stream = buffer_allocate_like(access->stream);
    if (access->is_write || (representation->is_native && marks_exist()))
        access->error = representation_convert(representation, data, access->stream, true);
}

struct access *access_begin(struct file *file, struct buffer data, bool is_write)
{
    struct access *access = NEW(struct access);
    *access = (struct access){file, is_write, .data = data};
    datatype_retain(data.type);
    file->running_accesses++;
    struct datatype *stored = representation_type(file->representation, data.type);
    access->error = !stored                                             ? MPI_ERR_CONVERSION
                    : ckd_mul(&access->bytes, stored->size, data.count) ? MPI_ERR_COUNT
                    : access->bytes % file->unit                        ? MPI_ERR_TYPE
                                                                        : MPI_SUCCESS;
    datatype_release(stored);
    access->bytes = access->error || !file->view.size ? 0 : access->bytes;
    make_stream(access);
    return access;
}

void access_work(const struct access *access)
{
    double start = engine_now;
    if (access->work.bytes)
        file_work(access->file, access->work);
    counter_add(running_rank, COUNTER_STORAGE_SECONDS, engine_now - start);
}

/* Returns the bytes of memory that the access covered. A conversion gets whole elements only. */
static int64_t hand_over(struct access *access)
{
    const struct representation *representation = access->file->representation;
    struct buffer data = access->data, stored = buffer_slice(access->stream, 0, access->bytes);
    if (!representation->is_native && access->bytes) {
        int64_t each = access->stream.count / data.count;
        data.count = access->bytes / each;
        stored.count = data.count * each;
    }
    if (!access->is_write && access->owns_stream && stored.count)
        access->error = representation_convert(representation, data, stored, false);
    return representation->is_native || !access->bytes ? access->bytes : buffer_bytes(data);
}

void access_end(struct schedule *plan, struct access *access)
{
    access->outcome->bytes = access->error ? 0 : hand_over(access);
    schedule_note_error(plan, access->error);
    counter_add(running_rank, COUNTER_FILE_ACCESSES, 1);
    counter_add(running_rank, access->is_write ? COUNTER_BYTES_WRITTEN : COUNTER_BYTES_READ,
                (double)access->outcome->bytes);
    if (access->owns_stream)
        buffer_free(access->stream);
    datatype_release(access->data.type);
    access->file->running_accesses--;
    process_notify(running_process());
    free(access->aggregators.items);
    free(access->clients.items);
    free(access);
}

void access_alone(struct schedule *plan, const struct operands *operands)
{
    access_work(operands->detail);
    access_end(plan, operands->detail);
}

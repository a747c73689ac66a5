/* Packing and unpacking, in the native representation and in external32. */
#include "api/api.h"
#include "base/text.h"
#include "mpi/external32.h"

#include <stdckdint.h>

/* Finds the next `bytes` of the packed buffer, and moves the position past them. */
static bool take_room(struct call *call, const void *packed, MPI_Count size, struct result position, int64_t bytes,
                      char **place)
{
    if (!arg_pointer(call, position.place, "position") ||
        !CHECK(call, packed || !bytes, MPI_ERR_BUFFER, "the packed buffer is a null pointer"))
        return false;
    int64_t start = numbers_at((struct numbers){position.place, position.width}, 0);
    *place = address_add(packed, start);
    return arg_size(call, start, "the position") &&
           CHECK(call, bytes <= size - start, MPI_ERR_TRUNCATE,
                 "%" PRId64 " bytes from position %" PRId64 " pass the end of a buffer of %" PRId64, bytes, start,
                 size) &&
           result_set(call, position, start + bytes) == MPI_SUCCESS;
}

int api_pack(struct call *call, const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf,
             MPI_Count outsize, struct result position, MPI_Comm handle)
{
    struct comm *comm;
    struct buffer data;
    char *place;
    if (!arg_comm(call, handle, &comm) || !arg_buffer(call, inbuf, incount, datatype, &data) ||
        !take_room(call, outbuf, outsize, position, buffer_bytes(data), &place))
        return call->error;
    return buffer_copy((struct buffer){place, buffer_bytes(data), datatype_find(MPI_BYTE), running_rank}, data);
}

int api_unpack(struct call *call, const void *inbuf, MPI_Count insize, struct result position, void *outbuf,
               MPI_Count outcount, MPI_Datatype datatype, MPI_Comm handle)
{
    struct comm *comm;
    struct buffer data;
    char *place;
    if (!arg_comm(call, handle, &comm) || !arg_buffer(call, outbuf, outcount, datatype, &data) ||
        !take_room(call, inbuf, insize, position, buffer_bytes(data), &place))
        return call->error;
    return buffer_copy(data, buffer_of_bytes(place, buffer_bytes(data)));
}

static int return_packed_size(struct call *call, MPI_Count count, int64_t each, struct result size)
{
    int64_t bytes;
    if (!arg_count(call, count) ||
        !CHECK(call, !ckd_mul(&bytes, count, each), MPI_ERR_VALUE_TOO_LARGE, "the size does not fit in 64 bits"))
        return call->error;
    return result_set(call, size, bytes);
}

int api_pack_size(struct call *call, MPI_Count incount, MPI_Datatype datatype, MPI_Comm handle, struct result size)
{
    struct comm *comm;
    struct datatype *type;
    return arg_comm(call, handle, &comm) && arg_type(call, datatype, &type)
               ? return_packed_size(call, incount, type->size, size)
               : call->error;
}

static bool arg_datarep(struct call *call, const char *datarep)
{
    return ARG_POINTER(call, datarep) && CHECK(call, text_equal(datarep, "external32"), MPI_ERR_UNSUPPORTED_DATAREP,
                                               "the representation is '%s', not 'external32'", datarep);
}

static int convert(struct call *call, const char *datarep, const void *address, MPI_Count count, MPI_Datatype datatype,
                   const void *packed, MPI_Count size, struct result position, bool is_packing)
{
    struct buffer data;
    char *place;
    if (!arg_datarep(call, datarep) || !arg_buffer(call, address, count, datatype, &data) ||
        !take_room(call, packed, size, position, count * data.type->external_size, &place))
        return call->error;
    external32_convert(data, (unsigned char *)place, is_packing);
    return MPI_SUCCESS;
}

int api_pack_external(struct call *call, const char *datarep, const void *inbuf, MPI_Count incount,
                      MPI_Datatype datatype, void *outbuf, MPI_Count outsize, struct result position)
{
    return convert(call, datarep, inbuf, incount, datatype, outbuf, outsize, position, true);
}

int api_unpack_external(struct call *call, const char *datarep, const void *inbuf, MPI_Count insize,
                        struct result position, void *outbuf, MPI_Count outcount, MPI_Datatype datatype)
{
    return convert(call, datarep, outbuf, outcount, datatype, inbuf, insize, position, false);
}

int api_pack_external_size(struct call *call, const char *datarep, MPI_Count incount, MPI_Datatype datatype,
                           struct result size)
{
    struct datatype *type;
    return arg_datarep(call, datarep) && arg_type(call, datatype, &type)
               ? return_packed_size(call, incount, type->external_size, size)
               : call->error;
}

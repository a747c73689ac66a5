/* The chapter on the application binary interface, and handles as integers. */
#include "api/api.h"

#include <string.h>

int api_toint(void *handle)
{
    return handle_to_int(handle);
}

void *api_fromint(int number)
{
    return handle_from_int(number);
}

static int copy_status(struct call *call, void *to, const void *from)
{
    if (!CHECK(call, to && from, MPI_ERR_ARG, "a status is ignored or a null pointer"))
        return call->error;
    memcpy(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}

int api_status_c2f(struct call *call, const MPI_Status *c_status, int *f_status)
{
    return copy_status(call, f_status, c_status);
}

int api_status_f2c(struct call *call, const int *f_status, MPI_Status *c_status)
{
    return copy_status(call, c_status, f_status);
}

int api_abi_get_version(struct call *call, int *abi_major, int *abi_minor)
{
    return RETURN_INT(call, abi_major, MPI_ABI_VERSION) ? call->error : RETURN_INT(call, abi_minor, MPI_ABI_SUBVERSION);
}

static int publish_pairs(struct call *call, const char *const pairs[][2], size_t count, MPI_Info *info)
{
    if (!ARG_POINTER(call, info))
        return call->error;
    struct info *made = NEW(struct info);
    for (size_t i = 0; i < count; i++)
        info_set(made, pairs[i][0], pairs[i][1]);
    return info_publish(made, info);
}

int api_abi_get_info(struct call *call, MPI_Info *info)
{
    static const char *const sizes[][2] = {{"mpi_aint_size", "8"}, {"mpi_count_size", "8"}, {"mpi_offset_size", "8"}};
    return publish_pairs(call, sizes, COUNT_OF(sizes), info);
}

/* Fortran's types are fixed to gfortran's, which the standard lets a library answer by refusing to set them. */
int api_abi_get_fortran_info(struct call *call, MPI_Info *info)
{
    static const char *const facts[][2] = {
        {"mpi_logical_size", "4"},
        {"mpi_integer_size", "4"},
        {"mpi_real_size", "4"},
        {"mpi_double_precision_size", "8"},
        {"mpi_logical1_supported", "true"},
        {"mpi_logical2_supported", "true"},
        {"mpi_logical4_supported", "true"},
        {"mpi_logical8_supported", "true"},
        {"mpi_logical16_supported", "true"},
        {"mpi_integer1_supported", "true"},
        {"mpi_integer2_supported", "true"},
        {"mpi_integer4_supported", "true"},
        {"mpi_integer8_supported", "true"},
        {"mpi_integer16_supported", "true"},
        {"mpi_real2_supported", "false"},
        {"mpi_real4_supported", "true"},
        {"mpi_real8_supported", "true"},
        {"mpi_real16_supported", "true"},
        {"mpi_complex4_supported", "false"},
        {"mpi_complex8_supported", "true"},
        {"mpi_complex16_supported", "true"},
        {"mpi_complex32_supported", "true"},
        {"mpi_double_complex_supported", "true"},
    };
    return publish_pairs(call, facts, COUNT_OF(facts), info);
}

int api_abi_set_fortran_info(struct call *call, MPI_Info info UNUSED)
{
    return call_fail(call, MPI_ERR_ABI, "the Fortran types are set already, to gfortran's");
}

int api_abi_get_fortran_booleans(struct call *call, int logical_size, void *logical_true, void *logical_false,
                                 int *is_set)
{
    if (!CHECK(call, logical_size >= 1 && logical_size <= 16, MPI_ERR_ARG, "no LOGICAL has %d bytes", logical_size) ||
        !ARG_POINTER(call, logical_true) || !ARG_POINTER(call, logical_false))
        return call->error;
    memset(logical_false, 0, logical_size);
    memset(logical_true, 0, logical_size);
    *(char *)logical_true = 1;
    return RETURN_INT(call, is_set, true);
}

int api_abi_set_fortran_booleans(struct call *call, int logical_size UNUSED, void *logical_true UNUSED,
                                 void *logical_false UNUSED)
{
    return call_fail(call, MPI_ERR_ABI, "the Fortran booleans are set already, to gfortran's");
}

/* What the calls on files share. */
#pragma once

#include "api/api.h"
#include "mpi/file/file.h"

bool arg_file(struct call *call, MPI_File handle, struct file **file);
/* The object of a file, or for MPI_FILE_NULL the one that holds the default error handler. */
bool arg_file_object(struct call *call, MPI_File handle, struct object **object);
bool check_file_is_seekable(struct call *call, const struct file *file);
bool check_file_allows(struct call *call, const struct file *file, bool is_write);
/* For an error class that may be MPI_SUCCESS. */
int file_pass_on(struct call *call, const char *name, int error);

/* From etypes to a position in the view. */
static inline bool arg_file_offset(struct call *call, const struct file *file, MPI_Offset offset, int64_t *position)
{
    __int128 wide = (__int128)offset * file->unit;
    *position = (int64_t)wide;
    return CHECK(call, offset >= 0 && view_reaches(&file->view, wide), MPI_ERR_ARG,
                 "the offset %" PRId64 " lies outside any file", offset);
}

/*
 * A rank may go on in another thread after an MPI call. The C library tells compilers that the address of errno never
 * changes, so they would keep the old thread's.
 */
#pragma GCC system_header

#include_next <errno.h>

#if defined errno && !defined __ASSEMBLER__ && !defined RANKFOLD_ERRNO
#define RANKFOLD_ERRNO
#ifdef __cplusplus
extern "C"
#endif
    int *__rankfold_errno(void) __attribute__((__nothrow__, __leaf__, __visibility__("default")));
#undef errno
#define errno (*__rankfold_errno())
#endif

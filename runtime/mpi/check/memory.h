/* Holds buffers against what smpicc knows of their C types, and against the variables and blocks that they lie in. */
#pragma once

#include "mpi/buffer.h"

/* For the running rank's present call. `given` is the pointer that the program passed, and `part` lies behind it. */
void memory_check_buffer(const void *given, struct buffer part);
/* The same for the memory of a window, which has no datatype. */
void memory_check_region(const void *start, int64_t bytes);
/* At the end of a call: what was noted for its arguments no longer holds. */
void memory_forget_notes(void);

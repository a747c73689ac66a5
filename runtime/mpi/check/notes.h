/* What rewritten code says about the buffers of the call that it is about to make. */
#pragma once

#include "mpi/check/c_type.h"
#include "rank/module.h"

struct note {
    uintptr_t buffer;
    const struct c_pointer *pointer; /* null if there is no note */
    struct range variable;           /* empty if there is none */
};

/* Before the program runs. */
void notes_init(void);
/* These are for the running rank. */
struct note notes_find(const void *buffer, const char *call);
void notes_forget(void);

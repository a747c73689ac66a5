/* What a program leaves behind: handles that it never freed, and messages that it never received. */
#pragma once

#include "mpi/comm.h"

/* The running rank's present call has made the handle at that position. */
void leaks_note_handle(size_t position);
void leaks_find_handles(void);
/* The program may free a receive, if it learns in another way that it is complete before it finalizes. */
void leaks_note_freed_receive(const struct request *request);
void leaks_before_finalize(void);
void leaks_find_messages(const struct context *context);

/* The checks of one-sided communication: accesses that conflict, epochs that are mixed, and memory that goes early. */
#pragma once

#include "mpi/window.h"

/* An access that has been applied to the target. `is_pending` is false if a request, not the epoch, completes it. */
void epochs_note_access(struct window *window, int target, struct buffer data, enum touch touch, bool is_pending);
/* Where the origin's buffers stay lent until the epoch completes them. */
struct use **epochs_loans(struct window *window, int target);

/* After a flush, an unlock, a fence or MPI_Win_complete. */
void epochs_complete(struct window *window, int target, bool is_local);
void epochs_before_fence(struct window *window, int assertions);
/* Before a lock or MPI_Win_start. */
void epochs_before_access(struct window *window);
void epochs_end_exposure(struct window *window);

void epochs_after_create(struct window *window);
void epochs_before_free(struct window *window);
/* The program frees that block. */
void epochs_note_free(const void *block, size_t bytes);

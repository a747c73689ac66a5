/*
 * The threads that a rank creates. They are real threads, and see the rank's globals.
 *
 * All tasks run on the process's first thread. For another thread to call MPI, it interrupts the first one while that
 * runs the rank's own code, and has it block in its stead.
 */
#pragma once

#include "rank/rank.h"

/* True between these two calls, during which the thread stands for the rank's main task. */
extern THREAD_LOCAL bool thread_is_deputy;

void thread_become_deputy(void);
void thread_resign(void);
/* What task_block() does for a deputy. */
void thread_block_main_task(void);

/* Around the time in which other ranks run: a thread must not see their globals in a module that is swapped. */
void threads_pause(struct rank *rank);
void threads_resume(struct rank *rank);

/* For the runtime's own threads, which belong to no rank and take no signal. */
void thread_start_own(void *(*function)(void *));

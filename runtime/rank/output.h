/*
 * Standard output and error. With several ranks, each one's text is held back until it ends a line, so that lines
 * never mix. A lone rank keeps the C library's streams.
 */
#pragma once

#include "rank/rank.h"

#include <stdio.h>
#include <sys/types.h>

enum stream { STREAM_OUTPUT, STREAM_ERROR, STREAM_COUNT };

/* What `stdout` and `stderr` are with several ranks; null otherwise. */
extern FILE *output_files[STREAM_COUNT];

void output_init(void);
/* For when there is more than one rank. */
void output_separate_ranks(void);
/* For write() on the stream's descriptor. */
void output_write(enum stream stream, const char *text, size_t length);
/* Sends the running rank's stream to `file` instead, which the stream then owns. */
void output_redirect(enum stream stream, FILE *file);

void output_collect_now(void);

/* Takes what the running rank left in the buffer of `stdout`, which all ranks share. */
static inline void output_collect(void)
{
    FILE *file = output_files[STREAM_OUTPUT];
    if (file && UNLIKELY(file->_IO_write_ptr != file->_IO_write_base))
        output_collect_now();
}

/* The rank will write no more, so its unfinished lines go out. */
void output_close(struct rank *rank);
void output_flush(void);
/* Unfinished lines too, for the end of a failed run. */
void output_flush_all(void);
void output_after_fork(void);
/* Returns false, with a message, if any output was lost. */
bool output_finish(void);

/* Shows a line on the terminal until the next output. An empty one erases it. */
void output_show_status(const char *text);

/* Names the rank when a signal ends the run, and writes out the output that was still held back. */
#pragma once

#include "rank/rank.h"

/* SIGXCPU says that the real time is up, and then `describe_ranks` is called. */
void crash_handlers_install(void (*describe_ranks)(bool is_orderly));
/* For a further thread that runs ranks. */
void crash_prepare_thread(void);
void crash_handlers_remove(void);
[[noreturn]] void crash_with_overflow(const struct rank *rank);
/* For a signal handler that ends the run: flushing takes locks and memory that may be held or spoiled. */
void crash_allow_time_to_flush(void);

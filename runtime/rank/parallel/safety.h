/* What may run on several threads at once. */
#pragma once

#include "rank/module.h"

/* Why this run must keep to one thread, or null. */
const char *safety_find_obstacle(void);
/* A call needs the baton if it is into such a module, and not to such a function. */
bool safety_guards_module(const struct module *module);
bool safety_frees_function(const char *name);
/* Whether the program reads that variable of the C library, of which each rank has its own value. */
bool safety_program_reads(const char *variable);

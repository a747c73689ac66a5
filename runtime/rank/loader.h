/* Decides which modules are private to each rank, and runs their constructors and destructors once for each rank. */
#pragma once

#include "rank/module.h"

/* Reads the options, once, whichever of its callers comes first. Returns whether smpirun started the process. */
bool loader_read_options(void);
/* Before the C library would run those of the executable. */
void loader_take_constructors(void);
/* Gives the modules loaded so far their storage. */
void loader_start(void);
bool loader_wants_executable_stack(void);
bool loader_has_counted_code(void);

/* Like dlopen(), but runs no constructor. */
void *loader_load(const char *path, int mode);

/* For the running rank. */
void loader_construct_program(int argument_count, char **arguments);
void loader_destruct_all(void);

/* Null past the last. */
struct module *loader_module(size_t index);
/* Null if no module holds the address. */
struct module *loader_module_at(const void *address);
/* Sanitizers and allocators, which may call us while they hold locks that every rank needs. */
bool loader_is_tool_code(const void *address);
bool loader_is_openmp_code(const void *address);
/* Whether a rank is running, and has its own copy of the module that holds the address. */
bool loader_is_private_code(const void *address);

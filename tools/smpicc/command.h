/* Builds and runs other programs, and keeps the folder for their temporary files. */
#pragma once

#include "base/memory.h"
#include "common/installation.h"

#include <sys/types.h>

struct command {
    VECTOR(const char *) words;
    const char *output, *errors; /* files for its standard output and error; null to inherit them */
};

#define COMMAND_ADD(command, ...) command_add_all(command, (const char *const[]){__VA_ARGS__, nullptr})

void command_add_all(struct command *command, const char *const *words);

pid_t command_start(struct command *command);
/* The exit status, or 128 plus the signal. */
int command_wait(pid_t process);
int command_run(struct command *command);
/* Quoted for a shell. */
void command_print(const struct command *command);

/* A new name in a private folder, which goes when smpicc ends. */
const char *temporary_path(const char *name);

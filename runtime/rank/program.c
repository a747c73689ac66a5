#include "rank/program.h"

bool program_load(struct command *command, const char *name, const char *search, const char **problem)
{
    (void)name;
    (void)search;
    (void)problem;
    command->main = running_rank->command->main;
    return true;
}

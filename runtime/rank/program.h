/* Finds a program for ranks to run, and loads it beside the first one if it is another. */
#pragma once

#include "rank/rank.h"

/* For the start-up code of each executable. It returns for the first one only. */
void program_announce_main(main_function *main);

/*
 * Looks in the folders of `search`, which may be null, in the command's directory and in PATH. Sets the command's
 * `main` and `handle`. On failure, sets `*problem`.
 */
bool program_load(struct command *command, const char *name, const char *search, const char **problem);

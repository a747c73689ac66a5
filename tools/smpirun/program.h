/* Finds the program to simulate. */
#pragma once

/*
 * Returns the path of `words[0]`, which is looked for in the working directory, in `directory` if not null, and in
 * PATH. Ends the run unless the command can start a simulation, since any other would run once and pass for many ranks.
 */
const char *program_find(char *const *words, const char *directory);

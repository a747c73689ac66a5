#pragma once

#include <glib.h>

/* Each takes the arguments from its own name on, and returns the exit status. */
int measure_command(char **arguments);
int fit_command(char **arguments);

/* Reads the flags, and returns the one folder that the arguments name. Ends the process if they are wrong. */
const char *parse_arguments(char **arguments, const char *summary, const GOptionEntry *flags);
/* A flag's whole number, or `otherwise` if the text is null. */
int flag_number(const char *flag, const char *text, int least, int most, int otherwise);

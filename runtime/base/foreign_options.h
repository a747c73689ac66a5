/* SimGrid's options that are no row of the table: old names, and those that mean nothing here. */
#pragma once

#include "base/report.h"

/* Whether two names differ at most in letter case and in '_' for '-', as those of old versions do. */
bool option_names_match(const char *a, const char *b);
/* Today's name of an option that was renamed; any other name as it is. */
const char *option_current_name(const char *name);
/*
 * False if SimGrid has no such option. Ends the run if the value would change the result. Otherwise the option is
 * ignored, with a notice the first time unless `is_quiet`.
 */
bool foreign_option_ignore(const char *name, const char *value, struct place place, bool is_quiet);

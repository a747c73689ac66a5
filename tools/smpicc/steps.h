/* The two steps of smpicc. Each returns an exit status. */
#pragma once

#include "smpicc/arguments.h"

/* Sets `source->object`. */
int compile_source(const struct arguments *arguments, struct argument *source);
int link_objects(const struct arguments *arguments);

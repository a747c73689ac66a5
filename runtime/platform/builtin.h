/* The platforms that need no file: the default one, and those of a recipe. */
#pragma once

#include "platform/platform.h"

bool builtin_is_recipe(const char *text);
/* With a null recipe, a modern cluster as large as the job. Returns the cores of a host, each of which is a slot. */
int builtin_load(const char *text);
/* A hostfile may give the default one's nodes any names. */
struct host *builtin_host_named(const char *name);

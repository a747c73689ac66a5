/* The programs of a command line, separated by colons, and the flags that each has for itself. */
#pragma once

#include "base/memory.h"

struct part {
    const char *ranks, *hosts, *directory, *trace, *start;
    VECTOR(char *) variables; /* NAME=VALUE */
    char **words;             /* the program and its arguments, up to a null */
};

typedef VECTOR(struct part) job;

/* Hands the job to the runtime through the environment. Returns the path of the first program, which is to be run. */
const char *job_export(const job *parts);

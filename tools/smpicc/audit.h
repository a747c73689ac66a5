/* The link audit: is every use of a module's data made by rewritten code? */
#pragma once

#include "base/memory.h"

struct link_input {
    const char *path;
    const char *member; /* if the path is an archive's */
};

struct link_inputs {
    VECTOR(struct link_input) all;
    const char *glue; /* known to be among them, if the list is to be trusted */
    bool is_library;
};

/* If so, says so in the module's note and returns null. Otherwise returns why the module must be swapped. */
const char *audit_module(const char *path, const struct link_inputs *inputs);

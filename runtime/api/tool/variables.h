/* The performance variables, and where their values come from. */
#pragma once

#include "api/tool/tool.h"
#include "mpi/counters.h"

struct variable {
    const char *name;
    int class;
    enum category category;
    bool is_of_comm;
    enum counter counter;
    double (*sample)(const struct rank *rank, const struct comm *comm); /* null if the counter has the value */
    const char *description;
};

/* Null past the end. */
const struct variable *variable_at(int index);
/* A sum has any starting point. */
double variable_sample(const struct variable *variable, const struct rank *rank, const struct comm *comm);

/* What the text of an argument tells about the memory that it points at. */
#pragma once

#include "mpi/check/c_type.h"
#include "smpicc/rewrite/rewrite.h"

struct pointer {
    struct c_pointer facts;
    CXCursor variable;
    int64_t variable_bytes; /* negative unless it is a constant */
    struct c_run runs[C_RUN_LIMIT];
};

/* Fills in all but the call. Returns false if the argument is no pointer to data, or if nothing is known. */
bool pointer_study(CXCursor argument, struct pointer *pointer);

CXCursor first_operand(CXCursor expression);
/* Also without parentheses. */
CXCursor without_casts(CXCursor expression);
char *take_string(CXString string);

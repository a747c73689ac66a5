/* The parameters of a call, and the words that recording and replay have in common. */
#pragma once

#include "api/api.h"

#define TRACE_VERSION_LINE "# version: rankfold "
/* Starts a line that SimGrid takes for a comment, and can do without. */
#define TRACE_ASIDE "#+"

enum { TRACE_VERSION = 1 };
enum trace_op { TRACE_OP_ORDERED, TRACE_OP_COMMUTATIVE, TRACE_OP_REPLACE, TRACE_OP_NONE };
enum { SIMGRID_ANY_SOURCE = -555, SIMGRID_ANY_TAG = -444, SIMGRID_PROC_NULL = -666, SIMGRID_UNDEFINED = -333 };
enum { SIMGRID_DOUBLE = 0, SIMGRID_BYTE = 6, SIMGRID_TYPE_COUNT = 60 };

extern const unsigned char simgrid_type_bytes[SIMGRID_TYPE_COUNT];

struct parameter {
    const char *name, *length;
    enum field field;
};

struct description {
    const char *name; /* without the suffix of a large-count form */
    struct signature *signature;
    int count;
    struct parameter parameters[MOST_PARAMETERS];
    bool is_replayable, moves_data;
    const void *treatment; /* for the recorder */
};

struct description *describe(struct signature *signature);
/* The position of a parameter, or -1. */
int description_find(const struct description *description, const char *name);
/* How many entries of an array the call reads. */
int64_t description_length(const struct description *description, const union argument *arguments, int position);

static inline int64_t array_entry(enum field field, const void *array, int64_t index)
{
    return numbers_at((struct numbers){array, field == FIELD_INTS ? sizeof(int) : sizeof(int64_t)}, index);
}

/* A trace has numbers only. A text need only differ from others, unless it is one that MPI knows. */
int64_t text_number(const char *text);
/* Null unless it is the number of such a text. */
const char *text_of_number(int64_t number);

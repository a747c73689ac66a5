/* Recording: each call that has a signature becomes a line of its rank's trace, once it has returned. */
#pragma once

#include "trace/description.h"
#include "trace/spool.h"

/* Does nothing unless the options ask for a trace. */
void record_start(void);
/* Puts the trace in place if the run has succeeded. Returns the exit status of the run. */
int record_finish(int status);

/* The rest is for this folder. */

/* A request that the program has yet to complete. */
struct recorded_request {
    bool is_simgrids; /* its wait can name it by the next three */
    int source, destination, tag;
    int64_t source_position, tag_position; /* of wildcards in the trace, or 0 */
};

struct completion {
    int id;
    struct outcome outcome;
};

struct recorder {
    struct rank *rank;
    struct spool lines;
    struct map requests; /* by id */
    VECTOR(struct completion) completions;
    bool is_spinning;
    double spin_start, spin_end; /* of a run of polls that have failed */
};

/* A call that has returned. */
struct invocation {
    struct recorder *recorder;
    const struct description *description;
    union argument *arguments;
    struct recorded_request *request; /* that it made */
};

static inline union argument argument_named(const struct invocation *call, const char *name)
{
    return call->arguments[description_find(call->description, name)];
}

/* What the rank has computed and slept since its last line. Beginning a line writes that too. */
void line_write_time_spent(struct recorder *recorder);
void line_begin(struct recorder *recorder, const char *action, bool is_aside);
void line_add(struct recorder *recorder, int64_t number);
/* Leaves room for what a wildcard will match, and returns where that is. */
int64_t line_add_wildcard(struct recorder *recorder, int number);
/* Does nothing at position 0, or if nothing matched. Stores the value in `*key` too. */
void line_pin_wildcard(struct recorder *recorder, int64_t position, int matched, int *key);
void line_end(struct recorder *recorder);
/* All three. */
void line_write(struct recorder *recorder, const char *name, const int64_t *numbers, int count, bool is_aside);

/* The size of a datatype, negated if it is derived. */
int64_t type_number(MPI_Datatype handle);
enum trace_op op_number(MPI_Op handle);

/* What a trace is written with. Returns null if SimGrid has no action for the call. */
const struct simgrid_form *simgrid_form_named(const char *name);
/* Returns false, having written nothing, if the action cannot express these arguments. */
bool simgrid_write(const struct simgrid_form *form, const struct invocation *call);

/* In record_files.c: checks early that the trace can be written, and then writes it. */
void record_files_prepare(void);
bool record_files_write(struct recorder *recorders, int count);

/* Reads a trace once, checks its syntax, and sorts its lines into a spool for each rank, as numbers. */
#pragma once

#include "trace/description.h"
#include "trace/spool.h"

#include <string.h>

enum dialect { DIALECT_UNKNOWN, DIALECT_CURRENT, DIALECT_2014 }; /* in the order of the option's choices */

struct rank_lines {
    struct spool spool;
    const char *path;
    bool has_ended; /* with the line that closes one of our own traces */
};

struct trace {
    const char *name;
    VECTOR(struct rank_lines) ranks;
    enum dialect dialect;
    bool is_ours, is_simgrids;          /* by who recorded it */
    const struct rank_lines *cut_short; /* the first that lacks its last line, or null */
    /* For the replay. */
    double start_date;
    int running;
};

/* Ends the run if the trace is bad. `ranks` is 0 if the user has left it to the trace. */
struct trace *trace_load(const char *path, int64_t ranks);

/* A number is its double if it follows a 1; else it is twice its zigzag code. Both are in base 128. */
static inline uint64_t spool_take_code(struct spool *spool)
{
    if (UNLIKELY(spool->at == spool->end) && !spool_next_chunk(spool))
        return 0;
    uint64_t code = 0;
    for (int shift = 0;; shift += 7) {
        unsigned byte = *spool->at++;
        code |= (uint64_t)(byte & 0x7f) << shift;
        if (LIKELY(byte < 0x80))
            return code;
    }
}

static inline double spool_take_number(struct spool *spool)
{
    uint64_t code = spool_take_code(spool);
    if (LIKELY(code != 1))
        return (double)((int64_t)(code >> 2) ^ -(int64_t)(code >> 1 & 1));
    double number;
    code = spool_take_code(spool);
    memcpy(&number, &code, sizeof number);
    return number;
}

/* A line is its action's number from 1, how many lines of the file it is past the rank's last, a count and its fields.
 */
enum { FIRST_NATIVE_ACTION = 100 };

/* The number of the action with that name in any letter case, or 0. In replay_simgrid.c. */
int simgrid_action_named(const char *name);

/* What a rank is waiting for. */
#pragma once

#include "mpi/process.h"

enum wait_kind { WAIT_OTHER, WAIT_RECEIVE, WAIT_SEND, WAIT_COLLECTIVE };

struct wait {
    enum wait_kind kind;
    const struct rank *peer; /* null if it is any, or unknown */
    const struct comm *comm; /* null for WAIT_OTHER */
    struct envelope envelope;
    struct origin origin; /* of the operation, which may be an earlier call */
    bool is_unbuffered;   /* it waits only because of --check */
};

enum { WAIT_TEXT_BYTES = 1024 };

struct wait wait_of(const struct rank *rank);
/* " for a message from ...", or "". */
const char *wait_text(const struct rank *rank, char text[WAIT_TEXT_BYTES]);
/* Reports a pending message that its receive nearly matches, and returns whether there is one. */
bool wait_report_near_miss(const struct rank *rank, bool on_any_communicator);

/* Under --seed a run takes another of the courses that MPI allows: calls are late, and wildcards match other senders.
 */
#pragma once

#include "mpi/message.h"

enum delay { DELAY_CALL, DELAY_WILDCARD, DELAY_COUNT };

/* May block the running rank. */
void exploration_delay(enum delay kind);
/* The source that a wildcard takes, or MPI_ANY_SOURCE if no send is there. A message that a probe has seen stays first.
 */
int exploration_choose_source(const struct mailbox *mailbox, int tag);

#include "mpi/counters.h"

bool counters_are_kept;

/* One wait may be for several senders, and each moment of it counts once. */
void counters_note_late_sender(const struct request *receiver)
{
    struct counters *counters = counters_of(receiver->owner);
    const struct process *process = receiver->owner->process;
    for (int i = 0; counters && i < process->awaited_count && counters->late_since < engine_now; i++) {
        if (process->awaited[i] == receiver) {
            counters->values[COUNTER_LATE_SENDER_SECONDS] += engine_now - counters->late_since;
            counters->late_since = engine_now;
        }
    }
}

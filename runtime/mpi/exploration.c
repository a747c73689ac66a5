#include "mpi/exploration.h"

#include "mpi/meeting.h"
#include "mpi/process.h"

#include <math.h>

/*
 * A delay is as likely to be of one order of magnitude as of another. The longest shrinks as a rank has had more, which
 * keeps the clock where its precision holds.
 */
static constexpr double SHORTEST_DELAY = 1e-7;
static constexpr double FIRST_LONGEST_DELAY = 100;
static constexpr double LAST_LONGEST_DELAY = 1e-3;
enum { SENDS_CONSIDERED = 64 };

static uint64_t draw(uint64_t key)
{
    return meeting_key(meeting_key(options.seed, key), 0);
}

void exploration_delay(enum delay kind)
{
    static uint64_t draws;
    uint64_t bits = draw(~draws++);
    if (bits >> 63)
        return;
    double longest = fmax(FIRST_LONGEST_DELAY / (double)++process_extras()->delay_counts[kind], LAST_LONGEST_DELAY);
    double fraction = ldexp((double)bits, -63);
    /* A wildcard gains choices by waiting for long. */
    task_sleep(SHORTEST_DELAY * pow(longest / SHORTEST_DELAY, kind == DELAY_WILDCARD ? sqrt(fraction) : fraction));
}

int exploration_choose_source(const struct mailbox *mailbox, int tag)
{
    int source = MPI_ANY_SOURCE, budget = SENDS_CONSIDERED;
    uint64_t best = 0;
    LIST_EACH (node, &mailbox->sends.entries) {
        const struct posting *send = CONTAINER_OF(node, struct posting, entry.in_order);
        uint64_t priority = send->is_probed ? UINT64_MAX : draw(send->entry.sequence);
        if ((tag == MPI_ANY_TAG || tag == send->entry.envelope.tag) && priority > best) {
            best = priority;
            source = send->entry.envelope.source;
        }
        if (--budget == 0)
            break;
    }
    return source;
}

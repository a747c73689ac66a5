#include "api/tool/variables.h"

#include "rank/fold/folding.h"

#define SAMPLER(name, value)                                                                                           \
    static double name(const struct rank *rank UNUSED, const struct comm *comm UNUSED)                                 \
    {                                                                                                                  \
        return (double)(value);                                                                                        \
    }

SAMPLER(unexpected_length, comm_own_mailbox(comm)->sends.count)
SAMPLER(posted_length, comm_own_mailbox(comm)->receives.count)
SAMPLER(calls, rank->process->call_count)
SAMPLER(flops, rank->total_flops)
SAMPLER(compute_seconds, rank->total_flops / rank->host->speed)
SAMPLER(compute_share, rank_date(rank) > 0 ? LESSER(compute_seconds(rank, comm) / rank_date(rank), 1) : 0)
SAMPLER(date, rank_date(rank))
SAMPLER(world_state, rank->process->state)
SAMPLER(host_cores, rank->host->cores)
SAMPLER(host_ranks, rank->host->rank_count)
SAMPLER(folded_bytes, folding_held_bytes(rank, true))
SAMPLER(private_bytes, folding_held_bytes(rank, false))

#define COUNTED(name, class, category, counter, description)                                                           \
    {name,                                                                                                             \
     MPI_T_PVAR_CLASS_##class,                                                                                         \
     CATEGORY_##category,                                                                                              \
     COUNTER_##counter <= COUNTER_COLLECTIVES,                                                                         \
     COUNTER_##counter,                                                                                                \
     nullptr,                                                                                                          \
     description}
#define SAMPLED(name, class, category, sample, description)                                                            \
    {name, MPI_T_PVAR_CLASS_##class, CATEGORY_##category, false, COUNTER_COUNT, sample, description}
#define QUEUE(name, class, sample, description)                                                                        \
    {name, MPI_T_PVAR_CLASS_##class, CATEGORY_MESSAGES, true, COUNTER_COUNT, sample, description}

static const struct variable variables[] = {
    COUNTED("messages_sent", COUNTER, MESSAGES, MESSAGES_SENT, "Point-to-point messages sent"),
    COUNTED("bytes_sent", AGGREGATE, MESSAGES, BYTES_SENT, "Bytes of point-to-point messages sent"),
    COUNTED("messages_received", COUNTER, MESSAGES, MESSAGES_RECEIVED, "Point-to-point messages matched by a receive"),
    COUNTED("bytes_received", AGGREGATE, MESSAGES, BYTES_RECEIVED,
            "Bytes of point-to-point messages matched by a receive"),
    QUEUE("unexpected_queue", LEVEL, unexpected_length, "Messages that wait for a receive"),
    QUEUE("unexpected_queue", HIGHWATERMARK, unexpected_length, "Most messages that waited for a receive"),
    QUEUE("unexpected_queue", LOWWATERMARK, unexpected_length, "Fewest messages that waited for a receive"),
    QUEUE("posted_queue", LEVEL, posted_length, "Receives that wait for a message"),
    QUEUE("posted_queue", HIGHWATERMARK, posted_length, "Most receives that waited for a message"),
    QUEUE("posted_queue", LOWWATERMARK, posted_length, "Fewest receives that waited for a message"),
    COUNTED("unexpected_messages", COUNTER, MESSAGES, UNEXPECTED,
            "Messages that were sent before their receive was posted"),
    COUNTED("rendezvous_sends", COUNTER, MESSAGES, RENDEZVOUS,
            "Sends that could not complete before their message arrived"),
    COUNTED("wait_time", TIMER, MESSAGES, WAIT_SECONDS, "Seconds blocked on messages and requests"),
    COUNTED("late_sender_time", TIMER, MESSAGES, LATE_SENDER_SECONDS,
            "Seconds blocked on a message that was not sent yet"),
    COUNTED("collectives", COUNTER, COLLECTIVES, COLLECTIVES,
            "Collective operations begun; a persistent one counts once"),
    COUNTED("transfers_out", COUNTER, NETWORK, TRANSFERS_OUT, "Messages put on the network, with those of collectives"),
    COUNTED("bytes_out", AGGREGATE, NETWORK, BYTES_OUT, "Bytes of the messages put on the network"),
    COUNTED("transfers_in", COUNTER, NETWORK, TRANSFERS_IN, "Messages put on the network for this rank"),
    COUNTED("bytes_in", AGGREGATE, NETWORK, BYTES_IN, "Bytes of the messages put on the network for this rank"),
    COUNTED("contention_time", TIMER, NETWORK, CONTENTION_SECONDS,
            "Seconds that its messages took beyond their time on an idle network"),
    SAMPLED("flops", AGGREGATE, COMPUTATION, flops, "Work charged, in operations"),
    SAMPLED("compute_time", TIMER, COMPUTATION, compute_seconds, "Seconds that its work takes on a core of its own"),
    SAMPLED("compute_share", PERCENTAGE, COMPUTATION, compute_share,
            "The part of the simulated time that went to work"),
    COUNTED("file_accesses", COUNTER, FILES, FILE_ACCESSES, "Reads and writes completed"),
    COUNTED("file_bytes_read", AGGREGATE, FILES, BYTES_READ, "Bytes read from files"),
    COUNTED("file_bytes_written", AGGREGATE, FILES, BYTES_WRITTEN, "Bytes written to files"),
    COUNTED("storage_time", TIMER, FILES, STORAGE_SECONDS, "Seconds that disks took over its reads and writes"),
    SAMPLED("folded_bytes", LEVEL, MEMORY, folded_bytes,
            "Folded bytes that it has allocated; a whole allocation counts as a power of two"),
    SAMPLED("private_bytes", LEVEL, MEMORY, private_bytes, "Private bytes of its partly folded allocations"),
    SAMPLED("mpi_calls", COUNTER, RUN, calls, "MPI calls that are not local"),
    SAMPLED("simulated_time", GENERIC, RUN, date, "The simulated date in seconds, read at no cost"),
    SAMPLED("world_state", STATE, RUN, world_state, "Whether MPI_Init and MPI_Finalize have been called"),
    SAMPLED("host_cores", SIZE, RUN, host_cores, "Cores of its host"),
    SAMPLED("host_ranks", SIZE, RUN, host_ranks, "Ranks on its host"),
};

const struct variable *variable_at(int index)
{
    return (size_t)index < COUNT_OF(variables) ? &variables[index] : nullptr;
}

double variable_sample(const struct variable *variable, const struct rank *rank, const struct comm *comm)
{
    if (variable->sample)
        return variable->sample(rank, comm);
    return (comm ? comm->counters : rank->process->counters)->values[variable->counter];
}

bool performance_listing(int index, struct listing *listing)
{
    const struct variable *variable = variable_at(index);
    if (variable)
        *listing = (struct listing){variable->name, variable->description, variable->category, variable->class};
    return variable;
}

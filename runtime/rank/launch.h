/* The programs that a run starts with: `smpirun a : b`, each with its ranks, hosts, directory and environment. */
#pragma once

#include "rank/rank.h"

struct launch_part {
    int64_t ranks; /* 0 for a trace that has yet to tell */
    const char *hosts, *directory, *path, *trace;
    double start_date;
    word_list environment, arguments;
};

typedef VECTOR(struct launch_part) launch_parts;

/* Empty for a run of one program. */
launch_parts *launch_read(void);
/* Creates `count` ranks in all. `first` is what the process itself was started as. */
void launch_ranks(int count, const struct command *first);

/*
 * CMake's FindMPI may pair our library with another MPI's mpiexec, whose N processes would each pass for a whole job.
 * So the first of them simulates all N ranks, and the others end here. Returns whether any launcher started us.
 */
bool launch_take_over(bool is_under_smpirun);

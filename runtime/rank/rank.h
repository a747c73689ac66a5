/* A rank: one simulated process, with its own globals, libc state and output. */
#pragma once

#include "platform/platform.h"
#include "rank/task.h"

typedef int main_function(int, char **, char **);

/* What a rank was started with. */
struct command {
    main_function *main;
    void *handle; /* from dlopen(), if it is not the first program of the run */
    const struct module *executable;
    int argument_count;
    char **arguments;
    const char *directory; /* null for that of the run */
    char **environment;    /* settings to add, up to a null; may be null */
    bool is_replay;
    int application; /* its place among the programs of its job */
};

struct rank {
    struct task main;
    int id;                /* in the order of creation, which for the first job is the rank in MPI_COMM_WORLD */
    uint32_t module_count; /* private modules of which it has a copy */
    struct host *host;
    struct process *process; /* the MPI layer's part */
    struct libc_state *libc; /* null until the rank needs one */
    struct cxx_state *cxx;   /* likewise */

    /* See compute.h. */
    double owed_seconds, owed_flops, burst_seconds;
    double spent_seconds, spent_flops; /* owed since a trace last took them */
    double total_flops, start_date;
    int64_t burst_start; /* 0 between bursts; the real date, if that is needed */
    int64_t burst_start_count, watched_nanoseconds;
    double burst_date;                 /* the engine's, when the burst was offered */
    struct burst *away_burst;          /* null if ranks run on one thread */
    int guard_depth, background_count; /* the second is of its other tasks */
    double *diversion;                 /* if set, bursts are added here and not charged */
    struct region *region;             /* the outermost OpenMP region that it is in */
    uint64_t region_count;
    bool in_runtime, is_timed, is_watched;
    bool is_measured; /* its bursts are charged or watched */
    double untimed_seconds;
    uint64_t clock_readings;

    bool is_exiting, has_exited, has_used_threads;
    int thread_count; /* besides the main one and OpenMP's */
    struct threads *threads;
    struct slot_uses *slots; /* of folded memory */
    struct rank_streams *streams;
    struct exit_handler *exit_handlers;
    const struct command *command;
    char **arguments; /* its own copy */
};

/* Null in the engine, and in a thread that no rank created. */
extern THREAD_LOCAL struct rank *running_rank;

/* Set by the layer above. */
struct rank_hooks {
    void (*on_start)(int rank_count);
    void (*on_exit)(struct rank *rank, int status);
    /* Nothing is left to happen but some ranks have not exited. Reports it. */
    void (*on_deadlock)(void);
    /* The run is cut short, by a signal unless `is_orderly`. Says where the ranks are. */
    void (*on_stop)(bool is_orderly);
    /* Every rank has exited with status 0. Returns the status of the run. */
    int (*on_end)(void);
};

/* Starts `count` more ranks, whose ids follow on. They first run when the caller blocks. */
void ranks_create(int count, const struct command *command);
int rank_count(void);
struct rank *rank_by_id(int id);

/* Makes the process's memory and libc state those of `rank`. Each switch to one of its tasks does so. */
[[gnu::nonnull]] void rank_activate(struct rank *rank);

/* The running rank is blocked, and may go on in another thread. This one no longer has the baton. */
void rank_leave_thread(void);

/* Runs the program as the options say, and returns the exit status of the run. */
int ranks_run(const struct command *command, const struct rank_hooks *hooks, bool announce);
/* Ends the running rank. Only exit() runs handlers and destructors. */
[[noreturn]] void rank_exit(int status, bool run_handlers);
bool ranks_have_failed(void);
/* When the last rank exited, or else now. */
double ranks_end_date(void);
/* Ends the run as a deadlock, if no rank's failure explains it. */
[[noreturn]] void ranks_fail_deadlocked(void);

struct exit_handler {
    struct exit_handler *next;
    void (*function)(void *argument);
    void (*status_function)(int status, void *argument); /* instead */
    void *argument;
    void *module; /* an address in the module that registered it */
};

void rank_add_exit_handler(struct exit_handler handler);
/* Newest first, and only those registered by code in [start, end). */
void rank_run_exit_handlers(int status, uintptr_t start, uintptr_t end);

/* True in the child of a fork(), which is an ordinary process. */
extern bool process_is_forked;
extern int simulator_pid;

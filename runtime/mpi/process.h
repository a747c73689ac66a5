/* The MPI state of a rank, and of the job that it was started in. */
#pragma once

#include "mpi/comm.h"
#include "mpi/exploration.h"
#include "mpi/origin.h"

/* The ranks that share an MPI_COMM_WORLD. */
struct job {
    struct context *world;
    struct context *parent; /* the intercommunicator to those who spawned it, or null */
    int initialized_count;
    VECTOR(struct task *) initializing;
};

enum world_state { WORLD_UNSTARTED, WORLD_ACTIVE, WORLD_FINALIZED, WORLD_SAMPLING /* in the body of a sampled loop */ };
enum poll_kind { POLL_TEST, POLL_PROBE, POLL_KIND_COUNT };

/* What a poll is for: a message on `comm`, or else requests. */
struct sought {
    const struct comm *comm;
    struct envelope wanted;
    struct request *const *requests;
    int count;
};

struct process {
    struct comm *world;
    struct options *options; /* the run's, until the rank changes one through MPI_T */
    struct task *listener;   /* to wake when a message or a completion comes */
    uint64_t call_count;     /* of those that communicate */
    struct origin origin;    /* of the latest call, apart from those in callbacks */
    struct request *const *awaited;
    int awaited_count;
    bool awaits_members;           /* of a collective, only because of --check */
    bool is_spinning;              /* see spinning.h */
    const struct sought *sought;   /* while it polls or probes */
    const struct comm *collective; /* of its latest, */
    uint64_t collective_call;      /* which was in that call */
    enum world_state state;
    int session_count;
    int application;           /* MPI_APPNUM */
    double found_date;         /* since when that has been so which the latest poll found */
    const struct place *place; /* in the trace that it replays, or null */
    struct job *job;
    struct polling *polling;
    struct counters *counters;
    struct process_extras *extras;
};

/* What most programs never need. */
struct process_extras {
    int thread_level;
    struct comm *self, *parent;
    bool has_met_parent;
    struct map keyvals;
    int keyval_count;
    struct map type_objects;   /* its names and attributes of predefined datatypes, by handle */
    struct map fortran_types;  /* from MPI_Type_create_f90_* */
    struct map meeting_counts; /* see next_count() */
    struct error_table *errors;
    struct send_buffer *send_buffer;
    struct info *environment;
    struct sampling *sampling;
    struct object *file_defaults;
    struct representation *representations;
    struct tool_state *tool;
    void *user_data;
    struct interval *loans[2], *exposed; /* for --check: buffers being read and written, and windows */
    VECTOR(MPI_Request) freed_receives;
    uint64_t last_freeing; /* the count of calls by then */
    uint64_t delay_counts[DELAY_COUNT];
};

static inline struct process *running_process(void)
{
    return running_rank->process;
}

struct job *job_create(int first, int count);
/* Returns when every rank of the job has called it. It takes no time of its own. */
void job_assemble(struct job *job);

/* For the running rank; each is made when first asked for. */
struct comm *process_world(void);
struct comm *process_self(void);
/* Null if the handle is neither predefined nor live. */
struct comm *process_find_comm(MPI_Comm handle);
struct process_extras *process_extras(void);
struct errhandler *initial_errhandler(void);

void process_wake_listener(struct process *process);

static inline void process_notify(struct process *process)
{

    if (UNLIKELY(process->listener))
        process_wake_listener(process);
}

/* Blocks until the next process_notify(), which may be about something else. */
void process_listen(void);
/* More time than this between two polls is real work, not the loop's own overhead. */
#define POLL_LONGEST_GAP 2e-6

/* Calls `check` as a test or probe does, charging for the attempt. */
bool process_poll(enum poll_kind kind, bool (*check)(void *context), void *context);
/* For calls that cost nothing, but in which a program may spin until another rank changes its memory. */
void process_yield_if_spinning(void);

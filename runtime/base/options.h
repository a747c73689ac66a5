/* The options of a run. One table in options.c serves --cfg, the platform's <config> and the help text. */
#pragma once

#include "base/report.h"
#include "base/units.h"

#include <stdio.h>

enum { MOST_RANKS = 1 << 24 };

/* In the order of the choices in the table. */
enum network_model { NETWORK_SMPI, NETWORK_CM02, NETWORK_LV08, NETWORK_RAW, NETWORK_IB, NETWORK_CONSTANT };
enum selector { SELECTOR_MPICH, SELECTOR_OMPI, SELECTOR_DEFAULT };

enum compute { COMPUTE_AUTO, COMPUTE_MEASURED, COMPUTE_COUNTED, COMPUTE_NONE };
enum folding { FOLDING_GLOBAL, FOLDING_LOCAL, FOLDING_OFF };

/* The collectives that have a choice of algorithms. */
enum collective {
    COLLECTIVE_ALLGATHER,
    COLLECTIVE_ALLGATHERV,
    COLLECTIVE_ALLREDUCE,
    COLLECTIVE_ALLTOALL,
    COLLECTIVE_ALLTOALLV,
    COLLECTIVE_BARRIER,
    COLLECTIVE_BCAST,
    COLLECTIVE_GATHER,
    COLLECTIVE_REDUCE,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_SCATTER,
    COLLECTIVE_COUNT
};

enum overhead { OVERHEAD_SEND, OVERHEAD_ISEND, OVERHEAD_RECEIVE, OVERHEAD_COUNT };

typedef VECTOR(char *) word_list;

/* The first letter of each word of `launch`. The number of ranks ends a program's words. */
enum launch_word {
    LAUNCH_HOSTS = 'h',
    LAUNCH_DIRECTORY = 'd',
    LAUNCH_VARIABLE = 'v',
    LAUNCH_PATH = 'p',
    LAUNCH_ARGUMENT = 'a',
    LAUNCH_TRACE = 't',
    LAUNCH_START = 's',
    LAUNCH_RANKS = 'r'
};

struct options {
    int64_t ranks;
    char *platform_path, *hostfile_path, *hosts, *directory;
    word_list search_path;
    int64_t ranks_per_host;
    word_list launch; /* empty for a run of one program */
    bool show_map, show_timing, tag_output;

    int network_model;
    struct size_table latency_factors, bandwidth_factors;
    struct size_table loopback_latency_factors, loopback_bandwidth_factors;
    double weight_s, tcp_gamma, loopback_bandwidth, loopback_latency, timing_precision;
    bool crosstraffic;
    char *infiniband_factors;

    int64_t eager_threshold, detached_threshold;
    struct size_table overheads[OVERHEAD_COUNT];
    int64_t loopback_eager_threshold, loopback_detached_threshold; /* once the run has begun, -1 if not given */
    struct size_table loopback_overheads[OVERHEAD_COUNT], own_block_costs;
    double test_seconds, iprobe_seconds, wtime_seconds, init_seconds;
    bool grow_poll_times, finalize_barrier, errors_are_fatal;

    int selector;
    char *algorithms[COLLECTIVE_COUNT];

    int compute;
    int64_t jobs;
    bool measure_compute; /* once the run has begun: whether it is charged at all, measured or counted */
    double host_speed, cpu_threshold, instruction_rate;

    bool check;
    word_list skipped_checks;
    int64_t seed, poll_limit;
    double max_seconds;

    /* For the supervisor. */
    int64_t explored_runs;
    char *json_path, *junit_path, *baseline_path, *tolerance, *report_path, *timeline_path;
    bool analyze;
    double timeout_seconds;

    bool keep_file_data, log_file_access;
    double io_bandwidth, io_host_bandwidth, io_latency;

    bool is_tracing; /* a trace that can be replayed is recorded */
    bool asks_for_trace, trace_in_one_file;
    char *trace_path;
    int trace_format, trace_dialect;
    struct {
        bool is_wanted, is_grouped, is_basic, keeps_containers;
        bool shows_computing, shows_sleeping, shows_internals, shows_sizes;
        bool shows_platform, shows_use, hides_speeds, hides_bandwidths;
        int64_t decimals;
        char *comment, *comment_path;
    } paje;

    int folding;
    int64_t fold_block_bytes, fold_threshold;
    word_list shared_sites;
    bool show_allocations;
    double memory_limit;

    int64_t stack_kibibytes;
    char *private_libraries;
    bool swap_globals;
};

extern struct options options;

static inline bool options_ask_for_resources(void)
{
    return options.paje.is_wanted && (options.paje.shows_platform || options.paje.shows_use);
}

static inline bool options_ask_for_analysis(void)
{
    return options.analyze || options.report_path;
}

/* A later origin overrides an earlier one, whichever comes first in time. */
enum option_origin { ORIGIN_DEFAULT, ORIGIN_PLATFORM, ORIGIN_COMMAND_LINE };

/* Gives every option its default. */
void options_reset(void);
/* Ends the run on an unknown name or a bad value. */
void option_set(const char *name, const char *value, enum option_origin origin, struct place place);

/* These take the address of a field of `options`. */
bool option_is_given(const void *field);
const char *option_name(const void *field);
struct place option_place(const void *field);

/* smpirun hands the command line's settings to the program through its environment. */
void options_export(const char *name, const char *value);
/* Applies those settings and removes them from the environment. Returns whether there were any. */
bool options_import(void);

/* As a Markdown table, which docs/options.md holds too. */
void options_print(FILE *stream);

#include "base/options.h"

#include "base/foreign_options.h"
#include "base/option_table.h"
#include "base/results.h"
#include "base/text.h"

#include <string.h>

struct options options;

#define ALGORITHM(name, collective)                                                                                    \
    {"smpi/" name, &options.algorithms[collective], KIND_TEXT,                                                         \
     .help = "Algorithm for " name "; by default the selector chooses"}

static const struct option table[] = {
    {"smpi/np", &options.ranks, KIND_INTEGER, "0", .help = "Number of ranks (`-np`); 0 means one for each slot",
     .opens = CATEGORY_RUN},
    {"smpi/platform", &options.platform_path, KIND_TEXT, .help = "Platform file (`-platform`)"},
    {"path", &options.search_path, KIND_LIST, .help = "A folder in which to look for profiles; may be repeated"},
    {"smpi/hostfile", &options.hostfile_path, KIND_TEXT, .help = "Hostfile (`-hostfile`)"},
    {"smpi/hosts", &options.hosts, KIND_TEXT, .help = "Slots, as `a,b:4`, in place of a hostfile (`-host`)"},
    {"smpi/ppn", &options.ranks_per_host, KIND_INTEGER, "0",
     .help = "Slots of every host (`-ppn`); 0 leaves them as they are"},
    {"smpi/directory", &options.directory, KIND_TEXT, .help = "Working directory of the ranks (`-wdir`)"},
    {"smpi/launch", &options.launch, .kind = KIND_LIST},
    {"smpi/tag-output", &options.tag_output, KIND_FLAG, "no",
     .help = "Start each line of output with its rank (`-tag-output`)"},
    {"smpi/map", &options.show_map, KIND_FLAG, "no", .help = "Print the host of each rank (`-map`)"},
    {"smpi/display-timing", &options.show_timing, KIND_FLAG, "no", .help = "Add the real time taken to the last line"},
    {"smpi/check", &options.check, KIND_FLAG, "no", .help = "Look for misuse of MPI (`--check`)"},
    {"smpi/check-skip", &options.skipped_checks, KIND_LIST,
     .help = "Leave out a kind of check (`--check-skip`); may be repeated"},
    {"smpi/seed", &options.seed, KIND_INTEGER, "0",
     .help = "Chooses wildcard matches and delays (`--seed`); 0 for neither"},
    {"smpi/poll-limit", &options.poll_limit, KIND_INTEGER, "20000000",
     .help = "This many failed polls in a row, with no work between them, are a deadlock; 0 for no limit"},
    {"smpi/max-time", &options.max_seconds, KIND_POSITIVE, nullptr,
     "Fail when the simulated time passes this (`--max-time`)", .unit = UNIT_SECONDS},
    {"smpi/timeout", &options.timeout_seconds, KIND_POSITIVE, .unit = UNIT_SECONDS},
    {"smpi/explore", &options.explored_runs, .kind = KIND_INTEGER},
    {"smpi/analyze", &options.analyze, .kind = KIND_FLAG},
    {"smpi/report", &options.report_path, .kind = KIND_TEXT},
    {"smpi/timeline", &options.timeline_path, .kind = KIND_TEXT},
    {"smpi/json", &options.json_path, .kind = KIND_TEXT},
    {"smpi/junit", &options.junit_path, .kind = KIND_TEXT},
    {"smpi/baseline", &options.baseline_path, .kind = KIND_TEXT},
    {"smpi/tolerance", &options.tolerance, .kind = KIND_TEXT},

    {"network/model", &options.network_model, KIND_CHOICE, "SMPI", "Network model",
     .choices = "SMPI CM02 LV08 raw IB Constant", .opens = CATEGORY_NETWORK},
    {"network/latency-factor", &options.latency_factors, KIND_FACTORS,
     .help = "Multiplies latency: a number or `size:factor;...`; the model sets the default",
     .alias = "smpi/lat-factor"},
    {"network/bandwidth-factor", &options.bandwidth_factors, KIND_FACTORS, .help = "Multiplies bandwidth, likewise",
     .alias = "smpi/bw-factor"},
    {"network/weight-S", &options.weight_s, KIND_QUANTITY,
     .help = "Term of the sharing penalty; the model sets the default"},
    {"network/TCP-gamma", &options.tcp_gamma, KIND_QUANTITY, "4194304",
     .help = "Window in bytes, which caps a flow's rate; 0, as under `raw`, for none"},
    {"network/crosstraffic", &options.crosstraffic, KIND_FLAG, "yes",
     .help = "A flow puts 5% of its load on the reverse route; off under `raw`"},
    {"smpi/IB-penalty-factors", &options.infiniband_factors, KIND_TEXT, "0.965;0.925;1.35",
     .help = "How flows that share a host slow each other under `IB`: `Be;Bs;ys`"},
    {"network/loopback-bw", &options.loopback_bandwidth, KIND_POSITIVE, "10GBps",
     "Bandwidth within a host that declares no loopback", .unit = UNIT_BYTES_PER_SECOND},
    {"network/loopback-lat", &options.loopback_latency, KIND_QUANTITY, "0", "Latency within such a host",
     .unit = UNIT_SECONDS},
    {"network/loopback-latency-factor", &options.loopback_latency_factors, KIND_FACTORS,
     .help = "Replaces `network/latency-factor` within a host"},
    {"network/loopback-bandwidth-factor", &options.loopback_bandwidth_factors, KIND_FACTORS,
     .help = "Replaces `network/bandwidth-factor` within a host"},
    {"precision/timing", &options.timing_precision, KIND_POSITIVE, "1e-9", "Events closer than this happen together",
     UNIT_SECONDS, .alias = "surf/precision"},

    {"smpi/async-small-thresh", &options.eager_threshold, KIND_INTEGER, "0",
     .help = "A smaller message leaves before its receive is posted", .opens = CATEGORY_MESSAGES, .is_per_rank = true},
    {"smpi/send-is-detached-thresh", &options.detached_threshold, KIND_INTEGER, "65536",
     .help = "The send of a smaller message returns at once", .is_per_rank = true},
    {"smpi/os", &options.overheads[OVERHEAD_SEND], KIND_COSTS,
     .help = "Cost of a send: `size:seconds:seconds per byte;...`"},
    {"smpi/ois", &options.overheads[OVERHEAD_ISEND], KIND_COSTS, .help = "Cost of a nonblocking send, likewise"},
    {"smpi/or", &options.overheads[OVERHEAD_RECEIVE], KIND_COSTS,
     .help = "Cost of receiving a detached message, likewise"},
    {"smpi/own-block", &options.own_block_costs, KIND_COSTS,
     .help = "Cost of copying a rank's own block in a gather, scatter, allgather or alltoall, likewise"},
    {"smpi/loopback-async-small-thresh", &options.loopback_eager_threshold, KIND_INTEGER,
     .help = "Replaces `smpi/async-small-thresh` within a host"},
    {"smpi/loopback-send-is-detached-thresh", &options.loopback_detached_threshold, KIND_INTEGER,
     .help = "Replaces `smpi/send-is-detached-thresh` within a host"},
    {"smpi/loopback-os", &options.loopback_overheads[OVERHEAD_SEND], KIND_COSTS,
     .help = "Replaces `smpi/os` within a host"},
    {"smpi/loopback-ois", &options.loopback_overheads[OVERHEAD_ISEND], KIND_COSTS,
     .help = "Replaces `smpi/ois` within a host"},
    {"smpi/loopback-or", &options.loopback_overheads[OVERHEAD_RECEIVE], KIND_COSTS,
     .help = "Replaces `smpi/or` within a host"},
    {"smpi/test", &options.test_seconds, KIND_QUANTITY, "2e-7", "Cost of a test that fails", .unit = UNIT_SECONDS,
     .is_per_rank = true},
    {"smpi/iprobe", &options.iprobe_seconds, KIND_QUANTITY, "2e-7", "The same for `MPI_Iprobe`", .unit = UNIT_SECONDS,
     .is_per_rank = true},
    {"smpi/grow-injected-times", &options.grow_poll_times, KIND_FLAG, "no",
     .help = "Poll as SimGrid does: every poll costs, and k times as much after k - 1 failures"},
    {"smpi/wtime", &options.wtime_seconds, KIND_QUANTITY, "1e-8", "Cost of reading a clock", .unit = UNIT_SECONDS},
    {"smpi/init", &options.init_seconds, KIND_QUANTITY, "0", "Cost of `MPI_Init`", .unit = UNIT_SECONDS},
    {"smpi/barrier-finalization", &options.finalize_barrier, KIND_FLAG, "no", "`MPI_Finalize` includes a barrier",
     .alias = "smpi/finalization-barrier"},
    {"smpi/errors-are-fatal", &options.errors_are_fatal, KIND_FLAG, "yes",
     .help = "The initial error handler ends the run"},

    {"smpi/coll-selector", &options.selector, KIND_CHOICE, "mpich", "Table that chooses collective algorithms",
     .choices = "mpich ompi default", .opens = CATEGORY_COLLECTIVES},
    ALGORITHM("allgather", COLLECTIVE_ALLGATHER),
    ALGORITHM("allgatherv", COLLECTIVE_ALLGATHERV),
    ALGORITHM("allreduce", COLLECTIVE_ALLREDUCE),
    ALGORITHM("alltoall", COLLECTIVE_ALLTOALL),
    ALGORITHM("alltoallv", COLLECTIVE_ALLTOALLV),
    ALGORITHM("barrier", COLLECTIVE_BARRIER),
    ALGORITHM("bcast", COLLECTIVE_BCAST),
    ALGORITHM("gather", COLLECTIVE_GATHER),
    ALGORITHM("reduce", COLLECTIVE_REDUCE),
    ALGORITHM("reduce_scatter", COLLECTIVE_REDUCE_SCATTER),
    ALGORITHM("scatter", COLLECTIVE_SCATTER),

    {"smpi/compute", &options.compute, KIND_CHOICE, "auto",
     "How computation gets its time (`--compute`); `auto` counts if the program was built to, else measures, or under "
     "a seed takes none",
     .choices = "auto measured counted none", .opens = CATEGORY_COMPUTATION},
    {"smpi/simulate-computation", &options.measure_compute, KIND_FLAG, "yes", .help = "`no` is `--compute=none`"},
    {"smpi/jobs", &options.jobs, KIND_INTEGER, "0",
     .help = "Threads that run ranks (`--jobs`); 0 for as many as there are cores"},
    {"smpi/instruction-rate", &options.instruction_rate, KIND_POSITIVE, "8e9",
     .help = "Counted instructions that stand for one measured second"},
    {"smpi/host-speed", &options.host_speed, KIND_QUANTITY, nullptr,
     "Speed of the real machine; by default, or with `auto`, that of rank 0's host", .unit = UNIT_FLOPS},
    {"smpi/cpu-threshold", &options.cpu_threshold, KIND_SIGNED, "1e-6",
     .help = "Shorter bursts add up until they reach this; negative drops every burst"},

    {"smpi/io-data", &options.keep_file_data, KIND_FLAG, "yes",
     "MPI-IO reads and writes real files; if not, it keeps only their sizes", .opens = CATEGORY_FILES},
    {"smpi/io-bandwidth", &options.io_bandwidth, KIND_POSITIVE, "100GBps", "Rate of the default file system",
     .unit = UNIT_BYTES_PER_SECOND},
    {"smpi/io-host-bandwidth", &options.io_host_bandwidth, KIND_POSITIVE, "5GBps", "Most that one host gets of it",
     .unit = UNIT_BYTES_PER_SECOND},
    {"smpi/io-latency", &options.io_latency, KIND_QUANTITY, "1e-4",
     "Its cost for an open, and for each contiguous piece", .unit = UNIT_SECONDS},
    {"smpi/io-log", &options.log_file_access, KIND_FLAG, "no",
     .help = "Print the plan of each collective access (`--log=smpi_io.thres:debug`)"},

    {"tracing", &options.asks_for_trace, KIND_FLAG, "no", .help = "Record a trace (`-trace-ti`, `-trace`)"},
    {"tracing/filename", &options.trace_path, KIND_TEXT,
     .help = "Its name (`-trace-file`); by default smpi_simgrid.txt, or for Paje smpi_simgrid.trace"},
    {"tracing/smpi/format", &options.trace_format, KIND_CHOICE, "TI", "Its format", .choices = "TI Paje"},
    {"tracing/smpi/format/ti-one-file", &options.trace_in_one_file, KIND_FLAG, "no",
     .help = "Put all ranks in one file"},
    {"tracing/smpi/computing", &options.paje.shows_computing, KIND_FLAG, "no", .help = "Paje: show computation"},
    {"tracing/smpi/sleeping", &options.paje.shows_sleeping, KIND_FLAG, "no", .help = "Paje: show sleeps"},
    {"tracing/smpi/internals", &options.paje.shows_internals, KIND_FLAG, "no",
     .help = "Paje and `--timeline`: show the messages inside collectives"},
    {"tracing/smpi/display-sizes", &options.paje.shows_sizes, KIND_FLAG, "no",
     .help = "Paje: give the bytes of calls and messages"},
    {"tracing/smpi/group", &options.paje.is_grouped, KIND_FLAG, "no",
     .help = "Paje: put ranks under their hosts (`-trace-grouped`)"},
    {"tracing/platform", &options.paje.shows_platform, KIND_FLAG, "no",
     .help = "Paje: show the hosts and links in use"},
    {"tracing/uncategorized", &options.paje.shows_use, KIND_FLAG, "no",
     .help = "Paje: and their load (`-trace-resource`)"},
    {"tracing/disable_power", &options.paje.hides_speeds, KIND_FLAG, "no",
     .help = "Paje: leave out the variables of hosts"},
    {"tracing/disable_link", &options.paje.hides_bandwidths, KIND_FLAG, "no", .help = "Paje: leave out those of links"},
    {"tracing/precision", &options.paje.decimals, KIND_INTEGER, "6", .help = "Paje: decimals of dates, up to 20"},
    {"tracing/basic", &options.paje.is_basic, KIND_FLAG, "no", .help = "Paje: use the older names of fields"},
    {"tracing/comment", &options.paje.comment, KIND_TEXT, .help = "Paje: text for the header (`-trace-comment`)"},
    {"tracing/comment-file", &options.paje.comment_path, KIND_TEXT,
     .help = "Paje: a file of such text (`-trace-comment-file`)"},
    {"tracing/disable-destroy", &options.paje.keeps_containers, KIND_FLAG, "no",
     .help = "Paje: never destroy containers"},
    {"smpi/replay-dialect", &options.trace_dialect, KIND_CHOICE, "auto", "How to read a trace",
     .choices = "auto current 2014"},

    {"smpi/shared-malloc", &options.folding, KIND_CHOICE, "global", "How memory is folded when that is asked for",
     .choices = "global local no", .opens = CATEGORY_MEMORY},
    {"smpi/shared-malloc-blocksize", &options.fold_block_bytes, KIND_INTEGER, "1048576",
     .help = "Least size of the folded block, which grows with the allocations"},
    {"smpi/auto-shared-malloc-thresh", &options.fold_threshold, KIND_INTEGER, "0",
     .help = "Fold every allocation of at least this many bytes; 0 for none"},
    {"smpi/share", &options.shared_sites, KIND_LIST,
     .help = "Fold the allocations at `FILE:LINE` (`--share`); may be repeated"},
    {"smpi/display-allocs", &options.show_allocations, KIND_FLAG, "no",
     .help = "List the allocation sites that held the most memory (`-analyze`)"},
    {"smpi/memory-limit", &options.memory_limit, KIND_QUANTITY, nullptr,
     "End the run when it takes this much, such as `8GiB`; by default just before the memory is full",
     .unit = UNIT_BYTES},

    {"contexts/stack-size", &options.stack_kibibytes, KIND_INTEGER,
     .help = "Stack of a rank in KiB; by default 8192, and less past 16,384 ranks"},
    {"smpi/privatize-libs", &options.private_libraries, KIND_TEXT,
     .help = "System libraries to make per rank too, separated by `;`"},
    {"debug/swap-globals", &options.swap_globals, KIND_FLAG, "no",
     .help = "Swap every module, so that a debugger sees the running rank's globals (`-gdb`)"},
};

static const char no[] = "no off false 0", yes[] = "yes on true 1";

/* smpirun has given the notices about the settings that it hands over. */
static bool is_importing;

static struct {
    enum option_origin origin;
    struct place place;
    char *text;
} settings[COUNT_OF(table)];

int option_choice_index(const char *word, const char *choices)
{
    for (int index = 0; *choices; index++) {
        size_t length = strcspn(choices, " ");
        if (strlen(word) == length && strncasecmp(word, choices, length) == 0)
            return index;
        choices += length + (choices[length] == ' ');
    }
    return -1;
}

static bool parse_integer(const char *text, int64_t *value)
{
    double number;
    if (!quantity_parse(text, UNIT_NONE, &number) || number > 0x1p62)
        return false;
    *value = (int64_t)number;
    return (double)*value == number;
}

static bool parse_factors(const char *text, struct size_table *factors, bool zero_allowed)
{
    if (!size_table_parse(text, factors))
        return false;
    for (const struct size_row *row = factors->rows; row < factors->rows + factors->count; row++)
        if (row->constant < 0 || row->per_byte != 0 || (row->constant == 0 && !zero_allowed))
            return false;
    return true;
}

/* Returns null, or what a valid value looks like. */
static const char *store(const struct option *option, const char *text)
{
    void *field = option->field;
    switch (option->kind) {
    case KIND_FLAG:
        *(bool *)field = option_choice_index(text, yes) >= 0;
        return *(bool *)field || option_choice_index(text, no) >= 0 ? nullptr : "yes or no";
    case KIND_INTEGER:
        return parse_integer(text, field) ? nullptr : "a whole number that is not negative";
    case KIND_SIGNED:
        return text_to_number(text, field) ? nullptr : "a number";
    case KIND_QUANTITY:
    case KIND_POSITIVE:
        if (!quantity_parse(text, option->unit, field))
            return quantity_hint(option->unit);
        return option->kind == KIND_QUANTITY || *(double *)field > 0 ? nullptr : "a value above 0";
    case KIND_FACTORS:
        return parse_factors(text, field,
                             field == &options.latency_factors || field == &options.loopback_latency_factors)
                   ? nullptr
                   : "a positive factor, or size:factor;size:factor;...";
    case KIND_COSTS:
        return size_table_parse(text, field) ? nullptr : "size:seconds:seconds per byte;...";
    case KIND_CHOICE:
        if (option_choice_index("no", option->choices) >= 0) /* then yes means the default */
            text = option_choice_index(text, no) >= 0    ? "no"
                   : option_choice_index(text, yes) >= 0 ? option->initial
                                                         : text;
        *(int *)field = option_choice_index(text, option->choices);
        return *(int *)field >= 0 ? nullptr : text_format("one of: %s", option->choices);
    case KIND_LIST:
        VECTOR_PUSH((word_list *)field, text_copy(text));
        return nullptr;
    default:
        free(*(char **)field);
        *(char **)field = *text ? text_copy(text) : nullptr;
        return nullptr;
    }
}

static void check_foreign_option(const char *name, const char *value, struct place place)
{
    if (foreign_option_ignore(name, value, place, is_importing || (results_are_wanted() && !place.file)))
        return;
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        suggestion_offer(&suggestion, table[i].name);
        if (table[i].alias)
            suggestion_offer(&suggestion, table[i].alias);
    }
    fatal_at(place, "unknown option '%s'%s", name,
             suggestion.best ? suggestion_text(&suggestion) : "; smpirun --help-cfg lists the options");
}

/* Naming the Paje format is enough to ask for it. */
static void choose_trace(void)
{
    bool is_paje = options.trace_format != 0;
    options.is_tracing = options.asks_for_trace && !is_paje;
    options.paje.is_wanted = is_paje && (options.asks_for_trace || !option_is_given(&options.asks_for_trace));
}

void option_set(const char *name, const char *value, enum option_origin origin, struct place place)
{
    const char *current = option_current_name(name);
    size_t i = 0;
    while (i < COUNT_OF(table) && !option_names_match(current, table[i].name) &&
           !(table[i].alias && option_names_match(current, table[i].alias)))
        i++;
    if (i == COUNT_OF(table)) {
        check_foreign_option(name, value, place);
        return;
    }
    if (origin < settings[i].origin || (table[i].field == &options.host_speed && text_equal(value, "auto")))
        return;
    if (table[i].field == &options.network_model && option_choice_index(value, "ns-3 ns3") >= 0)
        fatal_at(place, "ns-3 is not supported: the network models are %s", table[i].choices);
    const char *expected = store(&table[i], value);
    if (expected)
        fatal_at(place, "bad value '%s' for option '%s': expected %s", value, name, expected);
    settings[i].origin = origin;
    settings[i].place = place;
    free(settings[i].text);
    settings[i].text = text_copy(value);
    choose_trace();
}

void options_reset(void)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (table[i].kind == KIND_FACTORS || table[i].kind == KIND_COSTS)
            free(((struct size_table *)table[i].field)->rows);
        if (table[i].kind == KIND_TEXT)
            free(*(char **)table[i].field);
        free(settings[i].text);
    }
    memset(&options, 0, sizeof options);
    memset(settings, 0, sizeof settings);
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].initial)
            store(&table[i], table[i].initial);
}

static size_t row_of(const void *field)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(table) && table[i].field != field)
        i++;
    return i;
}

bool option_is_given(const void *field)
{
    return settings[row_of(field)].origin != ORIGIN_DEFAULT;
}

const char *option_name(const void *field)
{
    return table[row_of(field)].name;
}

struct place option_place(const void *field)
{
    return settings[row_of(field)].place;
}

const struct option *option_at(size_t row)
{
    return row < COUNT_OF(table) ? &table[row] : nullptr;
}

const char *option_text(const struct option *option)
{
    const char *text = settings[option - table].text;
    return text ? text : option->initial ? option->initial : "";
}

/* One variable a setting, so that a value needs no quoting. */
static char *variable_name(int index)
{
    return text_format("RANKFOLD_OPTION_%d", index);
}

void options_export(const char *name, const char *value)
{
    static int exported;
    option_set(name, value, ORIGIN_COMMAND_LINE, (struct place){});
    char *variable = variable_name(exported++), *next = variable_name(exported);
    char *setting = text_format("%s:%s", name, value);
    setenv(variable, setting, 1);
    unsetenv(next);
    free(variable);
    free(next);
    free(setting);
}

bool options_import(void)
{
    for (int index = 0;; index++) {
        char *variable = variable_name(index);
        const char *setting = getenv(variable);
        char *name = setting ? text_copy(setting) : nullptr, *value = name;
        unsetenv(variable);
        free(variable);
        if (!name)
            return index > 0;
        strsep(&value, ":");
        is_importing = true;
        option_set(name, value ? value : "", ORIGIN_COMMAND_LINE, (struct place){});
        is_importing = false;
        free(name);
    }
}

void options_print(FILE *stream)
{
    fputs("| Option | Default | Meaning |\n|---|---|---|\n", stream);
    for (const struct option *option = table; option < table + COUNT_OF(table); option++) {
        if (!option->help)
            continue;
        fprintf(stream, "| `%s`", option->name);
        if (option->alias)
            fprintf(stream, ", `%s`", option->alias);
        fprintf(stream, " | %s | %s", option->initial ? option->initial : "", option->help);
        if (option->choices)
            fprintf(stream, ", one of `%s`", option->choices);
        fputs(" |\n", stream);
    }
}

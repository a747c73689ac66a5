/* `smpicalibrate measure`. It works in a folder beside the one asked for, which takes its name once it is complete. */
#include "base/report.h"
#include "base/text.h"
#include "base/units.h"
#include "common/installation.h"
#include "smpicalibrate/commands.h"
#include "smpicalibrate/timings.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { USUAL_SECONDS = 60, USUAL_LARGEST = 16 << 20 };

static struct {
    char *mpicc, *mpirun, *hosts, *duration, *seed, *largest;
} given;

static const GOptionEntry flags[] = {
    {"mpicc", 0, 0, G_OPTION_ARG_FILENAME, &given.mpicc, "The compiler, with any flags: mpicc", "WORDS"},
    {"mpirun", 0, 0, G_OPTION_ARG_FILENAME, &given.mpirun, "The launcher, with any flags: mpirun", "WORDS"},
    {"hosts", 0, 0, G_OPTION_ARG_FILENAME, &given.hosts, "Measure within A, and between A and B", "A[,B]"},
    {"duration", 0, 0, G_OPTION_ARG_STRING, &given.duration, "Time to measure for, in all: 60", "SECONDS"},
    {"seed", 0, 0, G_OPTION_ARG_STRING, &given.seed, "Chooses the sizes and their order: 1", "N"},
    {"largest", 0, 0, G_OPTION_ARG_STRING, &given.largest, "The largest message: 16777216", "BYTES"},
    {},
};

static const char *const result_files[] = {"PingPong.csv", "Isend.csv",  "Recv.csv",  "Alltoall.csv",
                                           "Test.csv",     "Iprobe.csv", "Wtime.csv", RECORD_FILE};

struct plan {
    char **mpicc, **mpirun, **hosts;
    double seconds; /* of each run */
    int seed, largest;
    char *benchmark;
};

static char *workspace;
static volatile sig_atomic_t child, caught_signal;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_workspace(void)
{
    if (workspace)
        nftw(workspace, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void pass_signal_on(int number)
{
    caught_signal = number;
    if (child)
        kill(child, number);
}

static void stop_if_signalled(void)
{
    if (caught_signal)
        fatal(128 + caught_signal, "interrupted; nothing was written");
}

/* With Rankfold's wrappers first in PATH, the simulator would be calibrated against itself. */
static char **command_words(const char *flag, const char *text, const char *wrapper)
{
    char **words;
    g_autoptr(GError) error = nullptr;
    if (!g_shell_parse_argv(text, nullptr, &words, &error))
        fatal(STATUS_BAD_INPUT, "%s: %s", flag, error->message);
    g_autofree char *found = g_find_program_in_path(words[0]), *real = found ? realpath(found, nullptr) : nullptr;
    if (!real)
        fatal(STATUS_BAD_INPUT, "cannot find '%s'; name your MPI library's command with %s", words[0], flag);
    if (text_equal(text_base_name(real), wrapper) && !text_equal(text_base_name(words[0]), wrapper))
        fatal(STATUS_BAD_INPUT, "'%s' is the simulator's %s; name a real one with %s, or %s if you mean it", found,
              wrapper, flag, wrapper);
    return words;
}

static GPtrArray *command_create(char **words)
{
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    for (; *words; words++)
        g_ptr_array_add(command, g_strdup(*words));
    return command;
}

static void command_add(GPtrArray *command, const char *const *words)
{
    for (; *words; words++)
        g_ptr_array_add(command, g_strdup(*words));
}

/* Its standard output goes to the descriptor. Returns its wait status. */
static int command_run(GPtrArray *command, int output)
{
    g_autoptr(GError) error = nullptr;
    GPid started;
    int status;
    stop_if_signalled();
    g_ptr_array_add(command, nullptr);
    if (!g_spawn_async_with_fds(nullptr, (char **)command->pdata, nullptr,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, nullptr, nullptr, &started, -1, output,
                                -1, &error))
        fatal(STATUS_FAILURE, "%s", error->message);
    child = started;
    while (waitpid(started, &status, 0) < 0)
        if (errno != EINTR)
            fatal(STATUS_FAILURE, "cannot wait for '%s': %s", (char *)command->pdata[0], strerror(errno));
    child = 0;
    stop_if_signalled();
    return status;
}

static void build_benchmark(const struct plan *plan)
{
    g_autoptr(GPtrArray) command = command_create(plan->mpicc);
    const char *source = installed_path("share/rankfold/benchmark.c");
    command_add(command, (const char *[]){"-O2", source, "-o", plan->benchmark, nullptr});
    if (command_run(command, STDERR_FILENO) != 0)
        fatal(STATUS_FAILURE, "'%s' could not build %s", plan->mpicc[0], source);
}

/* `hosts` may be null. Launchers that do not know -host take them in place of {hosts}. */
static GPtrArray *launch_command(const struct plan *plan, const char *hosts, const char *wanted)
{
    GPtrArray *command = command_create(plan->mpirun);
    guint mentions = 0;
    for (guint i = 0; hosts && i < command->len; i++) {
        GString *word = g_string_new(command->pdata[i]);
        mentions += g_string_replace(word, "{hosts}", hosts, 0);
        g_free(command->pdata[i]);
        command->pdata[i] = g_string_free(word, false);
    }
    if (hosts && !mentions)
        command_add(command, (const char *[]){"-host", hosts, nullptr});
    command_add(command, (const char *[]){"-n", "2", plan->benchmark, nullptr});
    g_ptr_array_add(command, g_strdup_printf("%g", plan->seconds));
    g_ptr_array_add(command, g_strdup_printf("%d", plan->seed));
    g_ptr_array_add(command, g_strdup_printf("%d", plan->largest));
    g_ptr_array_add(command, g_strdup(wanted));
    return command;
}

/* Returns the lines that it printed. Those that are not the benchmark's are passed on. */
static char **run_benchmark(const struct plan *plan, const char *hosts, const char *wanted)
{
    g_autoptr(GPtrArray) command = launch_command(plan, hosts, wanted);
    g_autofree char *path = g_build_filename(workspace, "output", nullptr), *text = nullptr;
    int output = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (output < 0)
        fatal(STATUS_FAILURE, "cannot write '%s': %s", path, strerror(errno));
    int status = command_run(command, output);
    close(output);
    char **lines = g_strsplit(g_file_get_contents(path, &text, nullptr, nullptr) ? text : "", "\n", -1);
    unlink(path);
    for (char **line = lines; *line; line++)
        if (*g_strchomp(*line) && **line != '@')
            fprintf(stderr, "%s\n", *line);
    if (status != 0)
        fatal(STATUS_FAILURE, "the benchmark failed: %s", g_strjoinv(" ", (char **)command->pdata));
    return lines;
}

static char *lines_for(char **lines, const char *file)
{
    g_autofree char *mark = g_strdup_printf("@%s ", file);
    GString *text = g_string_new(nullptr);
    for (; *lines; lines++)
        if (text_starts_with(*lines, mark))
            g_string_append_printf(text, "%s\n", *lines + strlen(mark));
    return g_string_free(text, false);
}

/* Returns where the ranks were, by their processor names. */
static enum placement check_record(char **lines, enum placement wanted)
{
    g_autofree char *text = lines_for(lines, RECORD_FILE);
    g_autoptr(GKeyFile) record = g_key_file_new();
    g_key_file_load_from_data(record, text, -1, G_KEY_FILE_NONE, nullptr);
    g_autofree char *name = g_key_file_get_value(record, RECORD_GROUP, "placement", nullptr);
    g_autofree char *processors = g_key_file_get_value(record, RECORD_GROUP, "processors", nullptr);
    g_autofree char *rounds = g_key_file_get_value(record, RECORD_GROUP, "rounds", nullptr);
    enum placement found = g_strcmp0(name, placement_names[WITHIN]) == 0 ? WITHIN : BETWEEN;
    if (processors && wanted != PLACEMENTS && found != wanted)
        fatal(STATUS_FAILURE, "the ranks were to talk %s, but ran on %s; check --hosts and --mpirun",
              placement_phrases[wanted], processors);
    if (!processors || !rounds)
        fatal(STATUS_FAILURE, "the benchmark's output is missing or cut short; --mpirun must pass it on unchanged");
    printf("Measured %s, on %s; samples of each size: %s\n", placement_phrases[found], processors, rounds);
    return found;
}

/* PLACEMENTS accepts either. */
static void measure_placement(const struct plan *plan, enum placement wanted)
{
    bool is_placed = wanted != PLACEMENTS;
    g_autofree char *hosts =
        is_placed ? g_strjoin(",", plan->hosts[0], plan->hosts[wanted == BETWEEN], nullptr) : nullptr;
    printf("Measuring for about %g s\n", plan->seconds);
    fflush(stdout);
    g_auto(GStrv) lines = run_benchmark(plan, hosts, is_placed ? placement_names[wanted] : "anywhere");
    g_autofree char *folder = g_build_filename(workspace, placement_names[check_record(lines, wanted)], nullptr);
    if (mkdir(folder, ACCESSPERMS) != 0)
        fatal(STATUS_FAILURE, "cannot create '%s': %s", folder, strerror(errno));
    for (size_t i = 0; i < G_N_ELEMENTS(result_files); i++) {
        g_autofree char *path = g_build_filename(folder, result_files[i], nullptr);
        g_autofree char *text = lines_for(lines, result_files[i]);
        g_autoptr(GError) error = nullptr;
        if (!g_file_set_contents(path, text, -1, &error))
            fatal(STATUS_FAILURE, "%s", error->message);
    }
}

static struct plan make_plan(void)
{
    struct plan plan = {
        .hosts = g_strsplit(given.hosts ? given.hosts : "", ",", -1),
        .seconds = USUAL_SECONDS,
        .seed = flag_number("--seed", given.seed, 0, G_MAXINT, 1),
        .largest = flag_number("--largest", given.largest, 1 << 10, 1 << 30, USUAL_LARGEST),
    };
    guint hosts = g_strv_length(plan.hosts);
    if (given.hosts && (hosts < 1 || hosts > 2 || !*g_strstrip(plan.hosts[0]) || !*g_strstrip(plan.hosts[hosts - 1])))
        fatal(STATUS_BAD_INPUT, "--hosts takes one host or two, as in a,b, not '%s'", given.hosts);
    if (!hosts && given.mpirun && strstr(given.mpirun, "{hosts}"))
        fatal(STATUS_BAD_INPUT, "--mpirun has {hosts}, so --hosts is needed");
    if (given.duration && (!quantity_parse(given.duration, UNIT_SECONDS, &plan.seconds) || !(plan.seconds > 0)))
        fatal(STATUS_BAD_INPUT, "--duration takes a time such as 60 or 0.5s, not '%s'", given.duration);
    plan.seconds /= MAX(hosts, 1);
    plan.mpicc = command_words("--mpicc", given.mpicc ? given.mpicc : "mpicc", "smpicc");
    plan.mpirun = command_words("--mpirun", given.mpirun ? given.mpirun : "mpirun", "smpirun");
    return plan;
}

static void create_workspace(const char *folder)
{
    struct stat status;
    g_autoptr(GDir) existing = g_dir_open(folder, 0, nullptr);
    if (lstat(folder, &status) == 0 && (!S_ISDIR(status.st_mode) || !existing || g_dir_read_name(existing)))
        fatal(STATUS_BAD_INPUT, "'%s' exists already; name a new folder", folder);
    report_conclude = remove_workspace;
    const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        if (signal(signals[i], pass_signal_on) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    workspace = g_mkdtemp_full(g_strconcat(folder, ".XXXXXX", nullptr), ACCESSPERMS);
    if (!workspace)
        fatal(STATUS_BAD_INPUT, "cannot create '%s': %s", folder, strerror(errno));
}

int measure_command(char **arguments)
{
    const char *name = parse_arguments(arguments, "Times a real MPI library, and writes the new folder DIR.", flags);
    g_autofree char *folder = g_canonicalize_filename(name, nullptr);
    struct plan plan = make_plan();
    create_workspace(folder);
    plan.benchmark = g_build_filename(workspace, "benchmark", nullptr);
    build_benchmark(&plan);
    /* Between hosts goes first, since it has more ways to fail. */
    if (plan.hosts[0] && plan.hosts[1])
        measure_placement(&plan, BETWEEN);
    measure_placement(&plan, plan.hosts[0] ? WITHIN : PLACEMENTS);
    unlink(plan.benchmark);
    stop_if_signalled();
    if (rename(workspace, folder) != 0)
        fatal(STATUS_FAILURE, "cannot create '%s': %s", name, strerror(errno));
    printf("Wrote %s, for smpicalibrate fit\n", name);
    return 0;
}

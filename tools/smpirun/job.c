#include "smpirun/job.h"

#include "base/options.h"
#include "base/text.h"
#include "common/installation.h"
#include "smpirun/program.h"

#include <errno.h>
#include <string.h>

static void export_word(enum launch_word kind, const char *value)
{
    if (value)
        options_export("smpi/launch", text_format("%c%s", kind, value));
}

static const char *whole_path(const char *path, const char *what)
{
    const char *whole = path ? realpath(path, nullptr) : nullptr;
    if (path && !whole)
        fatal(STATUS_BAD_INPUT, "cannot find the %s '%s': %s", what, path, strerror(errno));
    return whole;
}

static void export_alone(const struct part *part)
{
    const char *const settings[][2] = {
        {"smpi/np", part->ranks}, {"smpi/hosts", part->hosts}, {"smpi/directory", part->directory}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i][1])
            options_export(settings[i][0], settings[i][1]);
    VECTOR_EACH (variable, &part->variables)
        putenv(*variable);
}

/* Returns its number of ranks. */
static int64_t export_among_others(const struct part *part, bool is_loaded)
{
    option_set("smpi/np", part->ranks ? part->ranks : "0", ORIGIN_COMMAND_LINE, (struct place){});
    int64_t ranks = GREATER(options.ranks, !part->trace);
    export_word(LAUNCH_TRACE, part->trace);
    export_word(LAUNCH_START, part->start);
    export_word(LAUNCH_HOSTS, part->hosts);
    export_word(LAUNCH_DIRECTORY, whole_path(part->directory, "directory"));
    VECTOR_EACH (variable, &part->variables)
        export_word(LAUNCH_VARIABLE, *variable);
    if (!is_loaded)
        export_word(LAUNCH_PATH, whole_path(program_find(part->words, part->directory), "program"));
    for (char **word = part->words; *word && !is_loaded; word++)
        export_word(LAUNCH_ARGUMENT, *word);
    export_word(LAUNCH_RANKS, text_format("%lld", (long long)ranks));
    return LESSER(ranks, MOST_RANKS + 1);
}

const char *job_export(const job *parts)
{
    bool is_replay = parts->items->trace;
    VECTOR_EACH (part, parts) {
        if (is_replay ? !part->trace || *part->words : part->trace || part->start)
            fatal(STATUS_BAD_INPUT, "-replay and -start go with no program: a run is of programs, or of traces");
    }
    if (is_replay && parts->count > 1 && options.is_tracing)
        fatal(STATUS_BAD_INPUT, "a trace holds one job, so several cannot be recorded");
    if (parts->count == 1 && !is_replay) {
        export_alone(parts->items);
    } else {
        int64_t total = 0;
        VECTOR_EACH (part, parts)
            total += export_among_others(part, part == parts->items || is_replay);
        options_export("smpi/np", text_format("%lld", (long long)total));
    }
    setenv("SMPI_GLOBAL_SIZE", text_format("%lld", (long long)options.ranks), 1);
    return is_replay ? installed_path("libexec/rankfold/replay")
                     : program_find(parts->items->words, parts->items->directory);
}

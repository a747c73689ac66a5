#include "smpirun/job.h"

#include "base/options.h"
#include "base/text.h"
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
    const char *whole = path ? realpath(path, NULL) : NULL;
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
static int64_t export_among_others(const struct part *part, bool is_first)
{
    option_set("smpi/np", part->ranks ? part->ranks : "1", ORIGIN_COMMAND_LINE, (struct place){0});
    int64_t ranks = GREATER(options.ranks, 1);
    export_word(LAUNCH_HOSTS, part->hosts);
    export_word(LAUNCH_DIRECTORY, whole_path(part->directory, "directory"));
    VECTOR_EACH (variable, &part->variables)
        export_word(LAUNCH_VARIABLE, *variable);
    if (!is_first)
        export_word(LAUNCH_PATH, whole_path(program_find(part->words, part->directory), "program"));
    for (char **word = part->words; *word && !is_first; word++)
        export_word(LAUNCH_ARGUMENT, *word);
    export_word(LAUNCH_RANKS, text_format("%lld", (long long)ranks));
    return LESSER(ranks, MOST_RANKS + 1);
}

const char *job_export(const job *parts)
{
    if (parts->count == 1) {
        export_alone(parts->items);
    } else {
        int64_t total = 0;
        VECTOR_EACH (part, parts)
            total += export_among_others(part, part == parts->items);
        options_export("smpi/np", text_format("%lld", (long long)total));
    }
    setenv("SMPI_GLOBAL_SIZE", text_format("%lld", (long long)options.ranks), 1);
    return program_find(parts->items->words, parts->items->directory);
}

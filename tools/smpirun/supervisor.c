#include "smpirun/supervisor.h"

#include "base/options.h"
#include "common/installation.h"
#include "common/supervision.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static char **first_word, **command, *roles;

void supervisor_note_command(int argc, char **argv)
{
    first_word = argv;
    roles = memset(NEW_ARRAY(char, argc + 1), ROLE_OTHER, argc);
    command = NEW_ARRAY(char *, SUPERVISOR_WORDS_AT + argc + 1);
    memcpy(command + SUPERVISOR_WORDS_AT, argv, argc * sizeof *argv);
}

void supervisor_note_flag(char **flag, char **end)
{
    for (char **word = flag; word < end; word++)
        roles[word - first_word] = word == flag ? ROLE_FLAG : ROLE_VALUE;
}

bool supervisor_is_needed(void)
{
    const void *const fields[] = {&options.explored_runs, &options.json_path,   &options.junit_path,
                                  &options.baseline_path, &options.tolerance,   &options.timeout_seconds,
                                  &options.analyze,       &options.report_path, &options.timeline_path};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (option_is_given(fields[i]))
            return true;
    return options.paje.is_wanted;
}

void supervisor_start(void)
{
    command[0] = (char *)installed_path("libexec/rankfold/supervise");
    command[SUPERVISOR_PATH_AT] = (char *)installed_path("bin/smpirun");
    command[SUPERVISOR_ROLES_AT] = roles;
    execv(command[0], command);
    fatal(STATUS_FAILURE, "cannot run '%s': %s", command[0], strerror(errno));
}

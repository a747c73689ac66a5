/* Exchanges the process's state between ranks, and replaces the calls that change the environment or directory. */
#include "rank/libc_state.h"

#include "base/text.h"
#include "rank/parallel/guard.h"
#include "rank/parallel/safety.h"
#include "rank/parallel/workers.h"
#include "rank/real.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const struct libc_state untouched = {.option_index = 1, .option_errors = 1, .option_character = '?'};
/* What a rank has until it changes them. */
static char **first_environment, *first_directory;
static FILE *first_input, *empty_input;

static struct libc_state *state_of(struct rank *rank)
{
    if (!rank->libc)
        rank->libc = memory_duplicate(&untouched, sizeof untouched);
    return rank->libc;
}

struct libc_state *libc_state(void)
{
    if (UNLIKELY(!running_rank->libc)) {
        guard_begin();
        state_of(running_rank);
        guard_end();
    }
    return running_rank->libc;
}

static void save(struct libc_state *state)
{
    state->option_index = optind;
    state->option_errors = opterr;
    state->option_character = optopt;
    state->option_argument = optarg;
    if (state->environment)
        state->environment = environ;
}

static COLD void exchange(struct libc_state *from, const struct libc_state *to, int to_id)
{
    if (from)
        save(from);

    optind = to->option_index;
    opterr = to->option_errors;
    optopt = to->option_character;
    optarg = to->option_argument;

    if (first_environment)
        environ = to->environment ? to->environment : first_environment;
    if (to->input)
        stdin = to->input;
    const char *left = from && from->directory ? from->directory : first_directory;
    const char *entered = to->directory ? to->directory : first_directory;
    if (first_directory && !text_equal(left, entered) && REAL(chdir)(entered) != 0)
        fatal(STATUS_FAILURE, "the working directory of rank %d, '%s', is gone: %s", to_id, entered, strerror(errno));
}

/* A burst that is away reads these variables with no call, so they must not change under it. */
static void wait_for_readers(const struct rank *to)
{
    static bool is_known, reads_input, reads_options, reads_environment;
    if (!is_known) {
        is_known = true;
        reads_input = safety_program_reads("stdin");
        reads_options = safety_program_reads("opt");
        reads_environment = safety_program_reads("environ") || safety_program_reads("__environ");
    }
    const struct libc_state *state = to->libc ? to->libc : &untouched;
    if ((reads_input && (state->input || stdin != (to->id ? empty_input : first_input))) ||
        (reads_options && (optind != state->option_index || optarg != state->option_argument ||
                           optopt != state->option_character || opterr != state->option_errors)) ||
        (reads_environment && first_environment))
        workers_drain();
}

void libc_state_switch(struct rank *from, struct rank *to)
{
    if (UNLIKELY(!from)) {
        first_input = stdin;
        empty_input = REAL(fopen)("/dev/null", "re");
        return;
    }
    if (UNLIKELY(engine_outside_count))
        wait_for_readers(to);
    /* A program sets these without a call. */
    if (UNLIKELY(optind != 1 || opterr != 1))
        state_of(from);
    stdin = to->id && empty_input ? empty_input : first_input;
    if (UNLIKELY(from->libc || to->libc))
        exchange(from->libc, to->libc ? to->libc : &untouched, to->id);
}

static char **copy_environment(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **copy = NEW_ARRAY(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        copy[i] = environ[i];
    return copy;
}

/* The library reuses the array that it last made, so a rank must not keep that one. */
static int own_environment(int result)
{
    if (running_rank && (!environ || environ != libc_state()->environment)) {
        environ = copy_environment();
        free((void *)libc_state()->environment_made);
        libc_state()->environment = libc_state()->environment_made = environ;
    }
    return result;
}

static void before_environment_change(void)
{
    if (running_rank && !first_environment)
        first_environment = copy_environment();
    own_environment(0);
}

EXPORT int setenv(const char *name, const char *value, int replace)
{
    before_environment_change();
    return own_environment(REAL(setenv)(name, value, replace));
}

EXPORT int putenv(char *string)
{
    before_environment_change();
    return own_environment(REAL(putenv)(string));
}

EXPORT int unsetenv(const char *name)
{
    before_environment_change();
    return REAL(unsetenv)(name);
}

EXPORT int clearenv(void)
{
    before_environment_change();
    return own_environment(REAL(clearenv)());
}

static void before_directory_change(void)
{
    if (running_rank && !first_directory)
        first_directory = getcwd(nullptr, 0);
}

static int after_directory_change(int result)
{
    if (running_rank && result == 0) {
        free(libc_state()->directory);
        libc_state()->directory = getcwd(nullptr, 0);
    }
    return result;
}

EXPORT int chdir(const char *path)
{
    before_directory_change();
    return after_directory_change(REAL(chdir)(path));
}

EXPORT int fchdir(int fd)
{
    before_directory_change();
    return after_directory_change(REAL(fchdir)(fd));
}

#include "base/foreign_options.h"

#include "base/option_table.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

static const char *const renamed[][2] = {
    {"smpi/running-power", "smpi/host-speed"},
    {"smpi/async-small-thres", "smpi/async-small-thresh"},
    {"smpi/send-is-detached-thres", "smpi/send-is-detached-thresh"},
    {"smpi/use-shared-malloc", "smpi/shared-malloc"},
    {"smpi/privatize-global-variables", "smpi/privatization"},
    {"TCP-gamma", "network/TCP-gamma"},
    {"maxmin/precision", "precision/work-amount"},
    {"workstation/model", "host/model"},
    {"verbose-exit", "debug/verbose-exit"},
    {"clean-atexit", "debug/clean-atexit"},
    {"surf/nthreads", "contexts/nthreads"},
};

static const char no[] = "no off false 0";

struct foreign_option {
    const char *name;     /* one that ends in '/' stands for all that start so */
    const char *harmless; /* the values that leave the result as it is; null if all do */
};

static const struct foreign_option foreign[] = {
    /* These steer SimGrid's own machinery or its reports. */
    {.name = "contexts/factory"},
    {.name = "contexts/nthreads"},
    {.name = "contexts/guard-size"},
    {.name = "contexts/synchro"},
    {.name = "contexts/parallel-threshold"},
    {.name = "network/optim"},
    {.name = "network/maxmin-selective-update"},
    {.name = "network/coordinates"},
    {.name = "cpu/optim"},
    {.name = "cpu/maxmin-selective-update"},
    {.name = "precision/work-amount"},
    {.name = "smpi/privatization"},
    {.name = "smpi/tmpdir"},
    {.name = "smpi/keep-temps"},
    {.name = "smpi/buffering"},
    {.name = "smpi/pedantic"},
    {.name = "smpi/list-leaks"},
    {.name = "smpi/iprobe-cpu-usage"},
    {.name = "smpi/trace-call-location"},
    {.name = "smpi/trace-call-use-absolute-path"},
    {.name = "smpi/shared-malloc-hugepage"},
    {.name = "smpi/papi-events"},
    {.name = "debug/stacktrace"},
    {.name = "debug/verbose-exit"},
    {.name = "debug/clean-atexit"},
    {.name = "debug/breakpoint"},
    {.name = "exception/cutpath"},
    {.name = "tracing/"},
    {.name = "viva/"},
    /* These matter only to what is refused elsewhere, or to another interface than MPI. */
    {.name = "smpi/IB-penalty-factors"},
    {.name = "ns3/"},
    {.name = "model-check/"},
    {.name = "msg/"},
    {.name = "storage/"},

    {"plugin", "host_energy link_energy host_load link_load Energy"}, /* these only report */
    {"model-check", no},
    {"network/solver", "maxmin"},
    {"network/sender-gap", "0 0.0"},
    {"cpu/solver", "maxmin"},
    {"disk/solver", "maxmin"},
    {"host/solver", "maxmin"},
    {"cpu/model", "Cas01"},
    {"disk/model", "default S19"},
    {"host/model", "default compound"},
    {"maxmin/concurrency-limit", "-1"},
    {"smpi/barrier-collectives", no},
    {"smpi/comp-adjustment-file", ""},
    {"smpi/replay", ""},
};

static int plain(char letter)
{
    return letter == '_' ? '-' : tolower((unsigned char)letter);
}

bool option_names_match(const char *a, const char *b)
{
    while (*a && plain(*a) == plain(*b))
        a++, b++;
    return !*a && !*b;
}

const char *option_current_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (option_names_match(name, renamed[i][0]))
            return renamed[i][1];
    return name;
}

static const struct foreign_option *find_foreign(const char *name)
{
    for (const struct foreign_option *option = foreign; option < foreign + COUNT_OF(foreign); option++)
        if (text_ends_with(option->name, "/") ? text_starts_with(name, option->name)
                                              : option_names_match(name, option->name))
            return option;
    return nullptr;
}

static bool is_first_mention(const char *name)
{
    static word_list mentioned;
    VECTOR_EACH (known, &mentioned)
        if (option_names_match(*known, name))
            return false;
    VECTOR_PUSH(&mentioned, text_copy(name));
    return true;
}

bool foreign_option_ignore(const char *name, const char *value, struct place place, bool is_quiet)
{
    const char *current = option_current_name(name);
    const struct foreign_option *option = find_foreign(current);
    if (!option)
        return false;
    if (option->harmless && *value && option_choice_index(value, option->harmless) < 0)
        fatal_at(place, "the SimGrid option '%s:%s' is not supported, and ignoring it would change the result", name,
                 value);
    if (is_first_mention(current) && !is_quiet)
        report("the SimGrid option '%s' has no meaning here and is ignored", name);
    return true;
}

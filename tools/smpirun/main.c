/* smpirun: turns its flags into options in the environment, then becomes the program. */
#include "base/options.h"
#include "base/text.h"
#include "common/installation.h"
#include "smpirun/program.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum action {
    SET_VALUE,
    SET_FIXED,
    SET_WRAPPER,
    IGNORE,
    IGNORE_VALUE,
    REFUSE,
    SHOW_HELP,
    SHOW_OPTIONS,
    SHOW_ALGORITHMS,
    SHOW_VERSION
};

static const struct flag {
    const char *names; /* each is also taken with two dashes */
    enum action action;
    const char *option, *value; /* `value` is the placeholder, for a flag that takes one */
    const char *help;
} flags[] = {
    {"-np -n", SET_VALUE, "smpi/np", "N", "number of ranks; by default one for each slot"},
    {"-platform", SET_VALUE, "smpi/platform", "FILE", "SimGrid XML platform; by default a built-in cluster"},
    {"-hostfile -machinefile -f", SET_VALUE, "smpi/hostfile", "FILE",
     "slots, in SimGrid's, MPICH's or Open MPI's spelling"},
    {"-map", SET_FIXED, "smpi/map", "yes", "print the host of each rank"},
    {"-wrapper", SET_WRAPPER, NULL, NULL, "run the program under a command, given as one word"},
    {"-gdb", SET_WRAPPER, NULL, "gdb --args", "run it under gdb"},
    {"-lldb", SET_WRAPPER, NULL, "lldb --", NULL},
    {"-vgdb", SET_WRAPPER, NULL, "valgrind --vgdb=yes --vgdb-error=0", NULL},
    {"-analyze", SET_FIXED, "smpi/display-timing", "yes", NULL},
    {"-no-privatize -keep-temps -quiet -foreground -oversubscribe -allow-run-as-root -trace-grouped -trace-resource",
     .action = IGNORE},
    {"-tmpdir -trace-file -trace-comment -trace-comment-file", .action = IGNORE_VALUE},
    {"-trace -trace-ti -replay -bandwidth -latency", .action = REFUSE},
    {"-help-cfg", SHOW_OPTIONS, .help = "list the options for --cfg"},
    {"-help-coll", SHOW_ALGORITHMS, .help = "list the collective algorithms"},
    {"-version -v -git-version", SHOW_VERSION, .help = "print the version"},
    {"-help -h", SHOW_HELP, .help = "print this text"},
};

static VECTOR(char *) command;

static void print_usage(FILE *stream)
{
    fputs("Usage: smpirun [flags] program [arguments]\n\nRuns a program built with smpicc on a simulated cluster.\n\n",
          stream);
    fprintf(stream, "  %-32s %s\n", "--cfg=NAME:VALUE", "set an option");
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
        if (flag->help)
            fprintf(stream, "  %-32s %s\n",
                    text_format("%s %s", flag->names, flag->action == SET_VALUE ? flag->value : ""), flag->help);
}

/* One word may hold several settings, separated by blanks or commas. */
static void set_options(const char *text)
{
    char *rest = text_copy(text);
    for (char *setting; (setting = text_next_field(&rest, " \t,"));) {
        char *value = setting;
        if (!*setting)
            continue;
        strsep(&value, ":");
        if (!value)
            fatal(STATUS_BAD_INPUT, "bad setting '%s': expected --cfg=NAME:VALUE", setting);
        options_export(setting, value);
    }
}

static const struct flag *find_flag(const char *name)
{
    struct suggestion suggestion = {.typed = name + (name[1] == '-')};
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        char *rest = text_copy(flag->names);
        for (char *known; (known = text_next_field(&rest, " "));) {
            if (text_equal(known, suggestion.typed))
                return flag;
            suggestion_offer(&suggestion, known);
        }
    }
    suggestion_offer(&suggestion, "--cfg");
    fatal(STATUS_BAD_INPUT, "unknown flag '%s'%s", name,
          suggestion.best ? suggestion_text(&suggestion) : "; smpirun --help lists the flags");
}

static void set_wrapper(const char *text)
{
    char *rest = text_copy(text);
    command.count = 0;
    for (char *word; (word = text_next_field(&rest, " \t"));)
        if (*word)
            VECTOR_PUSH(&command, word);
}

static const char *take_value(const char *name, const char *attached, char ***next)
{
    if (!attached && !**next)
        fatal(STATUS_BAD_INPUT, "the flag '%s' needs a value", name);
    return attached ? attached : *(*next)++;
}

static void take_flag(char ***next)
{
    char *attached = text_copy(*(*next)++);
    const char *name = strsep(&attached, "=");
    if (text_is_among(name, "--cfg -cfg")) {
        set_options(take_value(name, attached, next));
        return;
    }
    if (text_equal(name, "--log")) /* SimGrid's log settings: Rankfold prints no log */
        return;
    const struct flag *flag = find_flag(name);
    switch (flag->action) {
    case SET_VALUE:
        options_export(flag->option, take_value(name, attached, next));
        break;
    case SET_FIXED:
        options_export(flag->option, flag->value);
        break;
    case SET_WRAPPER:
        set_wrapper(flag->value ? flag->value : take_value(name, attached, next));
        break;
    case IGNORE_VALUE:
        take_value(name, attached, next);
        break;
    case IGNORE:
        break;
    case REFUSE:
        fatal(STATUS_BAD_INPUT, "SimGrid's flag '%s' is not supported", name);
    case SHOW_HELP:
        print_usage(stdout);
        exit(0);
    case SHOW_OPTIONS:
        options_print(stdout);
        exit(0);
    case SHOW_ALGORITHMS:
        execle(installed_path("libexec/rankfold/describe"), "describe", NULL, (char *[]){NULL});
        fatal(STATUS_FAILURE, "cannot list the algorithms: %s", strerror(errno));
    case SHOW_VERSION:
        puts("Rankfold " RANKFOLD_VERSION);
        exit(0);
    }
}

int main(int argc UNUSED, char **argv)
{
    options_reset();
    options_export("smpi/np", "0"); /* any setting tells the runtime that smpirun started it */
    char **next = argv + 1;
    while (*next && **next == '-' && !text_equal(*next, "--"))
        take_flag(&next);
    next += *next && text_equal(*next, "--");
    if (!*next) {
        print_usage(stderr);
        fatal(STATUS_BAD_INPUT, "no program was given");
    }
    setenv("SMPI_GLOBAL_SIZE", text_format("%lld", (long long)options.ranks), 1);

    const char *path = program_find(next);
    bool is_wrapped = command.count > 0;
    VECTOR_PUSH(&command, is_wrapped ? (char *)path : *next);
    do
        VECTOR_PUSH(&command, *++next);
    while (*next);
    const char *first = is_wrapped ? command.items[0] : path;
    execvp(first, command.items);
    fatal(STATUS_BAD_INPUT, "cannot run '%s': %s", first, strerror(errno));
}

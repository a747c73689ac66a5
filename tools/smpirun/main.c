/* smpirun: turns its flags into options in the environment, then becomes the program, or its supervisor. */
#include "base/options.h"
#include "base/results.h"
#include "base/text.h"
#include "common/installation.h"
#include "smpirun/job.h"
#include "smpirun/supervisor.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum action {
    SET_VALUE,
    SET_FIXED,
    SET_TRACING,
    SET_WRAPPER,
    SET_DEBUGGER,
    SET_RANKS,
    SET_HOSTS,
    SET_DIRECTORY,
    SET_TRACE,
    SET_START,
    SET_VARIABLE,
    SET_OWN_VARIABLE,
    EXPORT_VARIABLE,
    IGNORE,
    IGNORE_PAIR,
    IGNORE_VALUE,
    REFUSE,
    SET_DRAWING,
    SHOW_PLATFORM,
    SHOW_HELP,
    SHOW_OPTIONS,
    SHOW_ALGORITHMS,
    SHOW_VARIABLES,
    SHOW_VERSION
};

static const struct flag {
    const char *names; /* each is also taken with two dashes */
    enum action action;
    const char *option, *value; /* in capitals, `value` is the placeholder for what the flag takes */
    const char *help;
} flags[] = {
    {"-np -n", SET_RANKS, nullptr, "N", "number of ranks; by default one for each slot"},
    {"-platform", SET_VALUE, "smpi/platform", "FILE", "SimGrid XML platform, or such as fattree:nodes=64,cores=8"},
    {"-hostfile -machinefile -f", SET_VALUE, "smpi/hostfile", "FILE",
     "slots, in SimGrid's, MPICH's or Open MPI's spelling"},
    {"-host -hosts -H", SET_HOSTS, nullptr, "A,B:4", "slots, in place of a hostfile"},
    {"-ppn -npernode -N", SET_VALUE, "smpi/ppn", "N", "slots of every host"},
    {"-wdir -wd", SET_DIRECTORY, nullptr, "DIR", "working directory"},
    {"-x", EXPORT_VARIABLE, nullptr, "NAME=VALUE", "set an environment variable; the others are passed on anyway"},
    {"-env", SET_OWN_VARIABLE, nullptr, "NAME VALUE", "the same"},
    {"-genv", SET_VARIABLE, nullptr, "NAME VALUE", "the same, for all the programs"},
    {"-tag-output -prepend-rank -l", SET_FIXED, "smpi/tag-output", "yes", "start each line of output with its rank"},
    {"-map", SET_FIXED, "smpi/map", "yes", "print the host of each rank"},
    {"-wrapper", SET_WRAPPER, nullptr, "COMMAND", "run the program under a command, given as one word"},
    {"-gdb", SET_DEBUGGER, nullptr, "gdb", "run it under gdb, with commands for ranks"},
    {"-lldb", SET_DEBUGGER, nullptr, "lldb --", nullptr},
    {"-vgdb", SET_DEBUGGER, nullptr, "valgrind --vgdb=yes --vgdb-error=0", nullptr},
    {"-analyze", SET_FIXED, "smpi/analyze smpi/display-timing smpi/display-allocs", "yes",
     "say where the time and the memory go"},
    {"-report", SET_VALUE, "smpi/report", "FILE", "show that on a page, with a timeline"},
    {"-timeline", SET_VALUE, "smpi/timeline", "FILE", "write the calls as trace events, for Perfetto"},
    {"-compute", SET_VALUE, "smpi/compute", "HOW", "the time of computation is measured, counted or none"},
    {"-jobs -j", SET_VALUE, "smpi/jobs", "N", "threads that run ranks; by default one for each core"},
    {"-check", SET_FIXED, "smpi/check", "yes", "look for misuse of MPI"},
    {"-check-skip", SET_VALUE, "smpi/check-skip", "KIND,...", "leave out those checks"},
    {"-explore", SET_VALUE, "smpi/explore", "N", "run under N seeds, until one fails"},
    {"-seed", SET_VALUE, "smpi/seed", "N", "run under one of them"},
    {"-max-time", SET_VALUE, "smpi/max-time", "TIME", "fail when the simulated time passes this"},
    {"-baseline", SET_VALUE, "smpi/baseline", "FILE", "fail if the run is slower than that summary"},
    {"-tolerance", SET_VALUE, "smpi/tolerance", "PERCENT", "by more than this; by default 2%"},
    {"-timeout", SET_VALUE, "smpi/timeout", "TIME", "fail after this much real time"},
    {"-json", SET_VALUE, "smpi/json", "FILE", "write a summary"},
    {"-junit", SET_VALUE, "smpi/junit", "FILE", "write the outcome as JUnit XML"},
    {"-share", SET_VALUE, "smpi/share", "FILE:LINE", "fold the allocations there"},
    {"-no-privatize -keep-temps -quiet -foreground -oversubscribe -allow-run-as-root -genvall -envall",
     .action = IGNORE},
    {"-trace", SET_TRACING, nullptr, "paje", "write the calls as a Paje trace"},
    {"-trace-grouped", SET_FIXED, "tracing/smpi/group", "yes", "with the ranks under their hosts"},
    {"-trace-comment", SET_VALUE, "tracing/comment", "TEXT", "with this in its header"},
    {"-trace-comment-file", SET_VALUE, "tracing/comment-file", "FILE", "or this file's text"},
    {"-trace-resource", SET_FIXED, "tracing/uncategorized", "yes", "with the load of hosts and links"},
    {"-trace-ti", SET_TRACING, nullptr, "ti", "record a trace that can be replayed"},
    {"-trace-file", SET_VALUE, "tracing/filename", "FILE", "the name of either; .gz or .zst compresses the latter"},
    {"-replay", SET_TRACE, nullptr, "FILE", "replay a trace, in place of a program"},
    {"-start", SET_START, nullptr, "TIME", "when that trace's job starts"},
    {"-mca", .action = IGNORE_PAIR},
    {"-bind-to -tmpdir", .action = IGNORE_VALUE},
    {"-bandwidth -latency", .action = REFUSE},
    {"-describe", SHOW_PLATFORM,
     .help = "summarise and check the platform; with two hosts for the program, show their route"},
    {"-draw", SET_DRAWING, nullptr, "FILE", "also draw it, as .svg, .png, .pdf or .dot"},
    {"-help-cfg", SHOW_OPTIONS, .help = "list the options for --cfg"},
    {"-help-coll", SHOW_ALGORITHMS, .help = "list the collective algorithms"},
    {"-list-vars", SHOW_VARIABLES, .help = "list the variables and events of MPI_T; with =json, as JSON"},
    {"-version -v -git-version", SHOW_VERSION, .help = "print the version"},
    {"-help -h", SHOW_HELP, .help = "print this text"},
};

static word_list command, common_variables;

static const char *drawing; /* null unless the platform is to be described */

static void print_usage(FILE *stream)
{
    fputs("Usage: smpirun [flags] program [arguments] [: [flags] program [arguments]]...\n\nRuns a program built with "
          "smpicc on a simulated cluster.\n\n",
          stream);
    fprintf(stream, "  %-32s %s\n", "--cfg=NAME:VALUE", "set an option");
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
        if (flag->help)
            fprintf(stream, "  %-32s %s\n",
                    text_format("%s %s", flag->names,
                                flag->value && isupper((unsigned char)*flag->value) ? flag->value : ""),
                    flag->help);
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

static void set_debugger(const char *words)
{
    options_export("debug/swap-globals", "yes");
    set_wrapper(words);
    const char *const for_gdb[] = {"-q", "-ix", installed_path("share/rankfold/ranks_gdb.py"), "--args"};
    for (size_t i = 0; i < COUNT_OF(for_gdb) && text_equal(words, "gdb"); i++)
        VECTOR_PUSH(&command, (char *)for_gdb[i]);
}

/* Takes NAME=VALUE, NAME VALUE or, if `may_stand_alone`, a NAME that keeps its value. Returns null for that. */
static char *take_variable(const char *flag, const char *first, char ***next, bool may_stand_alone)
{
    if (!*first || *first == '=')
        fatal(STATUS_BAD_INPUT, "the flag '%s' needs the name of a variable", flag);
    if (strchr(first, '='))
        return text_copy(first);
    return may_stand_alone ? nullptr : text_format("%s=%s", first, take_value(flag, nullptr, next));
}

static void apply_value(const struct flag *flag, const char *name, const char *value, char ***next, struct part *part)
{
    char *variable;
    switch (flag->action) {
    case SET_VALUE:
        options_export(flag->option, value);
        break;
    case SET_WRAPPER:
        set_wrapper(value);
        break;
    case SET_DRAWING:
        drawing = value;
        break;
    case SET_RANKS:
        part->ranks = value;
        break;
    case SET_HOSTS:
        part->hosts = value;
        break;
    case SET_DIRECTORY:
        part->directory = value;
        break;
    case SET_TRACE:
        part->trace = value;
        break;
    case SET_START:
        part->start = value;
        break;
    case SET_VARIABLE:
        VECTOR_PUSH(&common_variables, take_variable(name, value, next, false));
        break;
    case SET_OWN_VARIABLE:
    case EXPORT_VARIABLE:
        variable = take_variable(name, value, next, flag->action == EXPORT_VARIABLE);
        if (variable)
            VECTOR_PUSH(&part->variables, variable);
        break;
    case IGNORE_PAIR:
        take_value(name, nullptr, next);
        break;
    default:
        break;
    }
}

[[noreturn]] static void describe(const char *format)
{
    execve(installed_path("libexec/rankfold/describe"), (char *[]){"describe", (char *)format, nullptr},
           (char *[]){nullptr});
    fatal(STATUS_FAILURE, "cannot make the list: %s", strerror(errno));
}

static void take_flag(char ***next, struct part *part)
{
    char *attached = text_copy(*(*next)++);
    const char *name = strsep(&attached, "=");
    if (text_is_among(name, "--cfg -cfg")) {
        set_options(take_value(name, attached, next));
        return;
    }
    if (text_equal(name, "--log")) { /* of SimGrid's log categories, only this one has anything to say */
        const char *setting = attached ? strstr(attached, "smpi_io.") : nullptr;
        if (setting && text_starts_with_any(setting + strcspn(setting, ":"), ":debug :verbose :trace"))
            options_export("smpi/io-log", "yes");
        return;
    }
    const struct flag *flag = find_flag(name);
    switch (flag->action) {
    case SET_FIXED:
        for (char *rest = text_copy(flag->option), *option; (option = text_next_field(&rest, " "));)
            options_export(option, flag->value);
        break;
    case SET_TRACING:
        options_export("tracing", "yes");
        options_export("tracing/smpi/format", flag->value);
        break;
    case SET_DEBUGGER:
        set_debugger(flag->value);
        break;
    case IGNORE:
        break;
    case REFUSE:
        fatal(STATUS_BAD_INPUT, "SimGrid's flag '%s' is not supported", name);
    case SHOW_PLATFORM:
        drawing = drawing ? drawing : "";
        break;
    case SHOW_HELP:
        print_usage(stdout);
        exit(0);
    case SHOW_OPTIONS:
        options_print(stdout);
        exit(0);
    case SHOW_ALGORITHMS:
        describe(nullptr);
    case SHOW_VARIABLES:
        if (attached && !text_is_among(attached, "text json"))
            fatal(STATUS_BAD_INPUT, "bad format '%s' for '%s': expected text or json", attached, name);
        describe(attached ? attached : "text");
    case SHOW_VERSION:
        puts("Rankfold " RANKFOLD_VERSION);
        exit(0);
    default:
        apply_value(flag, name, take_value(name, attached, next), next, part);
    }
}

/* Ends the part's words where its colon was. Returns whether there was one. */
static bool take_part(char ***next, struct part *part)
{
    while (**next && ***next == '-' && !text_equal(**next, "--")) {
        char **flag = *next;
        take_flag(next, part);
        supervisor_note_flag(flag, *next);
    }
    bool is_literal = **next && text_equal(**next, "--");
    part->words = *next += is_literal;
    while (**next && (is_literal || !text_equal(**next, ":")))
        ++*next;
    if (*next == part->words && !part->trace && !drawing) {
        print_usage(stderr);
        fatal(STATUS_BAD_INPUT, "no program was given");
    }
    bool has_more = **next != nullptr;
    *(*next)++ = nullptr;
    return has_more;
}

[[noreturn]] static void survey(const struct part *part)
{
    char **hosts = part->words;
    if (*hosts && (!hosts[1] || hosts[2]))
        fatal(STATUS_BAD_INPUT, "--describe takes no program: after the flags come two hosts, or nothing");
    const char *pair = *hosts ? text_format("%s:1,%s:1", hosts[0], hosts[1]) : part->hosts;
    const char *const settings[][2] = {
        {"smpi/np", pair ? "2" : part->ranks}, {"smpi/hosts", pair}, {"smpi/compute", "none"}, {"smpi/wtime", "0"}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i][1])
            options_export(settings[i][0], settings[i][1]);
    execl(installed_path("libexec/rankfold/survey"), "survey", drawing,
          pair ? installed_path("libexec/rankfold/describe") : nullptr, nullptr);
    fatal(STATUS_FAILURE, "cannot describe the platform: %s", strerror(errno));
}

int main(int argc, char **argv)
{
    results_borrow();
    supervisor_note_command(argc, argv);
    options_reset();
    options_export("smpi/np", "0"); /* any setting tells the runtime that smpirun started it */
    job parts = {};
    char **next = argv + 1;
    do
        VECTOR_PUSH(&parts, (struct part){});
    while (take_part(&next, &parts.items[parts.count - 1]));
    if (drawing)
        survey(parts.items);
    if (supervisor_is_needed() && !results_are_wanted())
        supervisor_start();
    VECTOR_EACH (variable, &common_variables) /* only now, since one such as LD_PRELOAD is not for the supervisor */
        putenv(*variable);
    const char *path = job_export(&parts);

    bool is_wrapped = command.count > 0;
    next = parts.items->words;
    VECTOR_PUSH(&command, is_wrapped || !*next ? (char *)path : *next);
    for (next += *next != nullptr; *next; next++)
        VECTOR_PUSH(&command, *next);
    VECTOR_PUSH(&command, nullptr);
    const char *first = is_wrapped ? command.items[0] : path;
    execvp(first, command.items);
    fatal(STATUS_BAD_INPUT, "cannot run '%s': %s", first, strerror(errno));
}

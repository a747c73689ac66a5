/*
 * Compiles a source twice, side by side. The original gives the diagnostics, the dependency file and an object that is
 * right when swapped. If the rewriter accepts the file and the result compiles, that object takes its place.
 */
#include "base/report.h"
#include "base/text.h"
#include "smpicc/object.h"
#include "smpicc/rewrite/status.h"
#include "smpicc/steps.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

struct job {
    const struct arguments *arguments;
    const struct argument *source;
    bool is_for_library;
    pid_t original; /* 0 once it has ended */
    int status;
};

void add_include_options(struct command *command)
{
    COMMAND_ADD(command, text_format("-I%s", installed_path("include/rankfold")));
}

/*
 * Position-independent code reaches other modules' variables through the GOT, which keeps the linker from copying
 * them into ours. The probes stop a large frame from stepping over a stack's guard.
 */
static struct command compiler_with(const struct job *job, int roles)
{
    struct command command = command_compiler();
    COMMAND_ADD(&command, "-fstack-clash-protection");
    arguments_pass(job->arguments, roles, &command);
    if (!job->is_for_library)
        COMMAND_ADD(&command, "-fPIC", "-fno-semantic-interposition");
    if (roles & ROLE_PREPROCESSOR)
        add_include_options(&command);
    return command;
}

static void add_source(struct command *command, const struct argument *source)
{
    if (source->language)
        COMMAND_ADD(command, "-x", source->language);
    COMMAND_ADD(command, source->text);
}

static char *with_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(text_base_name(path), '.');
    return text_format("%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, suffix);
}

/* When the object is a temporary one, the dependency file must not be named after it. */
static void name_dependency_file(const struct job *job, struct command *command)
{
    const struct arguments *arguments = job->arguments;
    if (arguments->goal != GOAL_LINK || !arguments_find(arguments, "-MD -MMD"))
        return;
    const char *target = arguments->output ? arguments->output : with_suffix(text_base_name(job->source->text), ".o");
    if (!arguments_find(arguments, "-MF"))
        COMMAND_ADD(command, "-MF", with_suffix(target, ".d"));
    if (!arguments_find(arguments, "-MT -MQ"))
        COMMAND_ADD(command, "-MQ", target);
}

static void start_original(struct job *job)
{
    struct command command = compiler_with(job, ROLE_COMMON | ROLE_PREPROCESSOR | ROLE_SIDE_OUTPUT);
    name_dependency_file(job, &command);
    COMMAND_ADD(&command, "-c", "-o", job->source->object);
    add_source(&command, job->source);
    job->original = command_start(&command);
}

static bool original_succeeds(struct job *job)
{
    if (job->original)
        job->status = command_wait(job->original);
    job->original = 0;
    return job->status == 0;
}

static const char *preprocess(const struct job *job)
{
    const struct argument *source = job->source;
    if (source->language ? text_equal(source->language, "cpp-output") : text_ends_with(source->text, ".i"))
        return source->text;
    const char *path = temporary_path("original.i");
    struct command command = compiler_with(job, ROLE_COMMON | ROLE_PREPROCESSOR);
    COMMAND_ADD(&command, "-w", "-g0", "-E", "-o", path);
    add_source(&command, source);
    command.errors = "/dev/null";
    return command_run(&command) == 0 ? path : NULL;
}

static int run_rewriter(const struct job *job, const char *input, const char *output, const char *reason)
{
    struct command command = {.output = reason, .errors = "/dev/null"};
    COMMAND_ADD(&command, installed_path("libexec/rankfold/rewrite"), input, output);
    if (job->is_for_library)
        COMMAND_ADD(&command, "-fPIC");
    static const char *const language_options[] = {"-std= -ansi",     "-fcommon -fno-common", "-fopenmp -fopenacc",
                                                   "-fms-extensions", "-funsigned-char",      "-fshort-enums",
                                                   "-fshort-wchar"};
    for (size_t i = 0; i < COUNT_OF(language_options); i++)
        COMMAND_ADD(&command, arguments_find(job->arguments, language_options[i]));
    return command_run(&command);
}

static bool compile_rewritten(struct job *job, const char *rewritten)
{
    /* These options name other files after the object, so the second compilation must write to its true place. */
    bool in_place = arguments_find(job->arguments, "--coverage -fprofile- -ftest-coverage -gsplit-dwarf -fstack-usage");
    if (in_place && !original_succeeds(job))
        return false;
    const char *object = in_place ? job->source->object : temporary_path("rewritten.o");
    struct command command = compiler_with(job, ROLE_COMMON);
    COMMAND_ADD(&command, "-w", "-c", "-o", object, "-x", "cpp-output", rewritten);
    command.errors = "/dev/null";
    bool compiled = command_run(&command) == 0;
    if (in_place && !compiled)
        start_original(job);
    if (!compiled || !original_succeeds(job))
        return false;
    if (!in_place)
        object_replace(job->source->object, object);
    return true;
}

/* Returns null if the object reaches every variable through the rank's shift, or else why not. */
static const char *try_rewriting(struct job *job)
{
    struct stat status;
    if (!source_is_c(job->source))
        return "it is not C";
    if (stat(job->source->text, &status) != 0 || !S_ISREG(status.st_mode))
        return "it cannot be read twice";
    const char *link_time = arguments_find(job->arguments, "-flto -fno-lto");
    if (link_time && text_starts_with(link_time, "-flto"))
        return "-flto hides its code from the link audit";
    const char *input = preprocess(job), *rewritten = temporary_path("rewritten.i"), *reason = temporary_path("reason");
    if (!input)
        return "it could not be preprocessed";
    size_t length;
    switch (run_rewriter(job, input, rewritten, reason)) {
    case REWRITE_DONE:
        return compile_rewritten(job, rewritten) ? NULL : "the compiler refused the rewritten text";
    case REWRITE_NOT_NEEDED:
        return NULL;
    case REWRITE_REFUSED:
        reason = text_read_file(reason, BUFSIZ, &length);
        return reason ? reason : "the rewriter refused it";
    default:
        return "the rewriter failed";
    }
}

int compile_source(const struct arguments *arguments, struct argument *source)
{
    const char *name = with_suffix(text_base_name(source->text), ".o");
    source->object = arguments->goal == GOAL_LINK ? temporary_path(name) : arguments->output ? arguments->output : name;
    const char *model = arguments_find(arguments, "-fPIC -fpic -fPIE -fpie -fno-PIC -fno-pic -fno-PIE -fno-pie");
    struct job job = {
        .arguments = arguments, .source = source, .is_for_library = model && text_is_among(model, "-fPIC -fpic")};
    start_original(&job);
    const char *refusal = try_rewriting(&job);
    if (!original_succeeds(&job))
        return job.status;
    if (!refusal)
        object_mark(source->object, job.is_for_library ? MARK_FOR_LIBRARY : MARK_FOR_EXECUTABLE);
    if (arguments->explain)
        report("%s: %s%s", source->text, refusal ? "not rewritten: " : "rewritten", refusal ? refusal : "");
    return 0;
}

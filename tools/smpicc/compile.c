/*
 * Compiles a source by the best route that takes it: the libclang rewrite, the assembly filter, or none, which leaves
 * an object that is right when swapped. Diagnostics always come from the original text. With --smpi-count each route
 * goes by way of assembly, which is counted.
 */
#include "base/report.h"
#include "base/text.h"
#include "smpicc/count.h"
#include "smpicc/filter.h"
#include "smpicc/language.h"
#include "smpicc/object.h"
#include "smpicc/rewrite/status.h"
#include "smpicc/steps.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* These name other files after the object, so a compilation must write it in its true place. */
static const char options_naming_files[] =
    "-fprofile- -ftest-coverage -gsplit-dwarf -fstack-usage -fcallgraph-info -ftime-trace";
static const char options_describing_original[] =
    "-H -aux-info --serialize-diagnostics -MJ -save-temps -fopt-info -fdump- -R";

struct job {
    const struct arguments *arguments;
    const struct argument *source;
    bool is_for_library, has_pragma;
    bool has_spoken; /* the original text is being compiled, or was, with its diagnostics shown */
    bool has_object;
    bool needs_counting; /* and has no counted object yet */
    pid_t original;      /* 0 unless it is running */
    int status;
};

/*
 * Position-independent code reaches other modules' variables through the GOT, which keeps the linker from copying
 * them into ours. The probes stop a large frame from stepping over a stack's guard. Reports need line tables.
 */
static struct command compiler_with(const struct job *job, int roles)
{
    struct command command = language_compiler();
    COMMAND_ADD(&command, "-fstack-clash-protection");
    if (!arguments_find(job->arguments, "-g") && !source_is_assembly(job->source))
        COMMAND_ADD(&command, "-g1");
    arguments_pass(job->arguments, roles, &command);
    if (!job->is_for_library)
        COMMAND_ADD(&command, "-fPIC", "-fno-semantic-interposition");
    if (job->arguments->count) /* code that the linker generates would not be counted */
        COMMAND_ADD(&command, "-fno-lto");
    /* Else the test of whether arrays overlap becomes two jumps, and its count follows the order of their addresses. */
    if (job->arguments->count && language_compiler_is_gcc())
        COMMAND_ADD(&command, "-mbranch-cost=4");
    if (job->has_pragma)
        COMMAND_ADD(&command, "-Wno-unknown-pragmas");
    if (roles & ROLE_PREPROCESSOR)
        add_compile_options(&command);
    return command;
}

static char *with_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(text_base_name(path), '.');
    return text_format("%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, suffix);
}

/* A step that reads the original text. Its output may be a temporary, after which no dependency file is named. */
static struct command step_on_source(const struct job *job, const char *step, const char *output)
{
    const struct arguments *arguments = job->arguments;
    const struct argument *source = job->source;
    int side_outputs = job->has_spoken ? 0 : ROLE_SIDE_OUTPUT;
    struct command command = compiler_with(job, ROLE_COMMON | ROLE_PREPROCESSOR | side_outputs);
    if (side_outputs && arguments_find(arguments, "-MD -MMD")) {
        const char *target = arguments->output ? arguments->output : with_suffix(text_base_name(source->text), ".o");
        if (!arguments_find(arguments, "-MF"))
            COMMAND_ADD(&command, "-MF", with_suffix(target, ".d"));
        if (!arguments_find(arguments, "-MT -MQ"))
            COMMAND_ADD(&command, "-MQ", target);
    }
    COMMAND_ADD(&command, step, "-o", output);
    if (source->language)
        COMMAND_ADD(&command, "-x", source->language);
    COMMAND_ADD(&command, source->text);
    command.errors = job->has_spoken ? "/dev/null" : nullptr;
    return command;
}

static void start_original(struct job *job)
{
    struct command command = step_on_source(job, "-c", job->source->object);
    job->original = command_start(&command);
    job->has_spoken = job->has_object = true;
}

static bool all_is_well(struct job *job)
{
    if (job->original)
        job->status = command_wait(job->original);
    job->original = 0;
    return job->status == 0;
}

/* For a step whose messages would mislead. If it has any, the original is compiled for the true ones. */
static bool run_unheard(struct job *job, struct command *command)
{
    struct stat status;
    command->errors = temporary_path("errors");
    if (command_run(command) != 0)
        return false;
    if (!job->has_spoken && stat(command->errors, &status) == 0 && status.st_size > 0)
        start_original(job);
    return true;
}

/* Returns the counted copy. */
static const char *counted(const struct job *job, const char *assembly)
{
    const char *copy = temporary_path("counted.s"), *refusal = count_assembly(assembly, copy);
    if (!refusal)
        return copy;
    if (job->original)
        command_wait(job->original);
    object_remove(job->source->object);
    fatal(STATUS_FAILURE, "%s: --smpi-count cannot count it: %s", job->source->text, refusal);
}

/* Where a step should write assembly that is to be counted. */
static const char *assembly_path(const struct job *job)
{
    bool names_files =
        arguments_find(job->arguments, options_naming_files) || arguments_find(job->arguments, "--coverage -coverage");
    return names_files ? job->source->object : temporary_path("uncounted.s");
}

static void assemble(struct job *job, const char *assembly)
{
    struct command command = compiler_with(job, ROLE_COMMON);
    COMMAND_ADD(&command, "-w", "-c", "-o", job->source->object, assembly);
    job->status = command_run(&command);
    job->has_object = true;
    job->needs_counting = false;
    if (job->status != 0)
        object_remove(job->source->object);
}

static void count_original(struct job *job)
{
    const char *assembly = assembly_path(job);
    struct command command = step_on_source(job, "-S", assembly);
    job->status = command_run(&command);
    if (job->status == 0)
        assemble(job, counted(job, assembly));
}

/* Makes the object from preprocessed C, or from assembly that needs no more counting. */
static bool compile_derived(struct job *job, const char *kind, const char *path)
{
    bool in_place = arguments_find(job->arguments, options_naming_files);
    if (in_place && !all_is_well(job))
        return false;
    bool counts = job->needs_counting && !text_equal(kind, "assembler");
    const char *output = in_place ? job->source->object : temporary_path(counts ? "derived.s" : "derived.o");
    struct command command = compiler_with(job, ROLE_COMMON);
    COMMAND_ADD(&command, counts ? "-S" : "-c", "-o", output, "-x", kind, path, job->has_spoken ? "-w" : nullptr);
    bool is_made = run_unheard(job, &command) && all_is_well(job);
    if (is_made && counts)
        assemble(job, counted(job, output));
    else if (is_made && !in_place)
        object_replace(job->source->object, output);
    job->needs_counting &= !is_made;
    job->has_object = is_made || (job->has_object && !in_place);
    return is_made;
}

static const char *preprocess(struct job *job)
{
    const struct argument *source = job->source;
    if (source->language ? text_equal(source->language, "cpp-output") : text_ends_with(source->text, ".i"))
        return source->text;
    const char *path = temporary_path("original.i");
    struct command command = step_on_source(job, "-E", path);
    COMMAND_ADD(&command, "-g0", job->has_spoken ? "-w" : nullptr);
    return run_unheard(job, &command) ? path : nullptr;
}

static int run_rewriter(const struct job *job, const char *input, const char *output, const char *reason)
{
    struct command command = {.output = reason, .errors = "/dev/null"};
    COMMAND_ADD(&command, installed_path("libexec/rankfold/rewrite"), input, output);
    if (job->is_for_library)
        COMMAND_ADD(&command, "-fPIC");
    static const char *const language_options[] = {"-std= -ansi",     "-fcommon -fno-common", "-fopenmp -fopenacc",
                                                   "-fms-extensions", "-funsigned-char",      "-fshort-enums",
                                                   "-fshort-wchar",   "-fpack-struct",        "-mlong-double-"};
    for (size_t i = 0; i < COUNT_OF(language_options); i++)
        COMMAND_ADD(&command, arguments_find(job->arguments, language_options[i]));
    return command_run(&command);
}

/* The rewrite hides some faults from the optimiser, so whoever asks for warnings gets a compilation of the original. */
static bool asks_about_original(const struct arguments *arguments)
{
    VECTOR_EACH (argument, &arguments->all)
        if (text_starts_with_any(argument->text, "-W -pedantic -fanalyzer") &&
            !text_starts_with_any(argument->text, "-Wl, -Wa, -Wp, -Wno-"))
            return true;
    return arguments_find(arguments, options_describing_original) || arguments_find(arguments, options_naming_files);
}

static void show_warnings(const struct job *job, const char *path)
{
    size_t length;
    char *text = text_read_file(path, PTRDIFF_MAX, &length);
    VECTOR_EACH (argument, &job->arguments->all)
        length = text_equal(argument->text, "-w") ? 0 : length;
    if (text)
        fwrite(text, 1, length, stderr);
    free(text);
}

/* The two routes return null if they took the file, or else why not. */
static const char *try_rewriting(struct job *job)
{
    if (!source_is_c(job->source) || text_equal(report_program, "smpicxx"))
        return "it is not C";
    if (!is_regular_file(job->source->text))
        return "it cannot be read twice";
    if (asks_about_original(job->arguments))
        start_original(job);
    const char *input = preprocess(job), *rewritten = temporary_path("rewritten.i"), *reason = temporary_path("reason");
    if (!input)
        return "it could not be preprocessed";
    size_t length;
    switch (run_rewriter(job, input, rewritten, reason)) {
    case REWRITE_DONE:
        show_warnings(job, reason);
        return compile_derived(job, "cpp-output", rewritten) ? nullptr : "the compiler refused the rewritten text";
    case REWRITE_NOT_NEEDED:
        return nullptr;
    case REWRITE_REJECTED:
        fprintf(stderr, "%s\n", text_read_file(reason, BUFSIZ, &length));
        all_is_well(job);
        object_remove(job->source->object);
        job->status = STATUS_FAILURE;
        return "it has errors";
    case REWRITE_REFUSED:
        reason = text_read_file(reason, BUFSIZ, &length);
        return reason ? reason : "the rewriter refused it";
    default:
        return "the rewriter failed";
    }
}

static const char *try_filtering(struct job *job)
{
    const char *naming = arguments_find(job->arguments, options_naming_files);
    if (!naming && !job->has_spoken)
        naming = arguments_find(job->arguments, options_describing_original);
    if (naming)
        return text_format("%s needs the object to be made in one step", naming);
    if (!all_is_well(job))
        return "it has errors";
    const char *assembly = temporary_path("original.s"), *filtered = temporary_path("filtered.s");
    struct command command = step_on_source(job, "-S", assembly);
    job->status = command_run(&command);
    job->has_spoken = true;
    if (job->status == 0 && job->needs_counting)
        assembly = counted(job, assembly);
    const char *refusal = job->status == 0 ? filter_assembly(assembly, filtered) : "it has errors";
    if (!refusal && compile_derived(job, "assembler", filtered))
        return nullptr;
    if (job->status == 0 && (!job->has_object || job->needs_counting))
        assemble(job, assembly);
    return refusal ? refusal : "the assembler refused the filtered text";
}

static const char *instrumenting_option(const struct arguments *arguments)
{
    VECTOR_EACH (argument, &arguments->all)
        if (text_starts_with(argument->text, "-fsanitize=") && strstr(argument->text, "address"))
            return argument->text;
    return arguments_find(arguments, "--coverage -coverage -fprofile-arcs -fprofile-generate -fprofile-instr-generate");
}

/* Says in `route` what was done, and why nothing better. */
static enum mark take_best_route(struct job *job, const char **route)
{
    const char *link_time = arguments_find(job->arguments, "-flto -fno-lto");
    if (link_time && text_starts_with(link_time, "-flto") && !job->arguments->count)
        *route = "left as it is: -flto hides its code from the link audit";
    else if (instrumenting_option(job->arguments))
        *route = text_format("left as it is: %s works on variables at their own addresses",
                             instrumenting_option(job->arguments));
    else if (source_is_assembly(job->source))
        *route = "left as it is: it is assembly";
    if (*route)
        return MARK_NONE;
    const char *not_rewritten = try_rewriting(job), *not_filtered = not_rewritten ? try_filtering(job) : nullptr;
    *route = !not_rewritten  ? "rewritten"
             : !not_filtered ? text_format("filtered: %s", not_rewritten)
                             : text_format("left as it is: %s, and %s", not_rewritten, not_filtered);
    if (not_rewritten)
        return not_filtered ? MARK_NONE : MARK_FILTERED;
    return job->is_for_library ? MARK_FOR_LIBRARY : MARK_FOR_EXECUTABLE;
}

static bool mentions(const struct argument *source, const char *words)
{
    size_t length;
    char *text = is_regular_file(source->text) ? text_read_file(source->text, PTRDIFF_MAX, &length) : nullptr;
    bool is_found = text && strcasestr(text, words);
    free(text);
    return is_found;
}

int compile_source(const struct arguments *arguments, struct argument *source)
{
    const char *name = with_suffix(text_base_name(source->text), ".o"), *route = nullptr;
    source->object = arguments->goal == GOAL_LINK ? temporary_path(name) : arguments->output ? arguments->output : name;
    const char *model = arguments_find(arguments, "-fPIC -fpic -fPIE -fpie -fno-PIC -fno-pic -fno-PIE -fno-pie");
    struct job job = {
        .arguments = arguments, .source = source, .is_for_library = model && text_is_among(model, "-fPIC -fpic")};
    job.has_pragma = mentions(source, "pragma smpi");
    job.needs_counting = arguments->count && !source_is_assembly(source);
    enum mark mark = take_best_route(&job, &route);
    if (all_is_well(&job) && job.needs_counting)
        count_original(&job);
    if (all_is_well(&job) && !job.has_object)
        start_original(&job);
    if (!all_is_well(&job)) {
        if (language->is_fortran && mentions(source, "mpi_f08")) /* gfortran says only that a file is missing */
            report("note: %s: Rankfold has no module mpi_f08; write 'use mpi' or include 'mpif.h'", source->text);
        return job.status;
    }
    if (mark)
        object_mark(source->object, mark);
    if (job.has_pragma && mark != MARK_FOR_EXECUTABLE && mark != MARK_FOR_LIBRARY)
        report("warning: %s: '#pragma smpi shared' folds nothing in a file that is %s", source->text, route);
    if (arguments->explain)
        report("%s: %s", source->text, route);
    return 0;
}

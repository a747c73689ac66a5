/* Links as the user asked, with the runtime, then records in the module's note whether it must be swapped. */
#include "base/report.h"
#include "base/text.h"
#include "smpicc/audit.h"
#include "smpicc/language.h"
#include "smpicc/steps.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* clang would link a sanitizer's runtime into the executable, where the ranks cannot share it. */
static void share_sanitizer(struct command *command)
{
    struct command query = language_compiler();
    COMMAND_ADD(&query, "-print-file-name=libclang_rt.asan-x86_64.so");
    query.output = temporary_path("runtime");
    query.errors = "/dev/null";
    size_t length;
    const char *path = command_run(&query) == 0 ? text_read_file(query.output, BUFSIZ, &length) : nullptr;
    if (path && *path == '/')
        COMMAND_ADD(command, "-shared-libsan",
                    text_format("-Wl,-rpath,%.*s", (int)(text_base_name(path) - path), path));
}

static struct command linker_command(const struct arguments *arguments)
{
    struct command command = language_compiler();
#ifdef RANKFOLD_SANITIZERS
    COMMAND_ADD(&command, RANKFOLD_SANITIZERS);
#endif
    VECTOR_EACH (argument, &arguments->all) {
        if (argument->role == ROLE_SOURCE)
            COMMAND_ADD(&command, argument->object);
        else if (argument->role & (ROLE_COMMON | ROLE_LINKER) &&
                 !text_equal(argument->text, "-lc")) /* ours goes first */
            COMMAND_ADD(&command, argument->text, argument->value);
    }
    if (arguments_find(arguments, "-fsanitize="))
        share_sanitizer(&command);
    COMMAND_ADD(&command, "-o", arguments->output ? arguments->output : "a.out");
    return command;
}

/* The linker lists each input as "FILE", "(ARCHIVE)MEMBER" or "ARCHIVE(MEMBER)". */
static bool parse_input(const char *line, struct link_input *input)
{
    char *text = text_copy(line), *open = strrchr(text, '('), *close = strrchr(text, ')');
    *input = (struct link_input){text, nullptr};
    if (access(text, F_OK) == 0)
        return true;
    if (*text == '(' && close) {
        *close = '\0';
        *input = (struct link_input){text + 1, close + 1};
    } else if (open && close && !close[1]) {
        *open = *close = '\0';
        *input = (struct link_input){text, open + 1};
    }
    return input->member ? access(input->path, F_OK) == 0 : text_ends_with(text, ".o") && !strchr(text, ' ');
}

/* Passes on whatever else the linker printed. */
static void read_inputs(const char *trace, struct link_inputs *inputs)
{
    size_t length;
    char *rest = text_read_file(trace, PTRDIFF_MAX, &length);
    for (char *line; rest && *rest && (line = strsep(&rest, "\n"));) {
        struct link_input input;
        if (parse_input(line, &input))
            VECTOR_PUSH(&inputs->all, input);
        else
            puts(line);
    }
}

int link_objects(const struct arguments *arguments)
{
    struct command command = linker_command(arguments);
    bool is_partial = false;
    VECTOR_EACH (argument, &arguments->all) {
        is_partial |= text_equal(argument->text, "-r");
        if (text_is_among(argument->text, "-static -static-pie"))
            fatal(STATUS_FAILURE,
                  "%s is not possible: the runtime replaces functions of the C library, which needs dynamic linking",
                  argument->text);
    }
    if (is_partial)
        return command_run(&command);

    const char *glue = installed_path("libexec/rankfold/module_glue.o");
    COMMAND_ADD(&command, glue, "-Wl,--wrap=dlsym,-t,-t,-Bdynamic");
    add_link_options(&command);
    command.output = temporary_path("trace");
    int status = command_run(&command);
    struct link_inputs inputs = {.glue = glue, .is_library = arguments_find(arguments, "-shared") != nullptr};
    read_inputs(command.output, &inputs);
    if (status != 0)
        return status;

    const char *output = arguments->output ? arguments->output : "a.out";
    const char *reason = audit_module(output, &inputs);
    if (arguments->explain)
        report("%s: %s%s", output, reason ? "swapped: " : "each rank has its own copy", reason ? reason : "");
    return 0;
}

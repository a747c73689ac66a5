/* smpicc, smpicxx and smpif90: compiler wrappers whose programs have one set of globals for each rank. */
#include "smpicc/language.h"
#include "smpicc/steps.h"

static struct command plain_command(const struct arguments *arguments)
{
    struct command command = {};
    if (arguments->show <= SHOW_COMMAND) {
        command = language_compiler();
        arguments_pass(arguments, ROLE_ANY, &command);
    }
    if (arguments->show != SHOW_LINK_OPTIONS)
        add_compile_options(&command);
    if (arguments->goal == GOAL_LINK && arguments->show != SHOW_COMPILE_OPTIONS)
        add_link_options(&command);
    return command;
}

int main(int argc, char **argv)
{
    language_choose(argv[0]);
    struct arguments arguments = {};
    arguments_parse(&arguments, argc - 1, argv + 1);
    int source_count = 0;
    VECTOR_EACH (argument, &arguments.all)
        source_count += argument->role == ROLE_SOURCE;

    struct command plain = plain_command(&arguments);
    if (arguments.show) {
        command_print(&plain);
        return 0;
    }
    /* The compiler has its own words for -c with no source, or with several and one output. */
    if (arguments.goal == GOAL_OTHER ||
        (arguments.goal == GOAL_COMPILE && (!source_count || (source_count > 1 && arguments.output))))
        return command_run(&plain);

    int status = 0;
    VECTOR_EACH (argument, &arguments.all) {
        int result = argument->role == ROLE_SOURCE ? compile_source(&arguments, argument) : 0;
        status = GREATER(status, result);
    }
    return status == 0 && arguments.goal == GOAL_LINK ? link_objects(&arguments) : status;
}

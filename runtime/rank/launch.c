#include "rank/launch.h"

#include "base/text.h"
#include "platform/placement.h"
#include "rank/program.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct part {
    int64_t ranks;
    const char *hosts, *directory, *path;
    VECTOR(char *) environment, arguments;
};

static void launch_part(struct part *part, struct command *command)
{
    const char *problem;
    command->directory = part->directory;
    VECTOR_PUSH(&part->environment, NULL);
    command->environment = part->environment.items;
    if (part->path) {
        command->argument_count = (int)part->arguments.count;
        VECTOR_PUSH(&part->arguments, NULL);
        command->arguments = part->arguments.items;
        if (!program_load(command, part->path, NULL, &problem))
            fatal(STATUS_BAD_INPUT, "cannot run '%s' beside the first program: %s", command->arguments[0], problem);
    }
    placement_choose(part->hosts);
    ranks_create((int)part->ranks, command);
    placement_choose(NULL);
}

void launch_ranks(int count, const struct command *first)
{
    if (options.directory && chdir(options.directory) != 0)
        fatal(STATUS_BAD_INPUT, "cannot enter the directory '%s': %s", options.directory, strerror(errno));
    if (!options.launch.count)
        ranks_create(count, first);
    struct part part = {0};
    int application = 0;
    VECTOR_EACH (word, &options.launch) {
        char *value = *word + 1;
        switch ((enum launch_word)(*word)[0]) {
        case LAUNCH_HOSTS:
            part.hosts = value;
            break;
        case LAUNCH_DIRECTORY:
            part.directory = value;
            break;
        case LAUNCH_VARIABLE:
            VECTOR_PUSH(&part.environment, value);
            break;
        case LAUNCH_PATH:
            part.path = value;
            break;
        case LAUNCH_ARGUMENT:
            VECTOR_PUSH(&part.arguments, value);
            break;
        case LAUNCH_RANKS:
            text_to_integer(value, &part.ranks);
            struct command *command = memory_duplicate(first, sizeof *first);
            command->application = application++;
            launch_part(&part, command);
            part = (struct part){0};
            break;
        }
    }
}

bool launch_take_over(bool is_under_smpirun)
{
    static const char *const variables[][2] = {{"PMI_SIZE", "PMI_RANK"},
                                               {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"}};
    bool is_launched = is_under_smpirun;
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *size = getenv(variables[i][0]), *rank = getenv(variables[i][1]);
        if (size && rank && !is_launched) {
            if (!text_equal(rank, "0"))
                process_stop(0);
            option_set("smpi/np", size, ORIGIN_COMMAND_LINE, (struct place){0});
            is_launched = true;
        }
        unsetenv(variables[i][0]); /* the programs that ranks start are not among the N */
    }
    return is_launched;
}

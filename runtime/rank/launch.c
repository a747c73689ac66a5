#include "rank/launch.h"

#include "base/text.h"
#include "platform/placement.h"
#include "rank/program.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static void start_part(struct launch_part *part, struct command *command)
{
    const char *problem;
    command->directory = part->directory;
    VECTOR_PUSH(&part->environment, nullptr);
    command->environment = part->environment.items;
    if (part->path) {
        command->argument_count = (int)part->arguments.count;
        VECTOR_PUSH(&part->arguments, nullptr);
        command->arguments = part->arguments.items;
        if (!program_load(command, part->path, nullptr, &problem))
            fatal(STATUS_BAD_INPUT, "cannot run '%s' beside the first program: %s", command->arguments[0], problem);
    }
    placement_choose(part->hosts);
    ranks_create((int)part->ranks, command);
    placement_choose(nullptr);
}

launch_parts *launch_read(void)
{
    static launch_parts parts;
    struct launch_part part = {};
    for (size_t i = parts.count ? options.launch.count : 0; i < options.launch.count; i++) {
        char *value = options.launch.items[i] + 1;
        switch ((enum launch_word)value[-1]) {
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
        case LAUNCH_TRACE:
            part.trace = value;
            break;
        case LAUNCH_START:
            if (!quantity_parse(value, UNIT_SECONDS, &part.start_date))
                fatal(STATUS_BAD_INPUT, "bad value '%s' for -start: expected %s", value, quantity_hint(UNIT_SECONDS));
            break;
        case LAUNCH_RANKS:
            text_to_integer(value, &part.ranks);
            VECTOR_PUSH(&parts, part);
            part = (struct launch_part){};
            break;
        }
    }
    return &parts;
}

void launch_ranks(int count, const struct command *first)
{
    if (options.directory && chdir(options.directory) != 0)
        fatal(STATUS_BAD_INPUT, "cannot enter the directory '%s': %s", options.directory, strerror(errno));
    launch_parts *parts = launch_read();
    if (!parts->count)
        ranks_create(count, first);
    VECTOR_EACH (part, parts) {
        struct command *command = memory_duplicate(first, sizeof *first);
        command->application = (int)(part - parts->items);
        command->is_replay = part->trace;
        start_part(part, command);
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
            option_set("smpi/np", size, ORIGIN_COMMAND_LINE, (struct place){});
            is_launched = true;
        }
        unsetenv(variables[i][0]); /* the programs that ranks start are not among the N */
    }
    return is_launched;
}

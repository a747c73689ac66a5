#include "smpicc/command.h"

#include "base/report.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void command_add_all(struct command *command, const char *const *words)
{
    for (; *words; words++)
        VECTOR_PUSH(&command->words, *words);
}

static void print_words(const struct command *command, FILE *stream)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_+=/.,:@%";
    for (size_t i = 0; i < command->words.count; i++) {
        const char *word = command->words.items[i];
        bool quoted = !*word || word[strspn(word, plain)];
        fputs(i ? " " : "", stream);
        fputs(quoted ? "\"" : "", stream);
        for (; *word; word++)
            fprintf(stream, "%s%c", strchr("\"\\$`", *word) ? "\\" : "", *word);
        fputs(quoted ? "\"" : "", stream);
    }
    fputc('\n', stream);
}

void command_print(const struct command *command)
{
    print_words(command, stdout);
}

pid_t command_start(struct command *command)
{
    if (getenv("SMPI_VERBOSE"))
        print_words(command, stderr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (command->output)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, command->output, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (command->errors)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, command->errors, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    VECTOR_PUSH(&command->words, nullptr);
    command->words.count--;
    pid_t process;
    int error = posix_spawnp(&process, command->words.items[0], &actions, nullptr, (char *const *)command->words.items,
                             environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        fatal(STATUS_FAILURE, "cannot run '%s': %s", command->words.items[0], strerror(error));
    return process;
}

int command_wait(pid_t process)
{
    int status = 0;
    while (waitpid(process, &status, 0) < 0)
        if (errno != EINTR)
            return STATUS_FAILURE;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int command_run(struct command *command)
{
    return command_wait(command_start(command));
}

static char *temporary_folder;

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED, struct FTW *walk UNUSED)
{
    remove(path);
    return 0;
}

static void remove_temporaries(void)
{
    // NOLINTNEXTLINE(bugprone-signal-handler): smpicc spends its time waiting for a child, outside the heap
    nftw(temporary_folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void before_report(bool is_fatal)
{
    if (is_fatal)
        remove_temporaries();
}

static void on_interrupt(int number)
{
    remove_temporaries();
    signal(number, SIG_DFL);
    raise(number);
}

const char *temporary_path(const char *name)
{
    static int count;
    if (!temporary_folder) {
        const char *parent = getenv("TMPDIR");
        parent = parent && access(parent, W_OK) == 0 ? parent : "/tmp";
        temporary_folder = text_format("%s/smpicc-XXXXXX", parent);
        if (!mkdtemp(temporary_folder))
            fatal(STATUS_FAILURE, "cannot make a temporary folder in %s: %s", parent, strerror(errno));
        atexit(remove_temporaries);
        report_prepare = before_report;
        static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP};
        for (size_t i = 0; i < COUNT_OF(interruptions); i++)
            if (signal(interruptions[i], on_interrupt) == SIG_IGN)
                signal(interruptions[i], SIG_IGN);
    }
    return text_format("%s/%d-%s", temporary_folder, count++, name);
}

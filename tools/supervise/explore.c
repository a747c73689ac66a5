#include "supervise/explore.h"

#include "base/options.h"
#include "base/text.h"
#include "common/supervision.h"
#include "supervise/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 16 };

/* What each run reads as its standard input. */
struct input {
    off_t start; /* in a file; negative for anything else */
    int saved;   /* what has come out of a pipe so far; negative for anything else */
    pid_t feeder;
};

static int open_scratch(void)
{
    g_autoptr(GError) error = nullptr;
    g_autofree char *path = nullptr;
    int descriptor = g_file_open_tmp("rankfold-XXXXXX", &path, &error);
    if (descriptor < 0)
        fatal(STATUS_FAILURE, "--explore needs a temporary file: %s", error->message);
    unlink(path);
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return descriptor;
}

static struct input input_open(void)
{
    struct stat status;
    bool is_pipe = fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
    return (struct input){.start = lseek(STDIN_FILENO, 0, SEEK_CUR), .saved = is_pipe ? open_scratch() : -1};
}

/* Shows the run more of standard input, and takes that out only once the run has read it. Returns the bytes. */
static ssize_t feed_fresh(int saved, off_t end, int destination)
{
    ssize_t count = tee(STDIN_FILENO, destination, CHUNK_BYTES, 0);
    if (count <= 0 || poll(&(struct pollfd){.fd = destination, .events = POLLOUT}, 1, -1) < 0)
        return 0;
    return splice(STDIN_FILENO, nullptr, saved, &end, count, 0);
}

/* A pipe may never end, or may hold the rest of the caller's script, so it is read only as far as a run reads. */
[[noreturn]] static void feed(int saved, int destination)
{
    fcntl(destination, F_SETPIPE_SZ, 1); /* with one buffer, it has room only when it is empty */
    for (off_t sent = 0;;) {
        ssize_t count = sendfile(destination, saved, &sent, CHUNK_BYTES);
        if (count == 0)
            sent += count = feed_fresh(saved, sent, destination);
        if (count <= 0)
            _exit(0);
    }
}

/* Returns the descriptor for the next run. */
static int input_rewind(struct input *input)
{
    if (input->start >= 0)
        lseek(STDIN_FILENO, input->start, SEEK_SET);
    if (input->saved < 0)
        return STDIN_FILENO;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        fatal(STATUS_FAILURE, "cannot make a pipe: %s", strerror(errno));
    input->feeder = child_fork();
    if (input->feeder == 0)
        feed(input->saved, ends[1]);
    close(ends[1]);
    return ends[0];
}

static void input_finish(const struct input *input, int descriptor)
{
    if (input->saved < 0)
        return;
    kill(input->feeder, SIGKILL);
    waitpid(input->feeder, nullptr, 0);
    close(descriptor);
}

static void show(int captured, int stream)
{
    static char chunk[CHUNK_BYTES];
    lseek(captured, 0, SEEK_SET);
    for (ssize_t count; (count = read(captured, chunk, sizeof chunk)) > 0 && write_all(stream, chunk, count);)
        continue;
}

static bool is_flag(const char *word, const char *name)
{
    word += strspn(word, "-");
    return text_starts_with(word, name) && strcspn(word, "=") == strlen(name);
}

/* The command without --explore. The seed follows the last flag, so that it wins over one from --cfg. */
static char **command_with_seed(char **words, const char *roles, int64_t seed)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_autofree char *number = text_format("%" PRId64, seed);
    const char *last_flag = strrchr(roles, ROLE_FLAG);
    size_t flags_end = last_flag - roles + 1;
    while (roles[flags_end] == ROLE_VALUE)
        flags_end++;
    bool is_dropped = false, is_from_flag = false;
    for (size_t i = 0; words[i]; i++) {
        bool is_explore = roles[i] == ROLE_FLAG && is_flag(words[i], "explore");
        is_from_flag |= is_explore;
        if (roles[i] != ROLE_VALUE)
            is_dropped = is_explore || (roles[i] == ROLE_FLAG && is_flag(words[i], "seed"));
        if (!is_dropped)
            g_strv_builder_add(command, words[i]);
        if (i + 1 == flags_end)
            g_strv_builder_add_many(command, "--seed", number, is_from_flag ? nullptr : "--explore=0", nullptr);
    }
    return g_strv_builder_end(command);
}

static char *shell_line(char **words)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
    GString *line = g_string_new(nullptr);
    for (char **word = words; *word; word++) {
        g_autofree char *quoted = **word && !(*word)[strspn(*word, plain)] ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(line, word == words ? "%s" : " %s", quoted);
    }
    return g_string_free(line, false);
}

static void report_failure(const struct run *run, const struct child *child, int64_t seed)
{
    show(child->streams[STDOUT_FILENO], STDOUT_FILENO);
    show(child->streams[STDERR_FILENO], STDERR_FILENO);
    run_explain(run);
    g_autofree char *line = shell_line(child->words);
    json_object_set_new(run->facts, "repeat", summary_string(line));
    report_note((struct place){}, "the run with seed %" PRId64 " %s; to repeat it: %s", seed,
                run->ending.interruption ? "was interrupted" : "failed", line);
}

static struct run try_seed(struct child child, const char *roles, int64_t seed, struct input *input)
{
    g_auto(GStrv) words = command_with_seed(child.words, roles, seed);
    child.words = words;
    child.streams[STDIN_FILENO] = input_rewind(input);
    child.streams[STDOUT_FILENO] = open_scratch();
    child.streams[STDERR_FILENO] = open_scratch();
    struct run run = run_perform(child);
    input_finish(input, child.streams[STDIN_FILENO]);
    json_object_set_new(run.facts, "seed", json_integer(seed));
    if (run.status)
        report_failure(&run, &child, seed);
    close(child.streams[STDOUT_FILENO]);
    close(child.streams[STDERR_FILENO]);
    return run;
}

struct run explore(struct child child, const char *roles)
{
    struct input input = input_open();
    struct run run = {};
    int64_t first = GREATER(options.seed, 1), done = 0;
    do {
        json_decref(run.facts);
        run = try_seed(child, roles, first + done++, &input);
    } while (!run.status && done < options.explored_runs);
    json_object_set_new(run.facts, "explored_runs", json_integer(done));
    if (!run.status && done == 1)
        report("1 run passed, with seed %" PRId64, first);
    else if (!run.status)
        report("%" PRId64 " runs passed, with seeds %" PRId64 " to %" PRId64, done, first, first + done - 1);
    return run;
}

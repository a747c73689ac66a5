#include "rank/symbols.h"

#include "base/text.h"
#include "rank/loader.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ANSWERS_BYTES = 256 << 20, LONGEST_ANSWER = 1 << 20, SPAWN_STACK_BYTES = 16 << 10 };

static int channel[2] = {-1, -1};
static char *answers, *answers_end; /* each is kept, cut into its texts */
static char first_directory[PATH_MAX], executable[PATH_MAX];

void symbols_init(void)
{
    if (!getcwd(first_directory, sizeof first_directory))
        *first_directory = '\0';
}

/* With no environment, it neither loads the program's preloads nor asks a debuginfod server. */
static int become_symbolizer(void *argument UNUSED)
{
    syscall(SYS_dup2, channel[1], STDIN_FILENO);
    syscall(SYS_dup2, channel[1], STDOUT_FILENO);
    syscall(SYS_dup2, syscall(SYS_open, "/dev/null", O_WRONLY), STDERR_FILENO);
    syscall(SYS_execve, RANKFOLD_SYMBOLIZER, (const char *[]){"llvm-symbolizer", nullptr}, (const char *[]){nullptr});
    return STATUS_FAILURE;
}

/* The same as clone(), which ThreadSanitizer would take for a fork. */
typeof(clone) __clone;

/* The child shares our memory until it has become the symbolizer, so it starts as fast beside a million ranks. */
void symbols_prepare(void)
{
    alignas(16) static char stack[SPAWN_STACK_BYTES];
    if (answers)
        return;
    answers = memory_try_reserve(ANSWERS_BYTES);
    answers_end = answers ? answers + ANSWERS_BYTES : nullptr;
    if (readlink("/proc/self/exe", executable, sizeof executable - 1) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
        return;
    __clone(become_symbolizer, stack + sizeof stack, CLONE_VM | CLONE_VFORK, nullptr);
    close(channel[1]);
}

/* Pairs of lines, FUNCTION and FILE:LINE:COLUMN. Empty if it has no answer. */
static char *ask(const char *path, uintptr_t offset)
{
    char *answer = answers;
    char quote = strchr(path, '"') ? '\'' : '"';
    long length = snprintf(answer, LONGEST_ANSWER, "%c%s%c 0x%zx\n", quote, path, quote, (size_t)offset);
    bool is_open = !strchr(path, '\n') && send(channel[0], answer, length, MSG_NOSIGNAL) == length;
    for (length = 0; is_open && (length < 2 || memcmp(answer + length - 2, "\n\n", 2) != 0);) {
        long more = recv(channel[0], answer + length, LONGEST_ANSWER / 2 - length, 0);
        is_open = more > 0;
        length += more;
    }
    length = is_open ? length - 1 : 0;
    answer[length] = '\0';
    answers += length + 1;
    return answer;
}

static struct place parse_place(char *text)
{
    char *column = strrchr(text, ':'), *line = column ? memrchr(text, ':', column - text) : nullptr;
    if (!line)
        return (struct place){};
    *line = '\0';
    size_t length = strlen(first_directory);
    if (text_starts_with(text, first_directory) && length && text[length] == '/')
        text += length + 1;
    while (text_starts_with(text, "./"))
        text += 2;
    return (struct place){text, strtol(line + 1, nullptr, 10)};
}

int symbols_expand(const void *return_address, struct frame *frames, int most)
{
    const struct module *module = loader_module_at(return_address);
    symbols_prepare();
    *frames = (struct frame){};
    if (!module || answers_end - answers < LONGEST_ANSWER)
        return 1;
    const char *path = *module->path ? module->path : executable;
    uintptr_t offset = (uintptr_t)return_address - 1 - module->base;
    int count = 0;
    for (char *rest = ask(path, offset); rest && *rest && count < most; count++) {
        const char *function = strsep(&rest, "\n");
        frames[count] = (struct frame){.function = text_equal(function, "??") ? nullptr : function};
        if (rest)
            frames[count].place = parse_place(strsep(&rest, "\n"));
    }
    if (!frames->place.line) {
        frames->place.file = answers;
        answers += snprintf(answers, PATH_MAX, "%.255s+0x%zx", text_base_name(path), (size_t)offset) + 1;
    }
    return GREATER(count, 1);
}

struct frame symbols_find(const void *return_address)
{
    struct frame frame = {};
    if (return_address)
        symbols_expand(return_address, &frame, 1);
    return frame;
}

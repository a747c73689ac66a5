#include "base/results.h"

#include "base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int descriptor = -1;
static char pending[1 << 16];
static size_t pending_bytes;

void results_send_to(int number)
{
    descriptor = number;
}

void results_borrow(void)
{
    const char *text = getenv(RESULTS_VARIABLE);
    int64_t number;
    if (text && text_to_integer(text, &number) && fcntl((int)number, F_GETFD) >= 0)
        descriptor = (int)number;
}

void results_open(void)
{
    results_borrow();
    if (descriptor >= 0)
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    unsetenv(RESULTS_VARIABLE);
}

bool results_are_wanted(void)
{
    return descriptor >= 0;
}

void results_close(void)
{
    descriptor = -1;
}

void results_flush(void)
{
    for (size_t done = 0; descriptor >= 0 && done < pending_bytes;) {
        long written = syscall(SYS_write, descriptor, pending + done, pending_bytes - done);
        if (written <= 0)
            results_close();
        done += written;
    }
    pending_bytes = 0;
}

static void add(const char *bytes, size_t count)
{
    for (size_t done = 0, step; descriptor >= 0 && done < count; done += step) {
        step = LESSER(count - done, sizeof pending - pending_bytes);
        memcpy(pending + pending_bytes, bytes + done, step);
        pending_bytes += step;
        if (pending_bytes == sizeof pending)
            results_flush();
    }
}

static void add_field(const char *key, enum result_type type, const char *value)
{
    add(key, strlen(key) + 1);
    add(&(char){(char)type}, 1);
    add(value, strlen(value) + 1);
}

void result_begin(const char *table)
{
    add(table, strlen(table) + 1);
}

void result_text(const char *key, const char *text)
{
    if (text)
        add_field(key, RESULT_TEXT, text);
}

/* The program may have chosen a locale with another decimal point. */
void result_number(const char *key, double number)
{
    char text[24];
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    snprintf(text, sizeof text, "%016" PRIx64, bits);
    add_field(key, RESULT_NUMBER, text);
}

void result_integer(const char *key, int64_t integer)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, integer);
    add_field(key, RESULT_INTEGER, text);
}

void result_flag(const char *key, bool flag)
{
    add_field(key, RESULT_FLAG, flag ? "1" : "0");
}

void result_end(void)
{
    add("", 1);
}

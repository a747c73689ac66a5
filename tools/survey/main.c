/* survey DRAWING [HOST HOST]: `smpirun --describe`. The options are in the environment, and DRAWING may be empty. */
#include "base/text.h"
#include "common/installation.h"
#include "platform/placement.h"
#include "survey/parts.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

const char *quantity_text(char text[QUANTITY_TEXT_BYTES], double value, const char *unit)
{
    static const char *const prefixes[] = {"p", "n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
    enum { NO_PREFIX = 4 };
    int power = value > 0 && *unit ? (int)floor(log10(value) / 3 + 1e-9) : 0;
    power = text_equal(unit, "s") ? GREATER(LESSER(power, 0), -NO_PREFIX) : LESSER(GREATER(power, 0), 6);
    snprintf(text, QUANTITY_TEXT_BYTES, "%.6g%s%s", value / pow(1000, power), prefixes[power + NO_PREFIX], unit);
    return text;
}

static struct host *host_called(const char *name)
{
    struct host *host = platform_find_host(name);
    if (!host)
        fatal(STATUS_BAD_INPUT, "unknown host '%s': the platform has hosts such as '%s'", name, host_name(platform_host(0)));
    return host;
}

static void print_route(struct host *from, struct host *to)
{
    static struct route route;
    char bandwidth[QUANTITY_TEXT_BYTES], latency[QUANTITY_TEXT_BYTES];
    platform_route(from, to, &route);
    printf("Route from %s to %s, %zu link%s:\n", host_name(from), host_name(to), route.links.count, route.links.count == 1 ? "" : "s");
    VECTOR_EACH (link, &route.links)
        printf("  %12s %10s  %s%s\n", quantity_text(bandwidth, (*link)->bandwidth, "Bps"), quantity_text(latency, (*link)->latency, "s"),
               link_name(*link), (*link)->is_fat_pipe ? " (FATPIPE)" : "");
    if (route.latency > 0)
        printf("  %12s %10s  from the coordinates\n", "", quantity_text(latency, route.latency, "s"));
}

/* The times are those of a simulated ping-pong, so they hold all that a program would meet. */
static __attribute__((noreturn)) void become_ping_pong(struct host *from, struct host *to, char **settings)
{
    for (; *settings; settings += 2)
        options_export(settings[0], settings[1]);
    options_export("smpi/hosts", text_format("%s:1,%s:1", host_name(from), host_name(to)));
    options_export("smpi/np", "2");
    options_export("smpi/ppn", "0");
    options_export("smpi/compute", "none");
    options_export("smpi/wtime", "0");
    fflush(stdout);
    execl(installed_path("libexec/rankfold/describe"), "describe", "times", NULL);
    fatal(STATUS_FAILURE, "cannot predict the times: %s", strerror(errno));
}

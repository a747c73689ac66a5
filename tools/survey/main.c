/* survey DRAWING [PING_PONG]: `smpirun --describe`. DRAWING may be empty. With the path of that program, it shows the
 * route between the first two slots. */
#include "base/text.h"

#include "platform/placement.h"
#include "survey/parts.h"

#include <errno.h>
#include <glib.h>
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

static void print_route(struct host *from, struct host *to)
{
    static struct route route;
    char bandwidth[QUANTITY_TEXT_BYTES], latency[QUANTITY_TEXT_BYTES];
    platform_route(from, to, &route);
    printf("Route from %s to %s, %zu link%s:\n", host_name(from), host_name(to), route.links.count,
           route.links.count == 1 ? "" : "s");
    VECTOR_EACH (link, &route.links)
        printf("  %12s %10s  %s%s\n", quantity_text(bandwidth, (*link)->bandwidth, "Bps"),
               quantity_text(latency, (*link)->latency, "s"), link_name(*link),
               (*link)->is_fat_pipe ? " (FATPIPE)" : "");
    if (route.latency > 0)
        printf("  %12s %10s  from the coordinates\n", "", quantity_text(latency, route.latency, "s"));
}

int main(int argc, char **argv)
{
    char **environment = g_get_environ(); /* with the options, which are about to be taken out */
    options_reset();
    options_import();
    placement_load();
    print_inventory();
    bool is_well = argc < 2 || !*argv[1] || draw_platform(argv[1]);
    if (argc < 3 || !is_well) {
        g_strfreev(environment);
        return !is_well ? STATUS_FAILURE : audit_routes() ? 0 : STATUS_BAD_INPUT;
    }
    struct host *from = placement_next();
    print_route(from, placement_next());
    fflush(stdout);
    /* The times are those of a simulated ping-pong, so they hold all that a program would meet. */
    execle(argv[2], "describe", "times", nullptr, environment);
    fatal(STATUS_FAILURE, "cannot predict the times: %s", strerror(errno));
}

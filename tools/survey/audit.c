/* Follows the routes between all pairs of hosts, or in a large platform between a sample of them. */
#include "survey/parts.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_PAIRS = 100000, FAULTS_SHOWN = 5 };

struct extremes {
    double least, most;
};

static struct {
    int64_t pairs, missing;
    struct extremes links, latency, bandwidth;
} seen = {.links = {INFINITY, 0}, .latency = {INFINITY, 0}, .bandwidth = {INFINITY, 0}};

static void widen(struct extremes *extremes, double value)
{
    *extremes = (struct extremes){fmin(extremes->least, value), fmax(extremes->most, value)};
}

static void follow(int64_t from, int64_t to)
{
    static struct route route;
    struct host *source = platform_host(from), *destination = platform_host(to);
    seen.pairs++;
    if (!platform_try_route(source, destination, &route)) {
        if (seen.missing++ < FAULTS_SHOWN)
            report_error("bad-input", (struct place){options.platform_path, 0}, "there is no route from '%s' to '%s'",
                         host_name(source), host_name(destination));
        return;
    }
    double latency = route.latency, bandwidth = INFINITY;
    VECTOR_EACH (link, &route.links) {
        latency += (*link)->latency;
        bandwidth = fmin(bandwidth, (*link)->bandwidth);
    }
    widen(&seen.links, (double)route.links.count);
    widen(&seen.latency, latency);
    if (route.links.count)
        widen(&seen.bandwidth, bandwidth);
}

static void print_extremes(const char *name, struct extremes extremes, const char *unit)
{
    char least[QUANTITY_TEXT_BYTES], most[QUANTITY_TEXT_BYTES];
    if (extremes.least < extremes.most)
        printf("  %-10s %s to %s\n", name, quantity_text(least, extremes.least, unit),
               quantity_text(most, extremes.most, unit));
    else if (extremes.least == extremes.most)
        printf("  %-10s %s\n", name, quantity_text(least, extremes.least, unit));
}

bool audit_routes(void)
{
    int64_t count = platform_host_count();
    bool is_sampled = count * (count - 1) > MOST_PAIRS;
    for (int64_t from = 0; from < count && !is_sampled; from++)
        for (int64_t to = 0; to < count; to++)
            if (from != to)
                follow(from, to);
    /* Evenly spread sources, each with a neighbour and with any other host, both ways. */
    for (int64_t i = 0; is_sampled && i < MOST_PAIRS / 4; i++) {
        int64_t from = i * count / (MOST_PAIRS / 4), step = i % 8 ? (int64_t)(hash_mix(i) >> 32) % (count - 1) : 0;
        follow(from, (from + 1 + step) % count);
        follow((from + 1 + step) % count, from);
    }
    if (!seen.pairs)
        return true;
    printf("Routes, of %s %" PRId64 " pairs of hosts:\n", is_sampled ? "a sample of" : "all", seen.pairs);
    print_extremes("links", seen.links, "");
    print_extremes("latency", seen.latency, "s");
    print_extremes("bandwidth", seen.bandwidth, "Bps");
    fflush(stdout);
    if (seen.missing)
        report("error: %" PRId64 " of those pairs have no route; a job that uses one will fail", seen.missing);
    return !seen.missing;
}

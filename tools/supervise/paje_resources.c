#include "base/memory.h"
#include "base/options.h"
#include "supervise/paje.h"

struct host_load {
    double speed;
    int cores, computing_count;
};

static VECTOR(struct host_load) hosts;
static VECTOR(int64_t) link_rates;
static int first_host, first_link;

static bool shows_hosts(void)
{
    return options.paje.is_grouped || options_ask_for_resources();
}

static bool shows_speeds(void)
{
    return options_ask_for_resources() && !options.paje.hides_speeds;
}

/* A variable's alias is its name in capitals. */
void paje_resources_start(const struct story *story)
{
    first_host = story->rank_count + 1;
    first_link = first_host + story->rank_count;
    if (shows_hosts())
        pen_text("0 4 0 HOST\n");
    if (options_ask_for_resources())
        pen_text("1 SPEED 4 speed \"1 1 1\"\n1 CORE_COUNT 4 core_count \"1 1 1\"\n"
                 "1 SPEED_USED 4 speed_used \"0.5 0.5 0.5\"\n"
                 "0 L 0 LINK\n1 BANDWIDTH L bandwidth \"1 1 1\"\n1 LATENCY L latency \"1 1 1\"\n"
                 "1 BANDWIDTH_USED L bandwidth_used \"0.5 0.5 0.5\"\n");
}

void paje_resources_finish(double date)
{
    for (size_t host = 0; host < hosts.count && shows_hosts(); host++)
        paje_destroy(" 4 ", first_host + (int)host, date);
    for (size_t link = 0; link < link_rates.count; link++)
        paje_destroy(" L ", first_link + (int)link, date);
}

int paje_parent_on(int host)
{
    return options.paje.is_grouped ? first_host + host : 0;
}

static void set_variable(const char *variable, int container, double value, double date)
{
    paje_begin_line("8 ", date);
    pen_format(" %s %d %.15g\n", variable, container, value);
}

void paje_add_host(int host, const struct host_facts *facts, double date)
{
    VECTOR_PUSH(&hosts, (struct host_load){facts->speed, facts->cores, 0});
    if (shows_hosts())
        paje_create(" 4 ", first_host + host, facts->name, date);
    if (shows_speeds()) {
        set_variable("SPEED", first_host + host, facts->speed, date);
        set_variable("CORE_COUNT", first_host + host, facts->cores, date);
    }
}

void paje_add_link(int link, const struct link_facts *facts, double date)
{
    VECTOR_PUSH(&link_rates, 0);
    paje_create(" L ", first_link + link, facts->name, date);
    if (!options.paje.hides_bandwidths) {
        set_variable("BANDWIDTH", first_link + link, facts->bandwidth, date);
        set_variable("LATENCY", first_link + link, facts->latency, date);
    }
}

void paje_load_host(int host, int change, double date)
{
    struct host_load *load = &hosts.items[host];
    load->computing_count += change;
    if (options.paje.shows_use && shows_speeds())
        set_variable("SPEED_USED", first_host + host, load->speed * LESSER(load->computing_count, load->cores), date);
}

void paje_load_link(int link, int64_t change, double date)
{
    link_rates.items[link] += change;
    paje_begin_line("8 ", date);
    pen_integer(" BANDWIDTH_USED ", first_link + link);
    pen_integer(" ", link_rates.items[link]);
    pen_text("\n");
}

#include "observe/observe.h"

#include "api/call.h"
#include "base/pool.h"
#include "base/results.h"
#include "mpi/check/memory.h"
#include "mpi/traffic.h"
#include "observe/critical_path.h"
#include "observe/links.h"
#include "observe/pictures.h"
#include "observe/profile.h"
#include "observe/timeline.h"
#include "rank/fold/sites.h"
#include "rank/parallel/workers.h"

/* A message on the network. Its event stands in for the real one. */
struct journey {
    struct event event, *arrival;
    struct passenger passenger;
    double start;
    struct leg *chain;
    uint32_t ticket; /* of a message that the timeline hears of only here */
    struct loads loads;
};

static bool is_profiled, is_analysed, has_timeline;

static void begin(struct rank *rank, struct origin origin)
{
    struct call_site *site = profile_site(origin);
    if (is_analysed)
        critical_path_extend(rank, site);
    profile_enter(rank, site);
}

static void on_enter(struct rank *rank)
{
    if (options.seed)
        exploration_delay(DELAY_CALL);
    if (is_profiled)
        begin(rank, rank->process->origin);
    if (has_timeline)
        timeline_enter(rank, stopwatch_of(rank)->site);
}

static void on_leave(struct rank *rank)
{
    if (is_analysed)
        critical_path_extend(rank, stopwatch_of(rank)->site);
    if (is_profiled)
        profile_leave(rank);
    if (has_timeline)
        timeline_leave(rank);
    if (options.check)
        memory_forget_notes();
}

static void count_transfer(const struct passenger *passenger, int change)
{
    profile_count_transfer(passenger->to, change);
    if (passenger->holds_sender)
        profile_count_transfer(passenger->from, change);
}

static void on_arrival(struct event *event)
{
    struct journey *journey = CONTAINER_OF(event, struct journey, event);
    const struct passenger *passenger = &journey->passenger;
    struct event *arrival = journey->arrival;
    if (is_analysed) {
        critical_path_arrive(journey->chain, passenger->to, passenger->holds_sender ? passenger->from : nullptr);
        links_count(passenger->from->host, passenger->to->host, passenger->bytes, journey->start);
    }
    if (journey->ticket)
        timeline_deliver(journey->ticket, true);
    if (journey->loads.count)
        timeline_unload_links(journey->loads);
    count_transfer(passenger, -1);
    pool_free(journey, sizeof *journey);
    arrival->next = nullptr;
    arrival->fire(arrival);
}

static struct event *on_departure(const struct passenger *passenger, struct event *arrival)
{
    struct journey *journey = pool_allocate(sizeof *journey);
    *journey = (struct journey){
        {.fire = on_arrival}, arrival, *passenger, engine_now, .chain = is_analysed ? critical_path_depart() : nullptr};
    if (has_timeline) {
        journey->ticket = passenger->is_posted ? 0 : timeline_send(passenger, 0);
        journey->loads = timeline_load_links(passenger);
    }
    if (options.report_path)
        pictures_count_message(passenger->from, passenger->to, passenger->bytes);
    stopwatch_of(passenger->from)->site->bytes += passenger->bytes;
    count_transfer(passenger, 1);
    return &journey->event;
}

static void write_settings(void)
{
    result_begin("");
    result_integer("ranks", rank_count());
    result_text("platform", options.platform_path);
    result_text("compute",
                options.measure_compute ? options.compute == COMPUTE_COUNTED ? "counted" : "measured" : "none");

    result_flag("check", options.check);
    result_integer("seed", options.seed);
    result_end();
    results_flush();
}

void observe_start(void)
{
    static const struct listener calls = {on_enter, on_leave};
    static const struct traffic_listener messages = {on_departure, profile_count_transfer};
    is_analysed = results_are_wanted() && options_ask_for_analysis();
    has_timeline = timeline_start();
    is_profiled = is_analysed || has_timeline || (results_are_wanted() && (options.json_path || options.baseline_path));
    if (is_profiled || options.check || options.seed)
        listener = &calls;
    if (is_profiled) {
        traffic_listener = &messages;
        symbols_prepare();
    }
    if (options.report_path)
        pictures_start();
    report_conclude = observe_finish;
    write_settings();
}

void observe_exit(struct rank *rank)
{
    if (is_profiled) {
        begin(rank, (struct origin){"exit", nullptr});
        profile_leave(rank);
    }
    if (has_timeline)
        timeline_exit(rank);
}

void observe_finish(void)
{
    report_conclude = nullptr;
    double end = ranks_end_date();
    if (has_timeline)
        timeline_finish(end);
    if (!results_are_wanted())
        return;
    result_begin("");
    result_number("simulated_seconds", end);
    result_end();
    workers_write();
    results_flush();
    if (is_profiled)
        profile_stop();
    if (is_analysed) {
        critical_path_write();
        links_write(end);
        sites_write();
    }
    if (is_profiled)
        profile_write();
    if (is_analysed && options.report_path)
        pictures_write(end);
    results_flush();
}

#include "observe/timeline.h"

#include "base/text.h"
#include "observe/moment.h"
#include "rank/compute.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Numbers in texts have no decimal point, which would follow the program's locale. */
enum { MOST_PENDING = 2048, NUMBERS_BYTES = 128 };

static int descriptor = -1;
static struct moment pending[MOST_PENDING];
static size_t pending_count, written_count;
static int known_ranks;
static struct map tickets; /* by posting; the pool reuses addresses, so it stays small */

static void give_up(const char *cause)
{
    descriptor = -1;
    fatal(STATUS_FAILURE, "cannot keep the rest of the timeline in a temporary file (TMPDIR): %s", cause);
}

static void flush(void)
{
    size_t bytes = pending_count * sizeof *pending, offset = written_count * sizeof *pending;
    written_count += pending_count;
    pending_count = 0;
    if (descriptor < 0 || process_is_forked)
        return;
    if (written_count > UINT32_MAX - MOST_PENDING)
        give_up("it has more than 4 billion events");
    for (size_t done = 0; done < bytes;) {
        long written = syscall(SYS_pwrite64, descriptor, (char *)pending + done, bytes - done, offset + done);
        if (written < 0)
            give_up(strerror(errno));
        done += written;
    }
}

static struct moment *next_moment(void)
{
    if (UNLIKELY(pending_count == MOST_PENDING))
        flush();
    return memset(&pending[pending_count++], 0, sizeof *pending);
}

static void add_with_texts(struct moment moment, const char *first, const char *second)
{
    size_t first_bytes = strlen(first) + 1, bytes = first_bytes + strlen(second) + 1;
    moment.bytes = (int64_t)bytes;
    *next_moment() = moment;
    char *room = nullptr;
    for (size_t i = 0; i < bytes; i++) {
        if (i % sizeof moment == 0)
            room = (char *)next_moment();
        room[i % sizeof moment] = *(i < first_bytes ? first + i : second + (i - first_bytes));
    }
}

static void add_new_ranks(void)
{
    while (known_ranks < rank_count()) {
        const struct rank *rank = rank_by_id(known_ranks++);
        char speed[NUMBERS_BYTES];
        snprintf(speed, sizeof speed, "%.0f", rank->host->speed);
        add_with_texts((struct moment){LESSER(rank->start_date, engine_now), .rank = rank->id,
                                       .subject = !rank->command->is_replay, .number = rank->host->cores,
                                       .kind = MOMENT_RANK},
                       host_name(rank->host), speed);
    }
}

static struct moment *add(enum moment_kind kind, int rank)
{
    add_new_ranks();
    struct moment *moment = next_moment();
    moment->date = engine_now;
    moment->rank = rank;
    moment->kind = kind;
    return moment;
}

void timeline_enter(const struct rank *rank, const struct call_site *site)
{
    add_new_ranks();
    if (UNLIKELY(site->count == 1)) {
        struct place place = symbols_find(options.timeline_path ? site->origin.site : nullptr).place;
        add_with_texts((struct moment){engine_now, .subject = site->number, .number = place.line, .kind = MOMENT_SITE},
                       site->origin.call, place.file ? place.file : "");
    }
    struct moment *moment = add(MOMENT_ENTER, rank->id);
    moment->subject = site->number;
    moment->number = rank->process->place ? rank->process->place->line : 0;
}

void timeline_leave(const struct rank *rank)
{
    add(MOMENT_LEAVE, rank->id);
}

static void on_sleep(const struct rank *rank, bool begins)
{
    add(begins ? MOMENT_SLEEP : MOMENT_LEAVE, rank->id);
}

void timeline_exit(const struct rank *rank)
{
    add(MOMENT_EXIT, rank->id);
}

uint32_t timeline_send(const struct passenger *passenger, int tag)
{
    struct moment *moment = add(MOMENT_SEND, passenger->from->id);
    moment->bytes = passenger->bytes;
    moment->subject = passenger->to->id;
    moment->number = tag;
    moment->is_in_background = running_task != &passenger->from->main;
    return written_count + pending_count - 1;
}

void timeline_deliver(uint32_t ticket, bool is_programs)
{
    struct moment *moment = add(MOMENT_DELIVERY, 0);
    moment->number = ticket;
    moment->is_shown = is_programs || options.paje.shows_internals;
}

/* Adds the link to the stream at its first use. */
static int number_of(const struct link *link)
{
    static struct map numbers; /* from 1 */
    uintptr_t number = (uintptr_t)map_get(&numbers, (uintptr_t)link);
    if (!number) {
        char facts[NUMBERS_BYTES];
        snprintf(facts, sizeof facts, "%.0f %.0fe-12", link->bandwidth, link->latency * 1e12);
        add_with_texts((struct moment){engine_now, .subject = (int)numbers.count, .kind = MOMENT_LINK}, link_name(link),
                       facts);
        number = numbers.count + 1;
        map_put(&numbers, (uintptr_t)link, (void *)number);
    }
    return (int)number - 1;
}

struct loads timeline_load_links(const struct passenger *passenger)
{
    static struct route route;
    if (!options_ask_for_resources() || options.network_model == NETWORK_CONSTANT)
        return (struct loads){};
    add_new_ranks();
    platform_route(passenger->from->host, passenger->to->host, &route);
    VECTOR_EACH (link, &route.links)
        number_of(*link); /* so that no texts come between the loads */
    if (!options.paje.shows_use || options.paje.hides_bandwidths)
        return (struct loads){};
    struct loads loads = {written_count + pending_count, (int)route.links.count};
    VECTOR_EACH (link, &route.links)
        *next_moment() =
            (struct moment){engine_now, passenger->bytes, .subject = number_of(*link), .kind = MOMENT_LOAD};
    return loads;
}

void timeline_unload_links(struct loads loads)
{
    *next_moment() = (struct moment){engine_now, .subject = loads.count, .number = loads.first, .kind = MOMENT_UNLOAD};
}

static uint32_t on_post(const struct passenger *passenger, int tag, const void *posting)
{
    uint32_t ticket = timeline_send(passenger, tag);
    if (posting)
        map_put(&tickets, (uintptr_t)posting, (void *)(uintptr_t)ticket);
    return ticket;
}

static uint32_t ticket_of(const void *posting)
{
    return (uintptr_t)map_get(&tickets, (uintptr_t)posting);
}

bool timeline_start(void)
{
    static const struct post_listener posts = {on_post, ticket_of, timeline_deliver};
    const char *text = getenv(MOMENTS_VARIABLE);
    int64_t number;
    /* Of the programs that a script starts, the last one is shown. */
    if (text && text_to_integer(text, &number) && fcntl((int)number, F_SETFD, FD_CLOEXEC) == 0 &&
        syscall(SYS_ftruncate, (int)number, 0L) == 0)
        descriptor = (int)number;
    unsetenv(MOMENTS_VARIABLE);
    if (descriptor < 0) {
        if (options.paje.is_wanted)
            report("no Paje trace is written: ask for it on smpirun's command line, with -trace");
        return false;
    }
    post_listener = &posts;
    rank_on_sleep = on_sleep;
    add_new_ranks();
    flush();
    return true;
}

void timeline_finish(double end)
{
    add(MOMENT_END, 0)->date = end;
    flush();
    descriptor = -1;
}

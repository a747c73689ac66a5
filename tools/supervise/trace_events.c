/* The trace-event format, which Perfetto opens: a process for each host, and a thread for each rank. */
#include "supervise/story.h"

#include "base/text.h"
#include "supervise/summary.h"

#include <math.h>

static struct site {
    char *opening, *place;
} *sites;

/* Viewers treat the id 0 specially, and take a thread with a process's id for its main one. */
static int first_process;

static char *quote(const char *bytes)
{
    json_auto_t *string = summary_string(bytes);
    return json_dumps(string, JSON_ENCODE_ANY);
}

static double nanoseconds(double date)
{
    return rint(date * 1e9);
}

static void write_track_and_date(const struct state *state, double date)
{
    pen_integer(",\"pid\":", first_process + state->host);
    pen_integer(",\"tid\":", state->rank + 1);
    pen_decimal(",\"ts\":", nanoseconds(date), 3);
}

static void start(const struct story *story)
{
    sites = NEW_ARRAY(struct site, story->site_count + 1);
    first_process = story->rank_count + 1;
    pen_text("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
}

static void add_host(int host, const struct host_facts *facts, double date UNUSED)
{
    g_autofree char *quoted = quote(facts->name);
    pen_format("%s\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":%s}},"
               "\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":%d,\"args\":{\"sort_index\":%d}}",
               host ? "," : "", first_process + host, quoted, first_process + host, host);
}

static void add_rank(int rank, int host, double date UNUSED)
{
    pen_format(",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d,\"args\":{\"name\":\"rank %d\"}}"
               ",\n{\"ph\":\"M\",\"name\":\"thread_sort_index\",\"pid\":%d,\"tid\":%d,\"args\":{\"sort_index\":%d}}",
               first_process + host, rank + 1, rank, first_process + host, rank + 1, rank);
}

static void add_site(int site, const char *call, const char *file, int line)
{
    g_autofree char *place = line ? text_format("%s:%d", file, line) : text_copy(file);
    g_autofree char *quoted_call = quote(call), *quoted_place = quote(place);
    sites[site] = (struct site){text_format(",\n{\"ph\":\"X\",\"cat\":\"mpi\",\"name\":%s", quoted_call),
                                *file ? text_format(",\"place\":%s", quoted_place) : text_copy("")};
}

static void end_state(const struct state *state, double date)
{
    if (state->kind == STATE_CALL)
        pen_text(sites[state->call->subject].opening);
    else if (state->kind == STATE_COMPUTING)
        pen_text(",\n{\"ph\":\"X\",\"cat\":\"program\",\"name\":\"computing\"");
    else
        pen_text(",\n{\"ph\":\"X\",\"cat\":\"program\",\"name\":\"sleeping\"");
    write_track_and_date(state, state->start);
    pen_decimal(",\"dur\":", nanoseconds(date) - nanoseconds(state->start), 3);
    if (state->kind == STATE_CALL) {
        pen_integer(",\"args\":{\"bytes\":", state->call->bytes);
        pen_text(sites[state->call->subject].place);
        if (state->call->number)
            pen_integer(",\"line\":", state->call->number);
        pen_text("}");
    }
    pen_text("}");
}

static void message(const struct moment *send, int64_t number, const struct state *side, bool is_delivered, double date)
{
    pen_text(is_delivered ? ",\n{\"ph\":\"f\",\"bp\":\"e\"" : ",\n{\"ph\":\"s\"");
    pen_integer(",\"cat\":\"mpi\",\"name\":\"message\",\"id\":", number);
    write_track_and_date(side, date);
    if (!is_delivered) {
        pen_integer(",\"args\":{\"bytes\":", send->bytes);
        pen_integer(",\"tag\":", (int32_t)send->number);
        pen_text("}");
    }
    pen_text("}");
}

static void finish(const struct story *story, double date UNUSED)
{
    pen_text("\n]}\n");
    for (int site = 0; site < story->site_count; site++) {
        free(sites[site].opening);
        free(sites[site].place);
    }
    free(sites);
}

const struct teller trace_events_teller = {start, add_host, add_rank, add_site, end_state, message, .finish = finish};

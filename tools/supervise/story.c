#include "supervise/story.h"

#include "base/memory.h"

#include <math.h>
#include <sys/mman.h>
#include <sys/stat.h>

static struct track {
    struct state state;
    bool may_compute; /* it is between calls, and no time has passed yet */
    bool is_listed, has_exited;
} *tracks;

static const struct teller *teller;
static VECTOR(struct track *) resumed; /* at the present date */
static double now;

static size_t length_of(const struct moment *moment)
{
    bool has_texts = moment->kind == MOMENT_RANK || moment->kind == MOMENT_SITE || moment->kind == MOMENT_LINK;
    return 1 + (has_texts ? (moment->bytes + sizeof *moment - 1) / sizeof *moment : 0);
}

struct open_call {
    struct moment *enter;
    bool has_sent;
};

static void count_bytes(struct open_call *call, int64_t bytes, bool is_sent)
{
    if (!call->enter || (call->has_sent && !is_sent))
        return;
    call->enter->bytes = bytes + (is_sent == call->has_sent ? call->enter->bytes : 0);
    call->has_sent = is_sent;
}

/* A message loads its links evenly, from its departure to its arrival. */
static void note_rates(struct moment *loads, const struct moment *arrival)
{
    for (struct moment *load = loads; load < loads + arrival->subject; load++) {
        load->is_shown = arrival->date > load->date;
        load->bytes = load->is_shown ? llround((double)load->bytes / (arrival->date - load->date)) : 0;
    }
}

/* Notes on each call and send what is only known later. Viewers refuse a message that never arrives. */
static void look_ahead(struct story *story)
{
    VECTOR(struct open_call) calls = {};
    for (struct moment *moment = story->moments; moment < story->end; moment += length_of(moment)) {
        if (length_of(moment) > (size_t)(story->end - moment)) {
            story->end = moment;
        } else if (moment->kind == MOMENT_RANK) {
            VECTOR_PUSH(&calls, (struct open_call){});
        } else if (!calls.items) {
            break;
        } else if (moment->kind == MOMENT_SITE) {
            story->site_count = GREATER(story->site_count, moment->subject + 1);
        } else if (moment->kind == MOMENT_ENTER || moment->kind == MOMENT_LEAVE) {
            calls.items[moment->rank] = (struct open_call){.enter = moment->kind == MOMENT_ENTER ? moment : nullptr};
        } else if (moment->kind == MOMENT_SEND && !moment->is_in_background) {
            count_bytes(&calls.items[moment->rank], moment->bytes, true);
        } else if (moment->kind == MOMENT_DELIVERY) {
            struct moment *send = &story->moments[moment->number];
            send->is_shown = moment->is_shown;
            count_bytes(&calls.items[send->subject], send->bytes, false);
        } else if (moment->kind == MOMENT_UNLOAD) {
            note_rates(&story->moments[moment->number], moment);
        }
    }
    story->rank_count = (int)calls.count;
    free(calls.items);
}

bool story_open(struct story *story, int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    if (!status.st_size)
        return true;
    /* Shared, so that the notes go to the file and take no memory. */
    story->moments = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (story->moments == MAP_FAILED)
        return false;
    story->end = &story->moments[status.st_size / sizeof *story->moments];
    look_ahead(story);
    return true;
}

static void turn_to(struct track *track, enum state_kind kind, const struct moment *call)
{
    struct state *state = &track->state;
    if (state->kind != STATE_NONE)
        teller->end_state(state, now);
    *state = (struct state){kind, state->rank, state->host, now, call};
    track->may_compute = false;
    if (kind != STATE_NONE && teller->begin_state)
        teller->begin_state(state);
}

static void resume(struct track *track)
{
    turn_to(track, STATE_NONE, nullptr);
    track->may_compute = true;
    if (!track->is_listed)
        VECTOR_PUSH(&resumed, track);
    track->is_listed = true;
}

/* A rank computes only if time passes before its next call. */
static void advance_to(double date)
{
    if (date <= now)
        return;
    VECTOR_EACH (track, &resumed) {
        if ((*track)->may_compute)
            turn_to(*track, STATE_COMPUTING, nullptr);
        (*track)->is_listed = false;
    }
    resumed.count = 0;
    now = date;
}

static void end_rank(struct track *track)
{
    turn_to(track, STATE_NONE, nullptr);
    if (!track->has_exited && teller->end_rank)
        teller->end_rank(track->state.rank, now);
    track->has_exited = true;
}

static const char *second_text(const struct moment *moment)
{
    return strchr((const char *)(moment + 1), '\0') + 1;
}

static void add_rank(const struct moment *moment, GHashTable *first_on_host)
{
    char *name = (char *)(moment + 1);
    struct track *track = &tracks[moment->rank];
    const struct track *neighbour = g_hash_table_lookup(first_on_host, name);
    track->state = (struct state){.rank = moment->rank,
                                  .host = neighbour ? neighbour->state.host : (int)g_hash_table_size(first_on_host)};
    if (!neighbour) {
        g_hash_table_insert(first_on_host, name, track);
        teller->add_host(track->state.host,
                         &(struct host_facts){name, g_ascii_strtod(second_text(moment), nullptr), (int)moment->number},
                         now);
    }
    teller->add_rank(moment->rank, track->state.host, now);
    if (moment->subject)
        resume(track);
}

static void tell_of_rank(const struct moment *moment)
{
    struct track *track = &tracks[moment->rank];
    if (track->has_exited)
        return;
    if (moment->kind == MOMENT_EXIT)
        end_rank(track);
    else if (moment->kind == MOMENT_LEAVE)
        resume(track);
    else
        turn_to(track, moment->kind == MOMENT_ENTER ? STATE_CALL : STATE_SLEEPING, moment);
}

static void tell_of_message(const struct story *story, const struct moment *moment, GHashTable *numbers, size_t *count)
{
    if (!moment->is_shown)
        return;
    if (moment->kind == MOMENT_SEND) {
        g_hash_table_insert(numbers, (void *)moment, (void *)++*count);
        teller->message(moment, (int64_t)*count, &tracks[moment->rank].state, false, now);
        return;
    }
    const struct moment *send = &story->moments[moment->number];
    void *number = nullptr;
    g_hash_table_steal_extended(numbers, send, nullptr, &number);
    teller->message(send, (intptr_t)number, &tracks[send->subject].state, true, now);
}

static void tell_of_link(const struct story *story, const struct moment *moment)
{
    if (!teller->add_link)
        return;
    if (moment->kind == MOMENT_LINK) {
        char *rest;
        double bandwidth = g_ascii_strtod(second_text(moment), &rest), latency = g_ascii_strtod(rest, nullptr);
        teller->add_link(moment->subject, &(struct link_facts){(const char *)(moment + 1), bandwidth, latency}, now);
        return;
    }
    bool begins = moment->kind == MOMENT_LOAD;
    const struct moment *loads = begins ? moment : &story->moments[moment->number];
    for (const struct moment *load = loads; load < loads + (begins ? 1 : moment->subject); load++)
        if (load->is_shown)
            teller->load_link(load->subject, begins ? load->bytes : -load->bytes, now);
}

void story_tell(struct story *story, const struct teller *format)
{
    g_autoptr(GHashTable) first_on_host = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) numbers = g_hash_table_new(nullptr, nullptr); /* of the messages under way */
    size_t message_count = 0;
    teller = format;
    tracks = NEW_ARRAY(struct track, story->rank_count);
    resumed.count = 0;
    now = 0;
    teller->start(story);
    for (const struct moment *moment = story->moments; moment < story->end; moment += length_of(moment)) {
        const char *text = (const char *)(moment + 1);
        advance_to(moment->date);
        if (moment->kind == MOMENT_RANK)
            add_rank(moment, first_on_host);
        else if (moment->kind == MOMENT_SITE)
            teller->add_site(moment->subject, text, second_text(moment), (int)moment->number);
        else if (moment->kind == MOMENT_SEND || moment->kind == MOMENT_DELIVERY)
            tell_of_message(story, moment, numbers, &message_count);
        else if (moment->kind == MOMENT_LINK || moment->kind == MOMENT_LOAD || moment->kind == MOMENT_UNLOAD)
            tell_of_link(story, moment);
        else if (moment->kind != MOMENT_END)
            tell_of_rank(moment);
    }
    for (int rank = 0; rank < story->rank_count; rank++)
        end_rank(&tracks[rank]);
    teller->finish(story, now);
    free(tracks);
}

#include "observe/deadlock.h"

#include "observe/waits.h"

#include <string.h>

enum { GROUPS_SHOWN = 10, RUNS_SHOWN = 5, LINKS_SHOWN = 8, WIDE_SEARCHES = 200, LIST_BYTES = 256 };

/* Ranks that are in the same state. */
struct crowd {
    const struct rank *first;
    enum wait_kind kind;
    int count, run_count, listed;
    int runs[RUNS_SHOWN][2];
};

static void crowd_add(struct crowd *crowd, const struct rank *rank)
{
    crowd->first = crowd->count++ ? crowd->first : rank;
    bool continues = crowd->run_count && crowd->runs[crowd->run_count - 1][1] == rank->id - 1;
    if (!continues && crowd->run_count == RUNS_SHOWN)
        return;
    if (!continues)
        crowd->runs[crowd->run_count++][0] = rank->id;
    crowd->runs[crowd->run_count - 1][1] = rank->id;
    crowd->listed++;
}

static const char *crowd_text(const struct crowd *crowd, char text[static LIST_BYTES])
{
    char *end = stpcpy(text, crowd->count > 1 ? "ranks " : "rank ");
    for (int i = 0; i < crowd->run_count; i++)
        end += sprintf(end, crowd->runs[i][0] == crowd->runs[i][1] ? "%s%d" : "%s%d-%d", i ? ", " : "",
                       crowd->runs[i][0], crowd->runs[i][1]);
    if (crowd->listed < crowd->count)
        sprintf(end, " and %d more", crowd->count - crowd->listed);
    return text;
}

static bool belongs(const struct crowd *crowd, const struct rank *rank, enum wait_kind kind)
{
    const struct process *a = crowd->first->process, *b = rank->process;
    return crowd->kind == kind && a->origin.site == b->origin.site && a->origin.call == b->origin.call &&
           crowd->first->in_runtime == rank->in_runtime;
}

static void report_crowd(const struct crowd *crowd, bool has_details)
{
    const struct rank *first = crowd->first;
    const struct process *process = first->process;
    char ranks[LIST_BYTES], example[32] = "", text[WAIT_TEXT_BYTES];
    const char *awaited = has_details ? wait_text(first, text) : "";
    if (crowd->count > 1 && *awaited)
        snprintf(example, sizeof example, ", rank %d", first->id);
    static const char *const verbs[][2] = {{"computes after", "compute after"},
                                           {"is at", "are at"},
                                           {"waits in", "wait in"},
                                           {"polls for ever in", "poll for ever in"}};
    bool waits = *awaited || (has_details && !engine_timer_count());
    int state = !first->in_runtime ? 0 : process->is_spinning ? 3 : waits ? 2 : 1;
    report_note(origin_place(process->origin, first), "%s %s %s%s%s", crowd_text(crowd, ranks),
                verbs[state][crowd->count > 1], process->origin.call ? process->origin.call : "the start", example,
                awaited);
    struct origin begun = has_details ? wait_of(first).origin : (struct origin){};
    if (begun.site && begun.site != process->origin.site)
        report_note(origin_place(begun, nullptr), "%s began that operation here", begun.call);
}

static void report_near_miss(const struct crowd *crowd)
{
    for (int id = crowd->first->id, tries = 0; id < rank_count(); id++) {
        const struct rank *rank = rank_by_id(id);
        if (!belongs(crowd, rank, wait_of(rank).kind))
            continue;
        if (wait_report_near_miss(rank, tries++ < WIDE_SEARCHES))
            return;
    }
}

void positions_report(bool has_details)
{
    struct crowd crowds[GROUPS_SHOWN] = {}, others = {}, exited = {};
    for (int id = 0; id < rank_count(); id++) {
        const struct rank *rank = rank_by_id(id);
        enum wait_kind kind = has_details ? wait_of(rank).kind : WAIT_OTHER;
        struct crowd *crowd = crowds;
        while (crowd < crowds + GROUPS_SHOWN && crowd->count && !belongs(crowd, rank, kind))
            crowd++;
        crowd = rank->has_exited ? &exited : crowd < crowds + GROUPS_SHOWN ? crowd : &others;
        crowd->kind = kind;
        crowd_add(crowd, rank);
    }
    for (const struct crowd *crowd = crowds; crowd < crowds + GROUPS_SHOWN && crowd->count; crowd++) {
        report_crowd(crowd, has_details);
        if (crowd->kind == WAIT_RECEIVE)
            report_near_miss(crowd);
    }
    char ranks[LIST_BYTES];
    if (others.count)
        report_note((struct place){}, "%s %s in other calls", crowd_text(&others, ranks),
                    others.count > 1 ? "are" : "is");
    if (exited.count)
        report_note((struct place){}, "%s %s exited", crowd_text(&exited, ranks), exited.count > 1 ? "have" : "has");
}

static const struct rank *awaited_by(const struct rank *rank)
{
    return wait_of(rank).peer;
}

/* A rank on a cycle of waits; or else the first that waits for one that has exited; or else the first that waits. */
static const struct rank *find_culprit(bool *is_on_cycle)
{
    int *walks = NEW_ARRAY(int, rank_count());
    const struct rank *stranded = nullptr, *first = nullptr, *cyclic = nullptr;
    for (int id = 0; id < rank_count() && !cyclic; id++) {
        const struct rank *rank = rank_by_id(id);
        first = first || rank->has_exited ? first : rank;
        for (const struct rank *next; rank && !walks[rank->id]; rank = next) {
            walks[rank->id] = id + 1;
            next = awaited_by(rank);
            stranded = stranded || !next || !next->has_exited ? stranded : rank;
        }
        cyclic = rank && walks[rank->id] == id + 1 ? rank : nullptr;
    }
    free(walks);
    *is_on_cycle = cyclic != nullptr;
    return cyclic ? cyclic : stranded ? stranded : first;
}

static void report_cycle(const struct rank *start)
{
    char text[LIST_BYTES], *end = text;
    int length = 0;
    const struct rank *rank = start;
    do {
        const struct rank *next = awaited_by(rank);
        if (length++ < LINKS_SHOWN || next == start)
            end += sprintf(end, "%s%d -> ", length > LINKS_SHOWN + 1 ? "... -> " : "", rank->id);
        rank = next;
    } while (rank != start);
    report_note((struct place){}, "the wait cycle, of %d rank%s: %s%d", length, length == 1 ? "" : "s", text,
                start->id);
}

void deadlock_report(void)
{
    int waiting = 0;
    bool is_unbuffered = false, is_on_cycle, has_pollers = false;
    for (int id = 0; id < rank_count(); id++) {
        waiting += !rank_by_id(id)->has_exited;
        is_unbuffered |= wait_of(rank_by_id(id)).is_unbuffered;
        has_pollers |= rank_by_id(id)->process->is_spinning;
    }
    const struct rank *culprit = find_culprit(&is_on_cycle), *awaited = awaited_by(culprit);
    report_error("deadlock", origin_place(culprit->process->origin, culprit),
                 "deadlock at %.9f s of simulated time: %d of %d ranks wait for ever", engine_now, waiting,
                 rank_count());
    if (is_on_cycle)
        report_cycle(culprit);
    else if (awaited && awaited->has_exited)
        report_note((struct place){}, "rank %d waits for rank %d, which has exited", culprit->id, awaited->id);
    positions_report(true);
    if (is_unbuffered)
        report_note((struct place){}, "buffering may hide this deadlock: under --check, as MPI allows, a send waits "
                                      "for its receive and a collective for all ranks [buffering]");
    if (has_pollers)
        report_note((struct place){}, "if a polling loop would end by itself, raise --cfg=smpi/poll-limit");
}

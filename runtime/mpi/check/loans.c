#include "mpi/check/loans.h"

#include "mpi/check/finding.h"
#include "mpi/check/overlap.h"
#include "mpi/process.h"
#include "rank/swap.h"

#include <string.h>
#include <valgrind/memcheck.h>

/*
 * A change is found by comparing digests. Reading a whole buffer twice would take longer than sending it, so past the
 * first few loans at a call site, only its two ends are read. Of a receive's buffer, only they ever are.
 */
enum { SMALL_BYTES = 256, END_BYTES = 128, MOST_RUNS_AT_START = 64, WHOLE_LOANS_PER_SITE = 64 };

typedef uint64_t lanes __attribute__((vector_size(16)));

struct sums {
    lanes plain[2], weighted[2];
};

struct digesting {
    const struct rank *rank;
    struct sums sums;
    int runs_left; /* negative for all */
};

static void digest_bytes(struct digesting *state, const char *start, size_t bytes)
{
    struct sums sums = state->sums; /* a copy, which the data cannot alias */
    lanes words[2];
    constexpr size_t step = sizeof words;
    for (; bytes >= step; start += step, bytes -= step) {
        memcpy(&words[0], start, sizeof *words);
        memcpy(&words[1], start + sizeof *words, sizeof *words);
        sums.weighted[0] += sums.plain[0] += words[0];
        sums.weighted[1] += sums.plain[1] += words[1];
    }
    for (uint64_t word; bytes; start += LESSER(bytes, sizeof word), bytes -= LESSER(bytes, sizeof word)) {
        word = 0;
        if (bytes >= sizeof word)
            memcpy(&word, start, sizeof word);
        else
            memcpy(&word, start, bytes);
        sums.weighted[0] += sums.plain[0] += word;
    }
    state->sums = sums;
}

static bool digest_run(const char *start, int64_t bytes, void *context)
{
    struct digesting *state = context;
    start = rank_address(state->rank, start);
    if (state->runs_left < 0 || bytes <= (int64_t)2 * END_BYTES) {
        digest_bytes(state, start, bytes);
    } else {
        digest_bytes(state, start, END_BYTES);
        digest_bytes(state, start + bytes - END_BYTES, END_BYTES);
    }
    state->runs_left -= state->runs_left > 0;
    return state->runs_left != 0;
}

static uint64_t digest_of(const struct use *loan)
{
    struct digesting state = {loan->user, .runs_left = loan->is_whole ? -1 : MOST_RUNS_AT_START};
    buffer_each_run(loan->data, digest_run, &state);
    uint64_t digest = 0;
    for (int i = 0; i < 4; i++)
        digest = hash_mix(hash_mix(digest + state.sums.plain[i / 2][i % 2]) + state.sums.weighted[i / 2][i % 2]);
    VALGRIND_MAKE_MEM_DEFINED(&digest, sizeof digest);
    return digest;
}

/* The first loans of a call site, and then ever fewer. */
static bool deserves_whole_digest(const void *site)
{
    static struct map counts;
    uintptr_t count = (uintptr_t)map_get(&counts, (uintptr_t)site) + 1;
    map_put(&counts, (uintptr_t)site, (void *)count);
    return count <= WHOLE_LOANS_PER_SITE || hash_mix(count) >> 60 == 0;
}

static void note_loan(const struct use *loan)
{
    if (loan->origin.site)
        report_note(origin_place(loan->origin, nullptr), "%s took the buffer here", loan->origin.call);
}

void loan_begin(struct use **loans, struct buffer data, int terms)
{
    if (!check_is_on(CHECK_IN_FLIGHT) || !buffer_is_real(data))
        return;
    struct interval **sets = process_extras()->loans;
    bool is_written = terms & LOAN_WRITTEN;
    const struct use *other = uses_find(sets[LOAN_WRITTEN], data, nullptr);
    if (!other && is_written)
        other = uses_find(sets[LOAN_READ], data, nullptr);
    struct origin origin = running_process()->origin;
    if (other &&
        finding(CHECK_IN_FLIGHT, running_rank, origin, "the buffer that it %s overlaps one that %s is still %s",
                is_written ? "writes" : "reads", other->origin.call,
                other->set == &sets[LOAN_WRITTEN] ? "writing" : "reading") &&
        other->origin.site != origin.site)
        note_loan(other);
    if (!loans || other)
        return;
    struct use *loan = use_begin(&sets[is_written], loans, data);
    loan->is_written = is_written;
    loan->is_watched = terms & LOAN_WATCHED;
    if (loan->is_watched) {
        loan->is_whole = buffer_bytes(data) <= SMALL_BYTES || (!is_written && deserves_whole_digest(origin.site));
        loan->mark = digest_of(loan);
    }
}

static void inspect(const struct use *loan)
{
    if (loan->is_watched && loan->mark != digest_of(loan))
        finding(CHECK_IN_FLIGHT, loan->user, loan->origin, "its buffer was modified before the operation completed");
}

void loans_inspect_written(const struct use *loans)
{
    for (; loans; loans = loans->next)
        if (loans->is_written)
            inspect(loans);
}

bool loans_have_written(const struct use *loans)
{
    return loans && (loans->is_written || loans_have_written(loans->next));
}

void loans_refresh(struct use *loans)
{
    for (; loans; loans = loans->next)
        if (loans->is_written && loans->is_watched)
            loans->mark = digest_of(loans);
}

void loans_end(struct use **loans, bool inspects)
{
    for (; *loans; use_end(loans))
        if (inspects)
            inspect(*loans);
}

void loans_note_free(const void *block, size_t bytes)
{
    for (int i = 0; i < 2; i++) {
        struct interval *span =
            intervals_find(process_extras()->loans[i], (uintptr_t)block, (uintptr_t)block + bytes, nullptr, nullptr);
        const struct use *loan = span ? CONTAINER_OF(span, struct use, span) : nullptr;
        /* The span of a datatype of addresses holds blocks that are none of its own. */
        if (loan && span->start >= (uintptr_t)block) {
            finding(CHECK_IN_FLIGHT, loan->user, loan->origin, "its buffer was freed before the operation completed");
            findings_stop();
        }
    }
}

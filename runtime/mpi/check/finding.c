#include "mpi/check/finding.h"

#include "base/map.h"
#include "base/text.h"
#include "mpi/check/notes.h"
#include "rank/output.h"

enum { FINDINGS_SHOWN = 50 };

static const char *const names[CHECK_COUNT] = {"signatures", "types", "bounds",   "in-flight",
                                               "rma",        "leaks", "messages", "buffering"};

unsigned checks_on;

static struct map seen;
static size_t total;

static void skip(const char *name)
{
    struct suggestion suggestion = {.typed = name};
    for (int check = 0; check < CHECK_COUNT; check++) {
        suggestion_offer(&suggestion, names[check]);
        if (text_equal(name, names[check])) {
            checks_on &= ~(1U << check);
            return;
        }
    }
    fatal_at(option_place(&options.skipped_checks), "there is no check '%s' to skip%s", name,
             suggestion_text(&suggestion));
}

void checks_init(void)
{
    checks_on = options.check ? (1U << CHECK_COUNT) - 1 : 0;
    notes_init();
    VECTOR_EACH (list, &options.skipped_checks)
        for (char *rest = *list, *name; (name = text_next_field(&rest, ","));)
            skip(name);
}

bool finding(enum check check, const struct rank *rank, struct origin origin, const char *format, ...)
{
    if (!check_is_on(check))
        return false;
    total++;
    uint64_t key = hash_mix((uintptr_t)origin.site ^ hash_mix((uintptr_t)origin.call)) + check;
    if (map_get(&seen, key))
        return false;
    map_put(&seen, key, &seen);
    if (seen.count > FINDINGS_SHOWN)
        return false;
    char text[1024];
    FORMAT_ARGUMENTS(text, format);
    report_error(names[check], origin_place(origin, rank), "rank %d: %s: %s [%s]", rank->id, origin.call, text,
                 names[check]);
    return true;
}

void findings_stop(void)
{
    output_flush_all();
    findings_conclude();
    process_stop(STATUS_CHECK);
}

bool findings_conclude(void)
{
    if (total)
        report("--check found %zu fault%s, %zu time%s in all%s", seen.count, seen.count == 1 ? "" : "s", total,
               total == 1 ? "" : "s", seen.count > FINDINGS_SHOWN ? "; the first 50 are shown" : "");
    return total > 0;
}

#include "mpi/check/c_type.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

/* "CALL;TYPE;VARIABLE;IS_TO_MEMBER SIZE RUN_COUNT", and then " OFFSET" "KIND" "SIZE COUNT" for each run. */
char *c_pointer_write(const struct c_pointer *pointer)
{
    const struct c_type *type = &pointer->type;
    char *text = text_format("%s;%s;%s;%d %" PRId64 " %d", pointer->call, pointer->type_name, pointer->variable,
                             pointer->is_to_member, type->size, type->run_count);
    for (int i = 0; i < type->run_count; i++) {
        const struct c_run *run = &type->runs[i];
        char *longer =
            text_format("%s %" PRId64 "%c%" PRId64 " %" PRId64, text, run->offset, run->kind, run->size, run->count);
        free(text);
        text = longer;
    }
    return text;
}

struct c_pointer *c_pointer_read(const char *text)
{
    char *rest = strrchr(text, ';') + 1;
    size_t names_bytes = rest - text;
    bool is_to_member = strtol(rest, &rest, 10);
    struct c_type type = {.size = strtoll(rest, &rest, 10)};
    type.run_count = (int)strtol(rest, &rest, 10);

    struct c_pointer *pointer =
        memory_zeroed(1, sizeof *pointer + type.run_count * sizeof *type.runs + names_bytes + 1);
    type.runs = (struct c_run *)(pointer + 1);
    for (struct c_run *run = type.runs; run < type.runs + type.run_count; run++) {
        run->offset = strtoll(rest, &rest, 10);
        run->kind = (enum c_kind)rest[0];
        run->size = strtoll(rest + 1, &rest, 10);
        run->count = strtoll(rest, &rest, 10);
    }
    char *names = memcpy(type.runs + type.run_count, text, names_bytes);
    pointer->call = strsep(&names, ";");
    pointer->type_name = strsep(&names, ";");
    pointer->variable = strsep(&names, ";");
    pointer->is_to_member = is_to_member;
    pointer->type = type;
    return pointer;
}

struct c_run c_run_of_scalars(int64_t offset, enum family family, enum number number, int64_t size, int64_t count)
{
    if (family == FAMILY_COMPLEX)
        return (struct c_run){offset, C_FLOATING, size / 2, count * 2};
    enum c_kind kind = size == 1                                     ? C_ANYTHING
                       : family == FAMILY_REAL                       ? C_FLOATING
                       : family != FAMILY_INTEGER                    ? C_EITHER
                       : number >= NUMBER_U8 && number <= NUMBER_U64 ? C_UNSIGNED
                                                                     : C_SIGNED;
    return (struct c_run){offset, kind, size, count};
}

static int64_t offset_within(const struct c_type *type, int64_t offset)
{
    return (offset % type->size + type->size) % type->size;
}

/* Null for padding. */
static const struct c_run *run_at(const struct c_type *type, int64_t within)
{
    for (const struct c_run *run = type->runs; run < type->runs + type->run_count && run->offset <= within; run++)
        if (within < run->offset + run->size * run->count)
            return run;
    return nullptr;
}

static bool kinds_agree(enum c_kind held, enum c_kind asked)
{
    if (held == C_FLOATING || asked == C_FLOATING)
        return held == asked;
    return held == asked || held == C_EITHER || held == C_POINTER || asked == C_EITHER;
}

/* How many such values the run has room for, from `within` on. */
static int64_t room_in(const struct c_run *run, int64_t within, struct c_run values)
{
    if (!run)
        return 0;
    bool is_alike =
        run->size == values.size && kinds_agree(run->kind, values.kind) && (within - run->offset) % run->size == 0;
    return is_alike || run->kind == C_ANYTHING ? (run->offset + run->size * run->count - within) / values.size : 0;
}

bool c_type_holds(const struct c_type *type, struct c_run values, int64_t *at)
{
    if (!type->run_count || values.kind == C_ANYTHING)
        return true;
    /* Values that fit one whole round of the runs fit the next too. */
    for (int step = 0; step <= type->run_count && values.count > 0; step++) {
        int64_t within = offset_within(type, values.offset), room = room_in(run_at(type, within), within, values);
        *at = values.offset;
        if (!room)
            return false;
        values.offset += room * values.size;
        values.count -= room;
    }
    return true;
}

static const char *kind_name(enum c_kind kind)
{
    switch (kind) {
    case C_SIGNED:
        return "a signed integer";
    case C_UNSIGNED:
        return "an unsigned integer";
    case C_EITHER:
        return "an integer";
    case C_FLOATING:
        return "a floating-point number";
    case C_POINTER:
        return "a pointer";
    default:
        return "raw memory";
    }
}

static char *explain_place(const struct c_pointer *pointer, int64_t at)
{
    int64_t within = offset_within(&pointer->type, at);
    const struct c_run *run = run_at(&pointer->type, within);
    if (!run)
        return text_copy("padding");
    int64_t size = run->kind == C_ANYTHING ? run->size * run->count : run->size;
    return text_format("%s%s of %" PRId64 " byte%s", (within - run->offset) % size ? "the middle of " : "",
                       kind_name(run->kind), size, size == 1 ? "" : "s");
}

char *c_pointer_explain_misfit(const struct c_pointer *pointer, const char *datatype, int64_t size, int64_t at)
{
    char *place = explain_place(pointer, at);
    const char *quote = *pointer->variable ? "'" : "";
    char *text = text_format(
        "%s (%" PRId64 " bytes) does not fit the buffer%s%s%s%s of type '%s', which has %s at byte "
        "%" PRId64,
        datatype, size, *quote ? " in " : "", quote, pointer->variable, quote, pointer->type_name, place, at);
    free(place);
    return text;
}

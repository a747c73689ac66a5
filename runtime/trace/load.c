#include "trace/load.h"

#include "base/text.h"
#include "trace/file.h"

#include <ctype.h>
#include <math.h>
#include <unistd.h>

enum { FIRST_BUFFER = 256 << 10, LONGEST_LINE = 256 << 20, LONGEST_ACTION = 48, LONGEST_NUMBER = 63, FAST_DIGITS = 15 };

/* What load.c does with an action, besides spooling it. */
enum role { ROLE_PLAIN, ROLE_MESSAGE, ROLE_WAIT, ROLE_WAITALL, ROLE_CURRENT, ROLE_WORDS, ROLE_END };

/* As one file spells it. */
struct spelling {
    int number;
    enum role role;
    bool is_old; /* only the 2014 dialect spells it so */
    size_t length;
    char text[LONGEST_ACTION];
};

struct loader {
    struct trace *trace;
    struct place place;
    int64_t only_rank; /* -1 for a file that all ranks share */
    bool is_direct, has_warned, leans_to_2014;
    VECTOR(char *) paths; /* that the list names */
    struct map spellings;
    VECTOR(double) fields;
    VECTOR(long) last_lines; /* by rank */
};

typedef void line_reader(struct loader *loader, char *line);

/* Each line ends with a newline when the reader gets it. */
static void read_lines(struct loader *loader, const char *path, line_reader *read_line)
{
    struct trace_file file;
    const char *problem = trace_file_open(&file, path, false);
    size_t capacity = FIRST_BUFFER, held = 0, fresh = 1;
    char *buffer = memory_allocate(capacity + 1);
    loader->place = (struct place){path, 0};
    while (!problem && fresh) {
        if (held == LONGEST_LINE)
            fatal_at((struct place){path, loader->place.line + 1}, "a line may have at most %d MiB",
                     LONGEST_LINE >> 20);
        if (held == capacity)
            buffer = memory_resize(buffer, (capacity *= 2) + 1, 1);
        fresh = capacity - held;
        problem = trace_file_read(&file, buffer + held, &fresh);
        if (memchr(buffer + held, 0, fresh))
            fatal_at((struct place){path, 0},
                     "it has null bytes: save it as UTF-8, or if it is compressed, end its name with .gz or .zst");
        char *line = buffer, *end = buffer + held + fresh;
        if (!fresh && held && !problem)
            *end++ = '\n';
        for (char *stop; (stop = memchr(line, '\n', end - line)); line = stop + 1)
            read_line(loader, loader->place.line++ == 0 && stop - line >= 3 && memcmp(line, "\xEF\xBB\xBF", 3) == 0
                                  ? line + 3
                                  : line);
        memmove(buffer, line, held = end - line);
    }
    if (problem)
        fatal_at((struct place){path, 0}, "cannot read the trace: %s", problem);
    trace_file_close(&file);
    free(buffer);
}

static bool is_blank(char letter)
{
    return letter <= '"' && (letter == ' ' || letter == '\t' || letter == '\r' || letter == '"');
}

static bool ends_line(char letter)
{
    return letter == '\n' || letter == '#';
}

static char *skip_blanks(char *text)
{
    while (is_blank(*text))
        text++;
    return text;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (!is_blank(text[length]) && !ends_line(text[length]))
        length++;
    return length;
}

static COLD char *scan_unusual_number(const struct loader *loader, char *text, double *number, const char *expected)
{
    size_t length = word_length(text);
    char word[LONGEST_NUMBER + 1] = "";
    memcpy(word, text, length <= LONGEST_NUMBER ? length : 0);
    if (!text_to_number(word, number))
        fatal_at(loader->place, "expected %s, not '%.*s'", expected, (int)LESSER(length, LONGEST_ACTION), text);
    return text + length;
}

static inline char *scan_number(const struct loader *loader, char *text, double *number, const char *expected)
{
    char *at = text;
    uint64_t whole = 0;
    for (; (unsigned)(*at - '0') < 10; at++)
        whole = whole * 10 + (*at - '0');
    *number = (double)(int64_t)whole;
    bool is_plain = at > text && at - text <= FAST_DIGITS && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t');
    return LIKELY(is_plain) ? at : scan_unusual_number(loader, text, number, expected);
}

static int native_action_named(const char *name)
{
    int found = 0;
    for (size_t i = 0; i < signature_count; i++) /* a large-count form comes after the other */
        if (strcasecmp(describe(&signatures[i])->name, name) == 0 && signatures[i].description->is_replayable)
            found = FIRST_NATIVE_ACTION + (int)i;
    return found;
}

static COLD struct spelling *learn_spelling(struct loader *loader, const char *word, size_t length)
{
    static const char *const roles[] = {[ROLE_MESSAGE] = "send isend recv irecv",
                                        [ROLE_WAIT] = "wait test",
                                        [ROLE_WAITALL] = "waitall",
                                        [ROLE_CURRENT] = "sendrecv scan exscan",
                                        [ROLE_WORDS] = "init location comm_size comm_split comm_dup",
                                        [ROLE_END] = "end"};
    struct spelling *spelling = NEW(struct spelling);
    char lower[LONGEST_ACTION] = "";
    spelling->length = LESSER(length, LONGEST_ACTION - 1);
    for (size_t i = 0; i < spelling->length; i++)
        lower[i] = (char)tolower((unsigned char)(spelling->text[i] = word[i]));
    spelling->number = text_starts_with(lower, "mpi_") ? native_action_named(lower) : simgrid_action_named(lower);
    for (int role = ROLE_MESSAGE; role < (int)COUNT_OF(roles); role++)
        if (text_is_among(lower, roles[role]))
            spelling->role = (enum role)role;
    if (!length)
        fatal_at(loader->place, "expected an action after the rank");
    if (!spelling->number && spelling->role != ROLE_END)
        fatal_at(loader->place, "unknown action '%s'%s", spelling->text,
                 loader->trace->is_simgrids
                     ? "; SimGrid does not record enough of this call to replay it, so record the program with Rankfold"
                     : "");
    spelling->is_old = text_is_among(
        spelling->text,
        "Isend Irecv waitAll allReduce allToAll allToAllV gatherV scatterV allGather allGatherV reduceScatter");
    return spelling;
}

static const struct spelling *scan_action(struct loader *loader, char **text)
{
    const char *word = *text;
    uint64_t key = 0;
    for (; (unsigned char)**text > '#'; ++*text)
        key = key * 257 + (unsigned char)**text;
    size_t length = *text - word;
    struct spelling *spelling;
    /* The key of a short word is the word. */
    while ((spelling = map_get(&loader->spellings, key)) &&
           (spelling->length != length || (length > 7 && memcmp(spelling->text, word, length) != 0)))
        key++;
    if (UNLIKELY(!spelling))
        map_put(&loader->spellings, key, spelling = learn_spelling(loader, word, length));
    return spelling;
}

/* The first line that only one dialect can have decides. Spelling is the weakest evidence, since letter case is free.
 */
static enum dialect evidence_in(struct loader *loader, const struct spelling *action)
{
    size_t count = loader->fields.count;
    const double *fields = loader->fields.items;
    loader->leans_to_2014 |= action->is_old;
    if (action->role == ROLE_MESSAGE && count == 3 && fields[2] >= -1 && fields[2] <= SIMGRID_BYTE) {
        loader->leans_to_2014 |= fields[1] != 0;
        return DIALECT_UNKNOWN;
    }
    if (action->role == ROLE_MESSAGE)
        return count < 3 ? DIALECT_2014 : DIALECT_CURRENT;
    if (action->role == ROLE_WAIT)
        return count ? DIALECT_CURRENT : DIALECT_2014;
    return action->role == ROLE_CURRENT || (action->role == ROLE_WAITALL && count) ? DIALECT_CURRENT : DIALECT_UNKNOWN;
}

static inline unsigned char *put_code(unsigned char *at, uint64_t code)
{
    for (; UNLIKELY(code >= 0x80); code >>= 7)
        *at++ = (unsigned char)(code | 0x80);
    *at = (unsigned char)code;
    return at + 1;
}

static inline unsigned char *put_number(unsigned char *at, double number)
{
    int64_t whole = fabs(number) < 0x1p53 ? (int64_t)number : 0;
    if (LIKELY((double)whole == number))
        return put_code(at, ((uint64_t)whole << 1 ^ (uint64_t)(whole >> 63)) << 1);
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return put_code(put_code(at, 1), bits);
}

static void read_comment(struct loader *loader, const char *line)
{
    int64_t version = strncasecmp(line, TRACE_VERSION_LINE, strlen(TRACE_VERSION_LINE)) == 0
                          ? strtoll(line + strlen(TRACE_VERSION_LINE), nullptr, 10)
                          : 0;
    if (version > TRACE_VERSION)
        fatal_at(loader->place, "the trace has version %" PRId64 ", and this Rankfold reads up to %d", version,
                 TRACE_VERSION);
    loader->trace->is_ours |= version > 0;
    if (!loader->trace->dialect && loader->place.line == 1 &&
        strncasecmp(line, "# version:", strlen("# version:")) == 0)
        loader->trace->dialect = DIALECT_CURRENT;
}

/* Returns null for a line of another rank's in a file of one. */
[[gnu::always_inline]] static inline struct rank_lines *lines_of(struct loader *loader, double rank)
{
    if (UNLIKELY(!(rank >= 0 && rank < MOST_RANKS) || rank != (double)(int64_t)rank))
        fatal_at(loader->place, "expected a rank from 0 to %d, not %g", MOST_RANKS - 1, rank);
    if (UNLIKELY(loader->only_rank >= 0 && (int64_t)rank != loader->only_rank)) {
        if (!loader->has_warned)
            report("warning: %s:%ld: lines of other ranks are skipped in the file of rank %" PRId64, loader->place.file,
                   loader->place.line, loader->only_rank);
        loader->has_warned = true;
        return nullptr;
    }
    while (UNLIKELY(loader->trace->ranks.count <= (size_t)rank)) {
        VECTOR_PUSH(&loader->trace->ranks, (struct rank_lines){.path = loader->place.file});
        VECTOR_PUSH(&loader->last_lines, 0);
    }
    return &loader->trace->ranks.items[(size_t)rank];
}

static void read_action(struct loader *loader, char *text)
{
    text = skip_blanks(text);
    if (UNLIKELY(*text == '#') && loader->trace->is_ours && text_starts_with(text, TRACE_ASIDE " "))
        text = skip_blanks(text + strlen(TRACE_ASIDE));
    if (UNLIKELY(ends_line(*text))) {
        read_comment(loader, text);
        return;
    }
    double number;
    text = skip_blanks(scan_number(loader, text, &number, "a rank"));
    struct rank_lines *lines = lines_of(loader, number);
    if (UNLIKELY(!lines))
        return;
    const struct spelling *action = scan_action(loader, &text);
    for (loader->fields.count = 0; !ends_line(*(text = skip_blanks(text + (*text == ' '))));) {
        text = action->role == ROLE_WORDS ? text + word_length(text) : scan_number(loader, text, &number, "a number");
        VECTOR_PUSH(&loader->fields, number);
    }
    if (UNLIKELY(!loader->trace->dialect))
        loader->trace->dialect = evidence_in(loader, action);
    lines->has_ended |= action->role == ROLE_END;
    if (action->role == ROLE_END)
        return;
    long *last_line = &loader->last_lines.items[lines - loader->trace->ranks.items];
    unsigned char *at = put_code(spool_room(&lines->spool), action->number);
    lines->spool.at = put_code(put_code(at, loader->place.line - *last_line), loader->fields.count);
    for (const double *field = loader->fields.items, *end = field + loader->fields.count; field < end; field++)
        lines->spool.at = put_number(spool_room(&lines->spool), *field);
    *last_line = loader->place.line;
}

/* Beside the list, or from the working directory as SimGrid has it, or beside the list without the name's first
 * folders. */
static char *resolve(const char *name, const char *list)
{
    int folder = (int)(text_base_name(list) - list);
    for (const char *rest = name; rest; rest = strchr(rest + 1, '/')) {
        char *path = text_format("%.*s%s", *name == '/' && rest == name ? 0 : folder, list,
                                 rest + (*rest == '/' && rest > name));
        if (access(path, F_OK) == 0)
            return path;
        free(path);
        if (rest == name && access(name, F_OK) == 0)
            return text_copy(name);
    }
    return nullptr;
}

/* The first file is a trace itself if its first line is a rank and a word, and no file has that name. */
static void read_first_file(struct loader *loader, char *line)
{
    if (loader->is_direct) {
        read_action(loader, line);
        return;
    }
    char *copy = text_format("%.*s", (int)((char *)rawmemchr(line, '\n') - line), line), *name = text_trim(copy);
    char *path = *name && *name != '#' ? resolve(name, loader->place.file) : nullptr;
    char *after_rank = skip_blanks(name) + strspn(skip_blanks(name), "0123456789");
    if (path) {
        VECTOR_PUSH(&loader->paths, path);
    } else if (*name == '#') {
        read_action(loader, line);
    } else if (*name) {
        loader->is_direct = !loader->paths.count && isdigit((unsigned char)*skip_blanks(name)) && is_blank(*after_rank);
        if (!loader->is_direct)
            fatal_at(loader->place, "there is no trace file '%.200s', in the working directory or beside this list",
                     name);
        read_action(loader, line);
    }
    free(copy);
}

static void check_ranks(const struct loader *loader, const char *path, int64_t ranks)
{
    struct trace *trace = loader->trace;
    if (!trace->ranks.count)
        fatal_at((struct place){path, 0}, "the trace has no action on a line that ends with LF or CRLF");
    if (ranks && ranks != (int64_t)trace->ranks.count)
        fatal_at((struct place){path, 0}, "the trace has %zu ranks, and -np asks for %" PRId64, trace->ranks.count,
                 ranks);
    VECTOR_EACH (lines, &trace->ranks) {
        spool_rewind(&lines->spool);
        if (trace->is_ours && !lines->has_ended)
            trace->cut_short = trace->cut_short ? trace->cut_short : lines;
    }
}

struct trace *trace_load(const char *path, int64_t ranks)
{
    struct trace *trace = NEW(struct trace);
    *trace = (struct trace){
        .name = path, .dialect = (enum dialect)options.trace_dialect, .is_simgrids = strstr(path, "_rank-")};
    struct loader loader = {trace, .only_rank = -1};
    read_lines(&loader, path, read_first_file);
    for (size_t i = 0; i < loader.paths.count; i++) {
        loader.only_rank = loader.paths.count > 1 ? (int64_t)i : -1;
        loader.place.file = loader.paths.items[i];
        trace->is_simgrids = strstr(text_base_name(loader.place.file), "_rank-");
        lines_of(&loader, (double)i);
        read_lines(&loader, loader.paths.items[i], read_action);
    }
    check_ranks(&loader, path, ranks);
    if (!trace->dialect)
        trace->dialect = loader.leans_to_2014 ? DIALECT_2014 : DIALECT_CURRENT;
    for (size_t i = 0; i < loader.spellings.capacity; i++)
        free(loader.spellings.entries[i].value);
    map_clear(&loader.spellings);
    free(loader.fields.items);
    free(loader.last_lines.items);
    free((void *)loader.paths.items);
    return trace;
}

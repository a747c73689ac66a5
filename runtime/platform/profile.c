#include "platform/profile.h"

#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MOST_MEBIBYTES = 64, MOST_WORDS = 6 };
/* Below the default timing precision, a loop would never let the clock move. */
static constexpr double SHORTEST_PERIOD = 1e-9;

enum law_kind { LAW_FIXED, LAW_UNIFORM, LAW_NORMAL, LAW_EXPONENTIAL };

struct law {
    enum law_kind kind;
    double first, second;
};

struct change {
    double date, value;
    long line;
};

struct random_change {
    struct law delay, value;
    long line;
};

struct profile {
    char *file;
    VECTOR(struct change) changes;
    double period; /* 0 if the list does not repeat, or is stochastic */

    /* A stochastic one draws its changes as the date reaches them. */
    VECTOR(struct random_change) laws;
    bool is_stochastic, loops;
    double loop_delay;
    uint64_t number, drawn_changes, drawn_numbers;
    struct change current, next;
};

struct parser {
    struct profile *profile;
    struct place place, repeat_place;
    char *words[MOST_WORDS];
    size_t word_count, position;
    double periodicity, loop_delay, last_date;
    bool has_dates;
};

static VECTOR(struct profile *) profiles;

static bool take_keyword(struct parser *parser, const char *keyword)
{
    bool is_there = parser->position < parser->word_count && strcasecmp(parser->words[parser->position], keyword) == 0;
    parser->position += is_there;
    return is_there;
}

static double take_number(struct parser *parser, const char *meaning)
{
    if (parser->position == parser->word_count)
        fatal_at(parser->place, "expected %s at the end of this line of the profile", meaning);
    const char *word = parser->words[parser->position++];
    double number;
    if (!text_to_number(word, &number))
        fatal_at(parser->place, "expected %s in the profile, as a number with no unit, but found '%.40s'", meaning,
                 word);
    return number;
}

static double take_seconds(struct parser *parser, const char *meaning)
{
    double seconds = take_number(parser, meaning);
    if (seconds < 0)
        fatal_at(parser->place, "%s in a profile cannot be negative", meaning);
    return seconds;
}

static struct law take_law(struct parser *parser)
{
    struct law law = {LAW_FIXED, 0, 0};
    if (take_keyword(parser, "UNIF") || take_keyword(parser, "UNIFORM"))
        law.kind = LAW_UNIFORM;
    else if (take_keyword(parser, "NORM") || take_keyword(parser, "NORMAL") || take_keyword(parser, "GAUSS") ||
             take_keyword(parser, "GAUSSIAN"))
        law.kind = LAW_NORMAL;
    else if (take_keyword(parser, "EXP") || take_keyword(parser, "EXPONENTIAL"))
        law.kind = LAW_EXPONENTIAL;
    else if (!take_keyword(parser, "DET"))
        fatal_at(parser->place, "a line of a stochastic profile is two laws, for the delay and for the value: "
                                "DET v, UNIF min max, NORM mean sd or EXP rate");
    law.first = take_number(parser, "a law's parameter");
    if (law.kind == LAW_UNIFORM || law.kind == LAW_NORMAL)
        law.second = take_number(parser, "a law's second parameter");
    if ((law.kind == LAW_UNIFORM && law.second < law.first) || (law.kind == LAW_NORMAL && law.second < 0) ||
        (law.kind == LAW_EXPONENTIAL && law.first <= 0))
        fatal_at(parser->place, "bad law: UNIF needs min <= max, NORM needs sd >= 0, and EXP needs rate > 0");
    return law;
}

static void take_change(struct parser *parser)
{
    struct change change = {.date = take_seconds(parser, "a date"), .line = parser->place.line};
    change.value = take_number(parser, "a value");
    if (change.date < parser->last_date)
        fatal_at(parser->place, "the dates of a profile must not decrease, but %g follows %g", change.date,
                 parser->last_date);
    parser->last_date = change.date;
    parser->has_dates = true;
    if (change.value >= 0)
        VECTOR_PUSH(&parser->profile->changes, change);
}

static void take_statement(struct parser *parser)
{
    struct profile *profile = parser->profile;
    if (take_keyword(parser, "PERIODICITY")) {
        parser->periodicity = take_number(parser, "a period");
        parser->repeat_place = parser->place;
    } else if (take_keyword(parser, "LOOPAFTER")) {
        parser->loop_delay = take_seconds(parser, "a delay");
        parser->repeat_place = parser->place;
        profile->loops = true;
    } else if (take_keyword(parser, "STOCHASTIC")) {
        if (parser->has_dates)
            fatal_at(parser->place, "STOCHASTIC must come before the other lines of the profile");
        profile->is_stochastic = true;
        profile->loops |= take_keyword(parser, "LOOP");
        parser->repeat_place = parser->place;
    } else if (profile->is_stochastic) {
        struct random_change change = {.delay = take_law(parser), .line = parser->place.line};
        change.value = take_law(parser);
        VECTOR_PUSH(&profile->laws, change);
    } else {
        take_change(parser);
    }
}

static void parse_line(struct parser *parser, char *line)
{
    line[strcspn(line, "#%")] = '\0';
    parser->word_count = parser->position = 0;
    char *word;
    while ((word = text_next_field(&line, " \t")) && (!*word || parser->word_count < MOST_WORDS))
        if (*word)
            parser->words[parser->word_count++] = word;
    if (parser->word_count)
        take_statement(parser);
    if (word || parser->position < parser->word_count)
        fatal_at(parser->place, "unexpected '%.40s' at the end of this line of the profile",
                 parser->position < parser->word_count ? parser->words[parser->position] : word);
}

static double typical_delay(struct law law)
{
    return fmax(0, law.kind == LAW_EXPONENTIAL ? 1 / law.first
                   : law.kind == LAW_UNIFORM   ? (law.first + law.second) / 2
                                               : law.first);
}

static bool is_constant(const struct profile *profile)
{
    VECTOR_EACH (change, &profile->changes)
        if (change->value != profile->changes.items[0].value)
            return false;
    return true;
}

static void settle_repetition(const struct parser *parser)
{
    struct profile *profile = parser->profile;
    bool is_periodic = parser->periodicity > 0;
    if (is_periodic && profile->is_stochastic)
        fatal_at(parser->repeat_place, "a stochastic profile has no periodicity; write STOCHASTIC LOOP");
    if (is_periodic && parser->loop_delay > 0)
        fatal_at(parser->repeat_place, "a profile cannot have both a periodicity and LOOPAFTER");
    if (is_periodic && parser->periodicity < parser->last_date)
        fatal_at(parser->repeat_place, "the profile's periodicity, %g, is less than its last date, %g",
                 parser->periodicity, parser->last_date);
    if (!is_periodic && !profile->loops)
        return;
    profile->loop_delay = parser->loop_delay;
    profile->period = is_periodic ? parser->periodicity : parser->last_date + parser->loop_delay;
    VECTOR_EACH (change, &profile->laws)
        profile->period += typical_delay(change->delay);
    if (profile->period < SHORTEST_PERIOD)
        fatal_at(parser->repeat_place, "a profile that repeats must last at least %g s", SHORTEST_PERIOD);
    if (is_constant(profile))
        profile->period = 0; /* so that a rate of 0 is known to be for good */
}

struct profile *profile_parse(const char *text, double periodicity, struct place start)
{
    struct profile *profile = NEW(struct profile);
    VECTOR_PUSH(&profiles, profile);
    profile->number = profiles.count;
    profile->file = start.file ? text_copy(start.file) : nullptr;
    struct parser parser = {profile, start, start, .periodicity = periodicity};
    char *copy = text_copy(text_starts_with(text, "\xEF\xBB\xBF") ? text + 3 : text);
    for (char *line = copy, *end; *line; line = end, parser.place.line++) {
        size_t length = strcspn(line, "\r\n");
        end = line + length + (line[length] != '\0') + text_starts_with(line + length, "\r\n");
        line[length] = '\0';
        parse_line(&parser, line);
    }
    free(copy);
    if (!parser.has_dates && !profile->laws.count)
        fatal_at(start, "the profile is empty; it needs lines of a date and a value");
    settle_repetition(&parser);
    return profile;
}

static char *find_in(const char *folder, size_t length, const char *path)
{
    char *candidate = text_format("%.*s/%s", (int)length, folder, path);
    if (access(candidate, F_OK) == 0)
        return candidate;
    free(candidate);
    return nullptr;
}

static char *find_file(const char *path, const char *neighbour)
{
    if (*path == '/' || access(path, F_OK) == 0)
        return text_copy(path);
    const char *slash = neighbour ? strrchr(neighbour, '/') : nullptr;
    char *found = slash ? find_in(neighbour, (size_t)(slash - neighbour), path) : nullptr;
    VECTOR_EACH (folder, &options.search_path)
        if (!found)
            found = find_in(*folder, strlen(*folder), path);
    return found;
}

struct profile *profile_load(const char *path, double periodicity, struct place declared)
{
    char *file = find_file(path, declared.file);
    if (!file)
        fatal_at(declared, "cannot find the profile '%s' in the working directory, beside this file or in --cfg=path",
                 path);
    size_t length;
    char *text = text_read_file(file, (size_t)MOST_MEBIBYTES << 20, &length);
    if (!text && errno == EFBIG)
        fatal_at(declared, "the profile '%s' is larger than the limit of %d MiB", file, MOST_MEBIBYTES);
    if (!text)
        fatal_at(declared, "cannot read the profile '%s': %s", file, strerror(errno));
    if (strlen(text) != length)
        fatal_at((struct place){file, 0}, "the profile holds a null byte; save it as plain text in UTF-8");
    struct profile *profile = profile_parse(text, periodicity, (struct place){file, 1});
    free(text);
    free(file);
    return profile;
}

void profile_attach_host(struct profile *profile, enum profile_kind kind, struct host *host)
{
    *(kind == PROFILE_SPEED ? &host->speed_profile : &host->state_profile) = profile;
}

void profile_attach_link(struct profile *profile, enum profile_kind kind, struct link *link)
{
    if (!link->profiles)
        link->profiles = NEW(struct link_profiles);
    *(kind == PROFILE_BANDWIDTH ? &link->profiles->bandwidth
      : kind == PROFILE_LATENCY ? &link->profiles->latency
                                : &link->profiles->state) = profile;
}

/* In (0, 1). Each profile has its own sequence, so that what the program does cannot change it. */
static double draw_fraction(struct profile *profile)
{
    uint64_t stream = hash_mix(hash_mix((uint64_t)options.seed) + profile->number);
    return ((double)(hash_mix(hash_mix(stream + ++profile->drawn_numbers)) >> 12) + 0.5) * 0x1p-52;
}

static double draw(struct profile *profile, struct law law)
{
    if (law.kind == LAW_FIXED)
        return law.first;
    double fraction = draw_fraction(profile);
    if (law.kind == LAW_UNIFORM)
        return law.first + (law.second - law.first) * fraction;
    if (law.kind == LAW_EXPONENTIAL)
        return -log(fraction) / law.first;
    return law.first + law.second * sqrt(-2 * log(fraction)) * cos(2 * M_PI * draw_fraction(profile)); /* Box-Muller */
}

static void draw_next_change(struct profile *profile)
{
    size_t index = profile->drawn_changes % profile->laws.count;
    if (profile->drawn_changes++ && index == 0)
        profile->next.date += profile->loops ? profile->loop_delay : INFINITY;
    const struct random_change *change = &profile->laws.items[index];
    profile->next.date += fmax(0, draw(profile, change->delay));
    profile->next.value = draw(profile, change->value);
    profile->next.line = change->line;
}

static struct reading reading_between(const struct profile *profile, struct change change, double until)
{
    return (struct reading){change.value, change.date, until, {profile->file, change.line}};
}

static struct reading read_stochastic(struct profile *profile, double horizon, double initial)
{
    if (!profile->drawn_changes) {
        profile->current.value = -1;
        draw_next_change(profile);
    }
    for (; profile->next.date < horizon; draw_next_change(profile))
        if (profile->next.value >= 0)
            profile->current = profile->next;
    struct change change = profile->current.value >= 0 ? profile->current : (struct change){.value = initial};
    return reading_between(profile, change, profile->next.date);
}

/* Changes are numbered on through the repetitions. */
static struct change change_at(const struct profile *profile, uint64_t number)
{
    uint64_t cycle = number / profile->changes.count;
    struct change change = profile->changes.items[number % profile->changes.count];
    change.date = cycle && profile->period == 0 ? INFINITY : change.date + (double)cycle * profile->period;
    return change;
}

static struct reading read_listed(const struct profile *profile, double horizon, double initial)
{
    /* Rounding may put the date in a neighbouring cycle. */
    double count = (double)profile->changes.count;
    double cycle = profile->period > 0 ? fmin(floor(horizon / profile->period), 0x1p62 / count) : 0;
    uint64_t low = (uint64_t)(fmax(cycle - 2, 0) * count), high = (uint64_t)((cycle + 2) * count);
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (change_at(profile, middle).date < horizon)
            low = middle + 1;
        else
            high = middle;
    }
    return reading_between(profile, low ? change_at(profile, low - 1) : (struct change){.value = initial},
                           fmax(change_at(profile, low).date, horizon));
}

struct reading profile_read(struct profile *profile, double horizon, double initial)
{
    if (!profile || !(profile->is_stochastic ? profile->laws.count : profile->changes.count))
        return (struct reading){.value = initial, .until = INFINITY};
    return profile->is_stochastic ? read_stochastic(profile, horizon, initial) : read_listed(profile, horizon, initial);
}

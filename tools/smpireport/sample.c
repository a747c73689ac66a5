#include "smpireport/sample.h"

#include "base/text.h"
#include "supervise/growth.h"

#include <math.h>
#include <string.h>

/* A summary holds only the words of smpirun's command line. Every flag that is not listed takes one value. */
static const char bare_flags[] = "tag-output prepend-rank l map gdb lldb vgdb analyze check trace-ti no-privatize "
                                 "keep-temps quiet foreground oversubscribe allow-run-as-root genvall envall "
                                 "trace trace-grouped trace-resource log";
static const char pair_flags[] = "env genv mca";
static const char setting_flags[] = "cfg hostfile machinefile f host hosts H ppn npernode N x env genv check start";

struct command {
    const json_t *words;
    size_t next;
    GString *program, *arguments, *settings;
    const char *platform;
    double ranks;
};

static const char *peek(const struct command *command)
{
    return json_string_value(json_array_get(command->words, command->next));
}

static const char *take(struct command *command)
{
    const char *word = peek(command);
    command->next++;
    return word ? word : "";
}

static void append_word(GString *line, const char *word)
{
    if (line->len && *word)
        g_string_append_c(line, ' ');
    g_string_append(line, word);
}

static void take_flag(struct command *command)
{
    size_t first = command->next;
    const char *word = take(command), *attached = strchr(word, '=');
    word += strspn(word, "-");
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const char *value = attached ? attached + 1 : text_is_among(name, bare_flags) ? "" : take(command);
    if (text_is_among(name, pair_flags) && !strchr(value, '='))
        take(command);
    int64_t ranks;
    if (text_is_among(name, "np n") && text_to_integer(value, &ranks))
        command->ranks += (double)ranks;
    if (text_equal(name, "platform"))
        command->platform = value;
    if (text_equal(name, "replay"))
        append_word(command->program, value);
    if (text_is_among(name, setting_flags)) {
        size_t end = command->next;
        for (command->next = first; command->next < end;)
            append_word(command->settings, take(command));
    }
}

/* One program, up to a colon. */
static void take_part(struct command *command)
{
    while (peek(command) && *peek(command) == '-' && !text_equal(peek(command), "--"))
        take_flag(command);
    bool is_literal = peek(command) && text_equal(peek(command), "--");
    command->next += is_literal;
    for (bool is_first = true; peek(command); is_first = false) {
        const char *word = take(command);
        if (!is_literal && text_equal(word, ":")) {
            append_word(command->program, word);
            return;
        }
        append_word(is_first ? command->program : command->arguments, word);
    }
}

/* Many runs share each text. */
static const char *intern(GString *text)
{
    g_autofree char *bytes = g_string_free(text, false);
    return g_intern_string(bytes);
}

static const char *intern_path(const char *path)
{
    return g_intern_string(text_starts_with(path, "./") ? path + 2 : path);
}

/* A run that failed early has its ranks and its platform only there. */
static void read_command(struct sample *sample, const json_t *summary)
{
    struct command command = {json_object_get(summary, "command"),
                              1,
                              g_string_new(nullptr),
                              g_string_new(nullptr),
                              g_string_new(nullptr),
                              .platform = ""};
    while (peek(&command))
        take_part(&command);
    sample->program = intern_path(intern(command.program));
    sample->arguments = intern(command.arguments);
    sample->settings = intern(command.settings);
    const char *platform = json_object_get(summary, "platform") ? summary_text(summary, "platform") : command.platform;
    sample->platform = *platform ? intern_path(platform) : "the built-in cluster";
    double ranks = json_object_get(summary, "ranks") ? summary_number(summary, "ranks") : command.ranks;
    sample->ranks = ranks >= 1 ? ranks : NAN;
}

static double read_seconds(const json_t *summary, const char *key, struct place place)
{
    const json_t *value = json_object_get(summary, key);
    if (value && (!json_is_number(value) || json_number_value(value) < 0))
        fatal_at(place, "\"%s\" is not a number from 0 up", key);
    return value ? json_number_value(value) : NAN;
}

struct sample sample_read(const char *path, bool keeps_summary)
{
    static const char *const keys[MEASURE_COUNT] = {"simulated_seconds", "mean_compute_seconds",
                                                    "mean_transfer_seconds", "mean_wait_seconds"};
    struct place place = {path, 0};
    json_auto_t *summary = summary_read(path);
    struct sample sample = {.path = path,
                            .outcome = g_intern_string(summary_text(summary, "outcome")),
                            .compute = g_intern_string(summary_text(summary, "compute")),
                            .has_passed = summary_says(summary, "outcome", "passed"),
                            .summary = keeps_summary ? json_incref(summary) : nullptr};
    read_command(&sample, summary);
    if (sample.has_passed)
        growth_check_summary(summary, place);
    if (sample.has_passed && sample.ranks != floor(sample.ranks))
        fatal_at(place, "\"ranks\" is not a whole number");
    for (int measure = 0; measure < MEASURE_COUNT; measure++)
        sample.seconds[measure] = sample.has_passed ? read_seconds(summary, keys[measure], place) : NAN;
    return sample;
}

char *sample_command(const struct sample *sample)
{
    GString *line = g_string_new(sample->settings);
    append_word(line, sample->program);
    append_word(line, sample->arguments);
    return g_string_free(line, false);
}

#include "supervise/junit.h"

#include "base/options.h"
#include "base/text.h"

#include <glib.h>

/* XML 1.0 cannot hold the others, even as references. */
static bool is_xml_character(gunichar c)
{
    return c >= ' ' ? c != 0xfffe && c != 0xffff : c == '\t' || c == '\n' || c == '\r';
}

/* The arguments are valid UTF-8, as all of a summary's texts are, and are escaped here. */
PRINTF_LIKE(2) static void append(GString *xml, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(xml, markup);
}

static char *printable(const char *text)
{
    GString *kept = g_string_new(nullptr);
    for (; *text; text = g_utf8_next_char(text))
        g_string_append_unichar(kept, is_xml_character(g_utf8_get_char(text)) ? g_utf8_get_char(text) : 0xfffd);
    return g_string_free(kept, false);
}

static char *command_line(const json_t *summary)
{
    g_autoptr(GString) line = g_string_new(nullptr);
    SUMMARY_EACH (word, summary, "command")
        g_string_append_printf(line, word_index ? " %s" : "%s", json_string_value(word));
    return printable(line->str);
}

static char *message_lines(const json_t *summary)
{
    g_autoptr(GString) lines = g_string_new(nullptr);
    SUMMARY_EACH (message, summary, "messages") {
        struct place place = summary_place(message);
        g_string_append(lines, place.file ? place.file : report_program);
        if (place.line)
            g_string_append_printf(lines, ":%ld", place.line);
        g_string_append_printf(lines, ": %s: %s\n", summary_text(message, "severity"), summary_text(message, "text"));
    }
    return printable(lines->str);
}

static char *headline(const json_t *summary)
{
    SUMMARY_EACH (message, summary, "messages")
        if (summary_says(message, "kind", summary_text(summary, "outcome")))
            return printable(summary_text(message, "text"));
    return text_format("exit status %.0f", summary_number(summary, "exit_status"));
}

static const char *failed_case(const json_t *summary, const GPtrArray *cases)
{
    const char *outcome = summary_text(summary, "outcome");
    if (text_equal(outcome, "passed"))
        return "";
    for (unsigned i = 0; i < cases->len; i++)
        if (text_equal(outcome, cases->pdata[i]))
            return outcome;
    if (options.check && summary_number(summary, "exit_status") == STATUS_CHECK &&
        !text_is_among(outcome, "exit abort"))
        return "check";
    return json_object_get(summary, "explored_runs") ? "explore" : "run";
}

static GPtrArray *list_cases(void)
{
    const struct {
        char *name;
        bool is_on;
    } all[] = {{"run", true},
               {"check", options.check},
               {"explore", options.explored_runs > 0},
               {"max-time", options.max_seconds > 0},
               {"timeout", options.timeout_seconds > 0},
               {"baseline", options.baseline_path != nullptr}};
    GPtrArray *cases = g_ptr_array_new();
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].is_on)
            g_ptr_array_add(cases, all[i].name);
    return cases;
}

char *junit_format(const json_t *summary)
{
    g_autoptr(GPtrArray) cases = list_cases();
    g_autofree char *command = command_line(summary), *messages = message_lines(summary), *cause = headline(summary);
    const char *outcome = summary_text(summary, "outcome"), *failed = failed_case(summary, cases);
    /* The baseline is judged last. After any other failure, nothing is known of the other gates. */
    bool skips_others = !text_is_among(outcome, "passed baseline");
    double seconds = summary_number(summary, "real_seconds");

    GString *xml = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    append(xml, "  <testsuite name=\"%s\" tests=\"%u\" failures=\"%d\" errors=\"0\" skipped=\"%u\" time=\"%.3f\">\n",
           command, cases->len, *failed != '\0', skips_others ? cases->len - 1 : 0, seconds);
    for (unsigned i = 0; i < cases->len; i++) {
        const char *name = cases->pdata[i];
        append(xml, "    <testcase classname=\"%s\" name=\"%s\" time=\"%.3f\">\n", command, name, i ? 0 : seconds);
        if (text_equal(name, failed))
            append(xml, "      <failure type=\"%s\" message=\"%s\">%s</failure>\n", outcome, cause, messages);
        else if (skips_others)
            append(xml, "      <skipped message=\"the test case %s failed\"/>\n", failed);
        g_string_append(xml, "    </testcase>\n");
    }
    g_string_append(xml, "  </testsuite>\n</testsuites>\n");
    return g_string_free(xml, false);
}

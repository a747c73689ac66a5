/* smpicalibrate: measures a real MPI library, and writes a platform that takes the same times. */
#include "base/report.h"
#include "base/text.h"
#include "smpicalibrate/commands.h"

#include <locale.h>
#include <stdio.h>

static const char usage[] = "Usage: smpicalibrate measure DIR [--hosts A,B] [OPTION...]\n"
                            "       smpicalibrate fit DIR -o platform.xml [OPTION...]\n\n"
                            "  measure  times a real MPI library, and writes the new folder DIR\n"
                            "  fit      writes a platform that takes the times in DIR\n\n"
                            "Each lists its options under --help.\n";

const char *parse_arguments(char **arguments, const char *summary, const GOptionEntry *flags)
{
    g_autofree char *name = g_strconcat("smpicalibrate ", arguments[0], nullptr);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new("DIR");
    g_autoptr(GError) error = nullptr;
    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, flags, nullptr);
    int count = (int)g_strv_length(arguments);
    if (!g_option_context_parse(context, &count, &arguments, &error))
        fatal(STATUS_BAD_INPUT, "%s; see %s --help", error->message, name);
    if (count != 2 + (count > 1 && text_equal(arguments[1], "--")) || !*arguments[count - 1])
        fatal(STATUS_BAD_INPUT, "name one folder; see %s --help", name);
    return arguments[count - 1];
}

int flag_number(const char *flag, const char *text, int least, int most, int otherwise)
{
    int64_t value = otherwise;
    if (text && (!text_to_integer(text, &value) || value < least || value > most))
        fatal(STATUS_BAD_INPUT, "%s takes a whole number from %d to %d, not '%s'", flag, least, most, text);
    return (int)value;
}

int main(int argc, char **argv)
{
    report_program = "smpicalibrate";
    setlocale(LC_CTYPE, ""); /* and no more, since numbers are written with a point */
    const char *command = argc > 1 ? argv[1] : "";
    if (text_equal(command, "measure"))
        return measure_command(argv + 1);
    if (text_equal(command, "fit"))
        return fit_command(argv + 1);
    if (text_equal(command, "--version") || text_equal(command, "-version"))
        return puts("Rankfold " RANKFOLD_VERSION) < 0;
    if (text_equal(command, "--help") || text_equal(command, "-help") || text_equal(command, "-h"))
        return fputs(usage, stdout) < 0;
    if (argc > 1)
        report("error: unknown command '%s'", command);
    fputs(usage, stderr);
    return STATUS_BAD_INPUT;
}

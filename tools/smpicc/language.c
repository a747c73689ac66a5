#include "smpicc/language.h"

#include "base/report.h"
#include "base/text.h"

#include <unistd.h>

static const struct language languages[] = {
    {"smpicc mpicc", "SMPI_CC", "cc", false},
    {"smpicxx mpicxx mpic++ mpiCC", "SMPI_CXX", "c++", false},
    {"smpif90 smpiff mpifort mpif90 mpif77", "SMPI_FC", "gfortran", true},
};

const struct language *language = languages;

void language_choose(const char *program)
{
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        if (text_is_among(text_base_name(program), languages[i].names))
            language = &languages[i];
    char *names = text_copy(language->names);
    report_program = text_next_field(&names, " ");
}

struct command language_compiler(void)
{
    struct command command = {};
    const char *chosen = getenv(language->variable);
    char *rest = text_copy(chosen && *chosen ? chosen : language->compiler);
    const char *separators = access(rest, X_OK) == 0 ? "" : " \t";
    for (char *word; (word = text_next_field(&rest, separators));)
        if (*word)
            COMMAND_ADD(&command, word);
    return command;
}

bool language_compiler_is_gcc(void)
{
    static int status = -1;
    if (status < 0) {
        struct command query = language_compiler();
        COMMAND_ADD(&query, "-dumpspecs");
        query.output = query.errors = "/dev/null";
        status = command_run(&query);
    }
    return status == 0;
}

void add_compile_options(struct command *command)
{
    COMMAND_ADD(command, text_format("-I%s", installed_path("include/rankfold")));
    /* As MPICH's wrapper does. With mpif.h a file passes buffers of several types to one routine. */
    if (language->is_fortran)
        COMMAND_ADD(command, "-fallow-argument-mismatch", "-fallow-invalid-boz");
}

void add_link_options(struct command *command)
{
    const char *folder = installed_path("lib");
    COMMAND_ADD(command, text_format("-L%s", folder), text_format("-Wl,-rpath,%s", folder), "-lrankfold", "-lm");
}

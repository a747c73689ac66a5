#include "smpicc/arguments.h"

#include "base/report.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { LARGEST_RESPONSE_FILE = 64 << 20, DEEPEST_RESPONSE_FILE = 32 };

static const char options_with_value[] =
    "-o -x -D -U -I -L -l -u -T -z -e -B -A -J -include -imacros -isystem -iquote -idirafter -iprefix -iwithprefix "
    "-iwithprefixbefore -isysroot -imultilib -MF -MT -MQ -MJ -Xlinker -Xassembler -Xpreprocessor -Xclang -mllvm "
    "--param "
    "-aux-info -dumpbase -dumpbase-ext -dumpdir -target --sysroot -wrapper -specs -include-pch -rpath "
    "--serialize-diagnostics";

static const struct {
    enum role role;
    const char *whole, *prefixes;
} option_roles[] = {
    {ROLE_STEP, "-c", "-o -x"},
    {ROLE_SIDE_OUTPUT, "-P -C -CC -H -aux-info --serialize-diagnostics", "-M -Wp,-M -save-temps -fopt-info -fdump-"},
    {ROLE_PREPROCESSOR, "-undef -nostdinc -Xpreprocessor", "-D -U -I -A -i -Wp,"},
    {ROLE_LINKER, "-s -u -e -z -r -pie -no-pie -rdynamic -nostdlib -nostartfiles -nodefaultlibs -Xlinker -rpath",
     "-l -L -T -Wl, -shared -static -fuse-ld="},
};

static const char source_suffixes[] =
    ".c .i .s .S .sx .cc .cp .cxx .cpp .CPP .c++ .C .ii .f .for .ftn .F .FOR .fpp .FPP "
    ".FTN .f90 .f95 .f03 .f08 .F90 .F95 .F03 .F08";
static const char header_suffixes[] = ".h .hh .H .hp .hxx .hpp .HPP .h++ .tcc";

static void add_word(struct command *expanded, const char *word, int depth);

/* As gcc reads them: blanks separate words, and quotes and backslashes protect blanks. */
static void add_response_file(struct command *expanded, char *text, int depth)
{
    static const char blanks[] = " \t\r\n";
    for (char *in = text; *(in += strspn(in, blanks));) {
        char *word = in, *out = in, quote = 0;
        for (; *in && (quote || !strchr(blanks, *in)); in++) {
            if (*in == '\\' && in[1])
                *out++ = *++in;
            else if (quote ? *in == quote : *in == '"' || *in == '\'')
                quote = (char)(quote ? 0 : *in);
            else
                *out++ = *in;
        }
        in += *in != '\0';
        *out = '\0';
        add_word(expanded, word, depth + 1);
    }
}

static void add_word(struct command *expanded, const char *word, int depth)
{
    size_t length;
    char *text = *word == '@' ? text_read_file(word + 1, LARGEST_RESPONSE_FILE, &length) : nullptr;
    if (text && depth == DEEPEST_RESPONSE_FILE)
        fatal_at((struct place){word + 1, 0}, "response files are nested more than %d deep", DEEPEST_RESPONSE_FILE);
    if (text)
        add_response_file(expanded, text, depth);
    else
        COMMAND_ADD(expanded, word);
}

static const char *suffix_of(const char *path)
{
    const char *dot = strrchr(text_base_name(path), '.');
    return dot ? dot : "";
}

static enum role role_of(const char *word, const char *language)
{
    if (word[0] != '-' || !word[1])
        return language || text_is_among(suffix_of(word), source_suffixes) ? ROLE_SOURCE : ROLE_LINKER;
    for (size_t i = 0; i < COUNT_OF(option_roles); i++)
        if (text_is_among(word, option_roles[i].whole) || text_starts_with_any(word, option_roles[i].prefixes))
            return option_roles[i].role;
    return ROLE_COMMON;
}

/* Returns whether the word was for smpicc itself. */
static bool take_own_option(struct arguments *arguments, const char *word)
{
    const char *query = word + (text_starts_with(word, "--showme"));
    if (text_is_among(query, "-show -showme -compile-info -compile_info -link-info -link_info")) {
        arguments->show = SHOW_COMMAND;
    } else if (text_is_among(query, "-showme:compile -show-compile-info")) {
        arguments->show = SHOW_COMPILE_OPTIONS;
    } else if (text_is_among(query, "-showme:link -show-link-info")) {
        arguments->show = SHOW_LINK_OPTIONS;
    } else if (text_equal(word, "--smpi-explain")) {
        arguments->explain = true;
    } else if (text_equal(word, "--smpi-count")) {
        arguments->count = true;
    } else if (text_is_among(query, "-version -showme:version")) {
        puts("Rankfold " RANKFOLD_VERSION);
        exit(0);
    } else {
        return text_equal(word, "-trace-call-location");
    }
    return true;
}

static enum goal find_goal(const struct arguments *arguments)
{
    bool has_input = false, compile_only = false;
    VECTOR_EACH (argument, &arguments->all) {
        bool is_header = argument->text[0] != '-' &&
                         (argument->language ? text_ends_with(argument->language, "-header")
                                             : text_is_among(suffix_of(argument->text), header_suffixes));
        if (is_header || text_is_among(argument->text, "-E -S -M -MM -fsyntax-only -### --version --help"))
            return GOAL_OTHER;
        has_input |=
            argument->role == ROLE_SOURCE || argument->text[0] != '-' || text_starts_with(argument->text, "-l");
        compile_only |= text_equal(argument->text, "-c");
    }
    return compile_only ? GOAL_COMPILE : has_input || arguments->show ? GOAL_LINK : GOAL_OTHER;
}

void arguments_parse(struct arguments *arguments, int count, char **words)
{
    struct command expanded = {};
    for (int i = 0; i < count; i++)
        add_word(&expanded, words[i], 0);
    const char *language = nullptr;
    for (size_t i = 0; i < expanded.words.count; i++) {
        const char *word = expanded.words.items[i];
        if (take_own_option(arguments, word))
            continue;
        if (text_is_among(word, "-compiler-version --compiler-version"))
            word = "--version";
        struct argument argument = {role_of(word, language), word, nullptr, language, nullptr};
        if (text_is_among(word, options_with_value)) {
            if (++i == expanded.words.count)
                fatal(STATUS_FAILURE, "missing argument to '%s'", word);
            argument.value = expanded.words.items[i];
        }
        const char *value = argument.value ? argument.value : word + LESSER(strlen(word), 2);
        if (text_starts_with(word, "-o"))
            arguments->output = value;
        if (text_starts_with(word, "-x"))
            language = text_equal(value, "none") ? nullptr : value;
        VECTOR_PUSH(&arguments->all, argument);
    }
    arguments->goal = find_goal(arguments);
}

void arguments_pass(const struct arguments *arguments, int roles, struct command *command)
{
    VECTOR_EACH (argument, &arguments->all)
        if (argument->role & roles)
            COMMAND_ADD(command, argument->text, argument->value);
}

const char *arguments_find(const struct arguments *arguments, const char *prefixes)
{
    const char *found = nullptr;
    VECTOR_EACH (argument, &arguments->all)
        if (text_starts_with_any(argument->text, prefixes))
            found = argument->text;
    return found;
}

bool source_is_c(const struct argument *source)
{
    return source->language ? text_is_among(source->language, "c cpp-output")
                            : text_is_among(suffix_of(source->text), ".c .i");
}

bool source_is_assembly(const struct argument *source)
{
    return source->language ? text_starts_with(source->language, "assembler")
                            : text_is_among(suffix_of(source->text), ".s .S .sx");
}

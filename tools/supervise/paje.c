/* The Paje format, with the types, states and colours that SimGrid's users know. */
#include "supervise/paje.h"

#include "base/options.h"
#include "base/text.h"

#include <errno.h>
#include <math.h>

enum { MOST_DECIMALS = 20, MOST_COMMENT_BYTES = 1 << 20, LONGEST_COMMENT_LINE = 200 };
/* The aliases 1 to 4 are those of the types MPI, MPI_STATE, MPI_LINK and HOST. */
enum { FIRST_VALUE = 5 };

/* A field with a + is there only with sizes. One with a / has its older name after that. */
static const char *const definitions[] = {
    "DefineContainerType Alias Type/ContainerType Name",
    "DefineVariableType Alias Type/ContainerType Name Color",
    "DefineStateType Alias Type/ContainerType Name",
    "DefineEventType Alias Type/ContainerType Name",
    ("DefineLinkType Alias Type/ContainerType StartContainerType/SourceContainerType "
     "EndContainerType/DestContainerType Name"),
    "DefineEntityValue Alias Type/EntityType Name Color",
    "CreateContainer Time Alias Type Container Name",
    "DestroyContainer Time Type Name",
    "SetVariable Time Type Container Value",
    "AddVariable Time Type Container Value",
    "SubVariable Time Type Container Value",
    "SetState Time Type Container Value",
    "PushState Time Type Container Value +Size",
    "PopState Time Type Container",
    "ResetState Time Type Container",
    "StartLink Time Type Container Value StartContainer/SourceContainer Key +Size",
    "EndLink Time Type Container Value EndContainer/DestContainer Key",
    "NewEvent Time Type Container Value",
};

/* In alphabetical order, since a name that is not here takes the first that it contains. */
static const char *const colours[][2] = {
    {"accumulate", "1 0.3 0"},
    {"allgather", "1 0 0"},
    {"allgatherv", "1 0.52 0.52"},
    {"allreduce", "1 0 1"},
    {"alltoall", "0.52 0 1"},
    {"alltoallv", "0.78 0.52 1"},
    {"barrier", "0 0.39 0.78"},
    {"bcast", "0 0.78 0.39"},
    {"computing", "0 1 1"},
    {"exscan", "1 0.54 0.25"},
    {"file_read", "1 1 0.3"},
    {"finalize", "0 1 0"},
    {"gather", "1 1 0"},
    {"gatherv", "1 1 0.52"},
    {"get", "0 1 0.3"},
    {"init", "0 1 0"},
    {"irecv", "1 0.52 0.52"},
    {"isend", "0.52 0.52 1"},
    {"put", "0.3 1 0"},
    {"recv", "1 0 0"},
    {"reduce", "0 1 0"},
    {"reducescatter", "0.52 1 0.52"},
    {"scan", "1 0.58 0.23"},
    {"scatter", "1 0.74 0.54"},
    {"scatterv", "0.52 0 0.52"},
    {"send", "0 0 1"},
    {"sendrecv", "0 1 1"},
    {"sleeping", "0 0.5 0.5"},
    {"test", "0.52 0.52 0"},
    {"wait", "1 1 0"},
    {"waitall", "0.78 0.78 0"},
    {"waitany", "0.78 0.78 0.58"},
    {"win_fence", "1 0 0.3"},
    {"win_flush", "1 0 0.3"},
    {"win_lock", "1 0 0.3"},
    {"win_unlock", "1 0 0.3"},
};

static char *file_comment;
static GPtrArray *values; /* their names */
static int *value_of_site, computing, sleeping;
static double units_a_second;

void paje_prepare(void)
{
    if (options.paje.decimals > MOST_DECIMALS)
        fatal(STATUS_BAD_INPUT, "tracing/precision is at most %d", MOST_DECIMALS);
    const char *path = options.paje.comment_path;
    if (!path)
        return;
    size_t length;
    g_autofree char *bytes = text_read_file(path, MOST_COMMENT_BYTES, &length);
    if (!bytes)
        fatal(STATUS_BAD_INPUT, "cannot read the comment file '%s': %s", path,
              errno == EFBIG ? "it is larger than 1 MiB" : strerror(errno));
    if (strlen(bytes) < length)
        fatal(STATUS_BAD_INPUT, "the comment file '%s' has a null byte: save it as UTF-8", path);
    file_comment = text_copy(bytes + (text_starts_with(bytes, "\xef\xbb\xbf") ? 3 : 0));
}

/* The format has no escapes. */
static char *one_line(const char *bytes)
{
    char *text = g_utf8_make_valid(bytes, -1);
    for (char *next = text; *next; next++)
        if (g_ascii_iscntrl(*next))
            *next = ' ';
    return text;
}

/* Readers have a limit on the length of a line. */
static void write_comment(const char *comment)
{
    g_auto(GStrv) lines = g_strsplit_set(comment ? comment : "", "\r\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *text = g_strchomp(one_line(*line));
        for (const char *rest = text, *end; *rest; rest = end) {
            end = rest;
            for (int count = 0; *end && count < LONGEST_COMMENT_LINE; count++)
                end = g_utf8_next_char(end);
            pen_format("# %.*s\n", (int)(end - rest), rest);
        }
    }
}

static void write_definition(int id)
{
    g_auto(GStrv) words = g_strsplit(definitions[id], " ", -1);
    pen_format("%%EventDef Paje%s %d\n", words[0], id);
    for (char **word = words + 1; *word; word++) {
        char *older = *word + (**word == '+');
        const char *name = strsep(&older, "/");
        const char *type = text_equal(name, "Time")                                            ? "date"
                           : text_equal(name, "Color")                                         ? "color"
                           : text_equal(name, "Size")                                          ? "int"
                           : text_equal(name, "Value") && text_ends_with(words[0], "Variable") ? "double"
                                                                                               : "string";
        if (**word != '+' || options.paje.shows_sizes)
            pen_format("%%       %s %s\n", older && options.paje.is_basic ? older : name, type);
    }
    pen_text("%EndEventDef\n");
}

static const char *colour_of(const char *name)
{
    g_autofree char *key = g_ascii_strdown(name + (text_starts_with(name, "PMPI_") ? strlen("PMPI_") : 0), -1);
    const char *found = nullptr;
    for (size_t i = 0; i < COUNT_OF(colours); i++)
        if (text_equal(key, colours[i][0]) || (!found && strstr(key, colours[i][0])))
            found = colours[i][1];
    return found ? found : "0.5 0.5 0.5";
}

static int value_named(const char *name)
{
    unsigned index;
    if (!g_ptr_array_find_with_equal_func(values, name, g_str_equal, &index)) {
        index = values->len;
        g_ptr_array_add(values, text_copy(name));
        pen_format("5 %u 2 %s \"%s\"\n", FIRST_VALUE + index, name, colour_of(name));
    }
    return FIRST_VALUE + (int)index;
}

static void start(const struct story *story)
{
    g_autofree char *command = g_strjoinv(" ", story->command);
    pen_text("#This file was generated using Rankfold-" RANKFOLD_VERSION "\n");
    write_comment(command);
    write_comment(options.paje.comment);
    write_comment(file_comment);
    for (size_t id = 0; id < COUNT_OF(definitions); id++)
        write_definition((int)id);
    paje_resources_start(story);
    pen_text(options.paje.is_grouped ? "0 1 4 MPI\n" : "0 1 0 MPI\n");
    pen_text("2 2 1 MPI_STATE\n4 3 0 1 1 MPI_LINK\n");
    values = g_ptr_array_new_with_free_func(free);
    value_of_site = NEW_ARRAY(int, story->site_count + 1);
    computing = options.paje.shows_computing ? value_named("computing") : 0;
    sleeping = options.paje.shows_sleeping ? value_named("sleeping") : 0;
    units_a_second = pow(10, (double)options.paje.decimals);
}

void paje_begin_line(const char *event, double date)
{
    pen_decimal(event, rint(date * units_a_second), (int)options.paje.decimals);
}

void paje_create(const char *type, int alias, const char *name, double date)
{
    g_autofree char *text = g_strdelimit(one_line(name), "\"", '\'');
    paje_begin_line("6 ", date);
    pen_format(" %d%s0 \"%s\"\n", alias, type, text);
}

static void add_rank(int rank, int host, double date)
{
    paje_begin_line("6 ", date);
    pen_format(" %d 1 %d \"rank-%d\"\n", rank + 1, paje_parent_on(host), rank);
}

static void add_site(int site, const char *call, const char *file UNUSED, int line UNUSED)
{
    g_autofree char *name = text_format("%s%s", text_starts_with(call, "MPI_") ? "P" : "", call);
    value_of_site[site] = value_named(name);
}

/* 0 for a state that is left out. */
static int value_of(const struct state *state)
{
    if (state->kind == STATE_CALL)
        return value_of_site[state->call->subject];
    return state->kind == STATE_COMPUTING ? computing : sleeping;
}

static void begin_state(const struct state *state)
{
    if (state->kind == STATE_COMPUTING)
        paje_load_host(state->host, 1, state->start);
    if (!value_of(state))
        return;
    paje_begin_line("12 ", state->start);
    pen_integer(" 2 ", state->rank + 1);
    pen_integer(" ", value_of(state));
    if (options.paje.shows_sizes && state->call && state->call->bytes)
        pen_integer(" ", state->call->bytes);
    else if (options.paje.shows_sizes)
        pen_text(" NA");
    pen_text("\n");
}

static void end_state(const struct state *state, double date)
{
    if (state->kind == STATE_COMPUTING)
        paje_load_host(state->host, -1, date);
    if (!value_of(state))
        return;
    paje_begin_line("13 ", date);
    pen_integer(" 2 ", state->rank + 1);
    pen_text("\n");
}

void paje_destroy(const char *type, int alias, double date)
{
    if (options.paje.keeps_containers)
        return;
    paje_begin_line("7 ", date);
    pen_integer(type, alias);
    pen_text("\n");
}

static void end_rank(int rank, double date)
{
    paje_destroy(" 1 ", rank + 1, date);
}

static void message(const struct moment *send, int64_t number, const struct state *side, bool is_delivered, double date)
{
    paje_begin_line(is_delivered ? "16 " : "15 ", date);
    pen_integer(" 3 0 PTP ", side->rank + 1);
    pen_integer(" ", send->rank + 1);
    pen_integer("_", send->subject + 1);
    pen_integer("_", (int32_t)send->number);
    pen_integer("_", number);
    if (options.paje.shows_sizes && !is_delivered)
        pen_integer(" ", send->bytes);
    pen_text("\n");
}

static void finish(const struct story *story UNUSED, double date)
{
    paje_resources_finish(date);
    g_ptr_array_unref(values);
    free(value_of_site);
}

const struct teller paje_teller = {start,  paje_add_host, add_rank, add_site,      end_state,     message,
                                   finish, begin_state,   end_rank, paje_add_link, paje_load_link};

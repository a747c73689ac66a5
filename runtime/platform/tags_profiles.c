/* The tags and attributes that attach profiles to hosts and links. */
#include "base/text.h"
#include "platform/profile.h"
#include "platform/tags.h"

struct trace {
    char *name;
    double periodicity;
    struct profile *profile;
};

struct connection {
    char *trace, *element;
    enum profile_kind kind;
    struct place place;
};

static VECTOR(struct trace *) traces;
static VECTOR(struct connection) connections;
static struct names trace_names;

static struct profile *profile_named_by(const struct element *element, const char *attribute)
{
    const char *path = element_text(element, attribute, "");
    return *path ? profile_load(path, 0, element->place) : nullptr;
}

/* Version 3 could declare a host or link that starts switched off. */
static struct profile *read_state(const struct element *element)
{
    static const char *const states[] = {"ON", "OFF", nullptr};
    bool is_off = element_choice(element, "state", states, "ON");
    if (is_off && *element_text(element, "state_file", ""))
        fatal_at(element->place, "state=\"OFF\" cannot go with a state_file: start that file with the line '0 0'");
    return is_off ? profile_parse("0 0", 0, element->place) : profile_named_by(element, "state_file");
}

static void attach_to_cable(struct profile *profile, enum profile_kind kind, struct cable cable)
{
    if (!profile)
        return;
    profile_attach_link(profile, kind, cable.halves[0]);
    if (cable.halves[1] != cable.halves[0])
        profile_attach_link(profile, kind, cable.halves[1]);
}

void read_host_profiles(const struct element *element, struct host *host)
{
    struct profile *speed = profile_named_by(element, element_spelling(element, "speed_file", "availability_file"));
    struct profile *state = read_state(element);
    if (speed)
        profile_attach_host(speed, PROFILE_SPEED, host);
    if (state)
        profile_attach_host(state, PROFILE_HOST_STATE, host);
}

void read_link_profiles(const struct element *element, struct cable cable)
{
    attach_to_cable(profile_named_by(element, "bandwidth_file"), PROFILE_BANDWIDTH, cable);
    attach_to_cable(profile_named_by(element, "latency_file"), PROFILE_LATENCY, cable);
    attach_to_cable(read_state(element), PROFILE_LINK_STATE, cable);
}

void open_trace(struct element *element)
{
    struct trace *trace = element->object = NEW(struct trace);
    VECTOR_PUSH(&traces, trace);
    trace->name = text_copy(element_text(element, "id", nullptr));
    if (!names_add(&trace_names, trace->name, trace))
        fatal_at(element->place, "the trace '%s' is declared twice", trace->name);
    const char *periodicity = element_text(element, "periodicity", "0"), *path = element_text(element, "file", "");
    if (!text_to_number(periodicity, &trace->periodicity))
        fatal_at(element->place, "bad periodicity '%s': expected a number of seconds", periodicity);
    if (*path)
        trace->profile = profile_load(path, trace->periodicity, element->place);
    element_keep_text(element);
}

void close_trace(struct element *element)
{
    struct trace *trace = element->object;
    if (!trace->profile)
        trace->profile = profile_parse(element_content(element), trace->periodicity, element->place);
}

void open_trace_connect(struct element *element)
{
    /* In the order of enum profile_kind, and then version 3's word for the first. */
    static const char *const kinds[] = {"SPEED", "HOST_AVAIL", "BANDWIDTH", "LATENCY", "LINK_AVAIL", "POWER", nullptr};
    int kind = element_choice(element, "kind", kinds, "HOST_AVAIL");
    VECTOR_PUSH(&connections, (struct connection){text_copy(element_text(element, "trace", nullptr)),
                                                  text_copy(element_text(element, "element", nullptr)),
                                                  kind > PROFILE_LINK_STATE ? PROFILE_SPEED : (enum profile_kind)kind,
                                                  element->place});
}

static void connect_trace(const struct connection *connection)
{
    const struct trace *trace = names_find(&trace_names, connection->trace, false);
    if (!trace)
        fatal_at(connection->place, "no trace '%s' is declared", connection->trace);
    if (connection->kind == PROFILE_SPEED || connection->kind == PROFILE_HOST_STATE) {
        struct host *host = platform_find_host(connection->element);
        if (!host)
            fatal_at(connection->place, "no host '%s' is declared", connection->element);
        profile_attach_host(trace->profile, connection->kind, host);
    } else {
        struct cable cable = platform_find_cable(connection->element);
        if (!cable.halves[0])
            fatal_at(connection->place, "no link '%s' is declared", connection->element);
        attach_to_cable(trace->profile, connection->kind, cable);
    }
}

void connect_traces(void)
{
    VECTOR_EACH (connection, &connections) {
        connect_trace(connection);
        free(connection->trace);
        free(connection->element);
    }
    connections.count = 0;
    names_clear(&trace_names);
}

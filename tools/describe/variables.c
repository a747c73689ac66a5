/* Lists MPI_T's variables and events by category, through MPI_T itself. */
#include "describe/variables.h"

#include <jansson.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_BYTES = 256, MOST_MEMBERS = 256 };

struct entry {
    char name[TEXT_BYTES], description[TEXT_BYTES];
    int name_length, description_length, binding;
    MPI_Datatype type;
};

static const struct entry blank = {.name_length = TEXT_BYTES, .description_length = TEXT_BYTES};

static json_t *entry_object(const struct entry *entry, const char *kind)
{
    const char *type = entry->type == MPI_INT                  ? "int"
                       : entry->type == MPI_DOUBLE             ? "double"
                       : entry->type == MPI_CHAR               ? "text"
                       : entry->type == MPI_UNSIGNED_LONG_LONG ? "unsigned long long"
                                                               : "event";
    return json_pack("{ss ss ss sb ss}", "name", entry->name, "kind", kind, "type", type, "per_communicator",
                     entry->binding == MPI_T_BIND_MPI_COMM, "description", entry->description);
}

static json_t *control_object(int index)
{
    struct entry entry = blank;
    int scope;
    MPI_T_cvar_get_info(index, entry.name, &entry.name_length, nullptr, &entry.type, nullptr, entry.description,
                        &entry.description_length, &entry.binding, &scope);
    return entry_object(&entry, scope == MPI_T_SCOPE_CONSTANT ? "constant" : "writable");
}

static json_t *performance_object(int index)
{
    static const char *const classes[] = {"state",         "level",   "size",      "percentage", "high watermark",
                                          "low watermark", "counter", "aggregate", "timer",      "generic"};
    struct entry entry = blank;
    int class;
    MPI_T_pvar_get_info(index, entry.name, &entry.name_length, nullptr, &class, &entry.type, nullptr, entry.description,
                        &entry.description_length, &entry.binding, nullptr, nullptr, nullptr);
    return entry_object(&entry, classes[class - MPI_T_PVAR_CLASS_STATE]);
}

static json_t *event_object(int index)
{
    struct entry entry = blank;
    MPI_T_event_get_info(index, entry.name, &entry.name_length, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr,
                         entry.description, &entry.description_length, &entry.binding);
    return entry_object(&entry, "event");
}

static json_t *members(int category, int (*list)(int, int, int *), json_t *(*object_of)(int))
{
    int indices[MOST_MEMBERS + 1];
    memset(indices, -1, sizeof indices);
    list(category, MOST_MEMBERS, indices);
    json_t *array = json_array();
    for (const int *index = indices; *index >= 0; index++)
        json_array_append_new(array, object_of(*index));
    return array;
}

static json_t *category_object(int index)
{
    struct entry entry = blank;
    MPI_T_category_get_info(index, entry.name, &entry.name_length, entry.description, &entry.description_length,
                            nullptr, nullptr, nullptr);
    return json_pack("{ss ss so so so so}", "name", entry.name, "description", entry.description, "control_variables",
                     members(index, MPI_T_category_get_cvars, control_object), "performance_variables",
                     members(index, MPI_T_category_get_pvars, performance_object), "events",
                     members(index, MPI_T_category_get_events, event_object), "categories",
                     members(index, MPI_T_category_get_categories, category_object));
}

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void print_category(const json_t *category, int indent)
{
    static const char *const lists[] = {"control_variables", "performance_variables", "events"};
    size_t index;
    const json_t *member;
    printf("%*s%s: %s\n", indent, "", text_in(category, "name"), text_in(category, "description"));
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++)
        json_array_foreach(json_object_get(category, lists[list]), index, member)
            printf("%*s%-32s %-14s %s%s\n", indent + 2, "", text_in(member, "name"), text_in(member, "kind"),
                   text_in(member, "description"),
                   json_is_true(json_object_get(member, "per_communicator")) ? " (per communicator)" : "");
    json_array_foreach(json_object_get(category, "categories"), index, member) print_category(member, indent + 2);
}

void print_variables(bool as_json)
{
    int root;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){});
    MPI_T_category_get_index("rankfold", &root);
    json_t *tree = category_object(root);
    if (as_json) {
        json_dumpf(tree, stdout, JSON_INDENT(2));
        putchar('\n');
    } else {
        print_category(tree, 0);
    }
    json_decref(tree);
    MPI_T_finalize();
}

#include "trace/description.h"

#include "base/text.h"
#include "mpi/meeting.h"
#include "mpi/topology.h"

#include <string.h>

/* By SimGrid's id. Its pair types count their padding, and ids 44 and 45 have the sizes that it gives them. */
const unsigned char simgrid_type_bytes[SIMGRID_TYPE_COUNT] = {
    8, 4,  1,  2, 8, 4, 1,  8,  1, 1, 2, 4,  8, 8,  16, 4, 1, 1, 2, 4,  8,  1, 2, 4,  8,  8, 16, 32, 8, 8,
    8, 16, 16, 8, 8, 8, 16, 16, 4, 4, 8, 16, 8, 16, 16, 4, 2, 4, 8, 16, 32, 1, 8, 16, 32, 0, 0,  1,  8, 8};

struct description *describe(struct signature *signature)
{
    if (signature->description)
        return signature->description;
    struct description *description = signature->description = NEW(struct description);
    char *rest = text_copy(signature->text), *name = strsep(&rest, " ");
    if (text_ends_with(name, "_c"))
        name[strlen(name) - 2] = '\0';
    *description = (struct description){name, signature, .is_replayable = true, .moves_data = strstr(name, "arrier")};
    for (char *word; (word = strsep(&rest, " "));) {
        struct parameter *parameter = &description->parameters[description->count++];
        parameter->name = strsep(&word, ":");
        parameter->field = (enum field)strsep(&word, ":")[0];
        parameter->length = word;
        description->is_replayable &= parameter->field != FIELD_UNKNOWN;
        description->moves_data |= parameter->field == FIELD_TYPE || parameter->field == FIELD_TYPES;
    }
    return description;
}

int description_find(const struct description *description, const char *name)
{
    for (int i = 0; i < description->count; i++)
        if (text_equal(description->parameters[i].name, name))
            return i;
    return -1;
}

static int64_t length_in_comm(const struct description *description, const union argument *arguments,
                              const char *length)
{
    const struct comm *comm = process_find_comm(arguments[description_find(description, "comm")].pointer);
    const struct topology *topology = comm ? comm_topology(comm) : nullptr;
    if (text_is_among(length, "sources destinations"))
        return topology ? topology_degree(topology, comm->rank, *length == 's' ? EDGES_IN : EDGES_OUT) : 0;
    if (text_equal(length, "dimensions"))
        return topology ? topology->first_count : 0;
    if (!comm || (text_equal(length, "send_peers") && arguments[0].pointer == MPI_IN_PLACE))
        return 0;
    if (text_equal(length, "root_peers") &&
        arguments[description_find(description, "root")].number != (comm_is_inter(comm) ? MPI_ROOT : comm->rank))
        return 0;
    return text_equal(length, "members") ? comm->local.size : comm->remote.size;
}

int64_t description_length(const struct description *description, const union argument *arguments, int position)
{
    const char *length = description->parameters[position].length;
    int named = description_find(description, length);
    if (named >= 0)
        return GREATER(arguments[named].number, 0);
    if (text_equal(length, "triples"))
        return 3 * GREATER(arguments[position - 1].number, 0);
    if (!text_is_among(length, "last_before sum_before"))
        return length_in_comm(description, arguments, length);
    int64_t result = 0;
    for (int64_t i = 0, count = description_length(description, arguments, position - 1); i < count; i++)
        result = (*length == 's' ? result : 0) + array_entry(FIELD_INTS, arguments[position - 1].pointer, i);
    return GREATER(result, 0);
}

static const char *const known_texts[] = {"mpi://WORLD", "mpi://SELF", "native", "internal", "external32"};

int64_t text_number(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(known_texts); i++)
        if (text_equal(text, known_texts[i]))
            return (int64_t)i;
    return (int64_t)(meeting_key_of_text(text) >> 24 | 1 << 24);
}

const char *text_of_number(int64_t number)
{
    return number >= 0 && number < (int64_t)COUNT_OF(known_texts) ? known_texts[number] : nullptr;
}

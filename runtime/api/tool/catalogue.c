/* Counting and finding variables and events, and their categories. None comes or goes during a run. */
#include "api/tool/tool.h"
#include "base/map.h"
#include "base/text.h"
#include "mpi/meeting.h"

static const struct listing categories[CATEGORY_COUNT] = {
    [CATEGORY_ALL] = {"rankfold", "Everything", CATEGORY_COUNT, 0},
    [CATEGORY_RUN] = {"run", "The job and its platform", CATEGORY_ALL, 0},
    [CATEGORY_COMMUNICATION] = {"communication", "Whatever passes between ranks", CATEGORY_ALL, 0},
    [CATEGORY_NETWORK] = {"network", "Links and what they carry", CATEGORY_COMMUNICATION, 0},
    [CATEGORY_MESSAGES] = {"messages", "Protocols, matching and waiting", CATEGORY_COMMUNICATION, 0},
    [CATEGORY_COLLECTIVES] = {"collectives", "Collective calls and their algorithms", CATEGORY_COMMUNICATION, 0},
    [CATEGORY_COMPUTATION] = {"computation", "The time between MPI calls", CATEGORY_ALL, 0},
    [CATEGORY_FILES] = {"files", "MPI-IO and traces", CATEGORY_ALL, 0},
    [CATEGORY_MEMORY] = {"memory", "Folding, stacks and per-rank storage", CATEGORY_ALL, 0},
};

static bool category_listing(int index, struct listing *listing)
{
    *listing = categories[(size_t)index < CATEGORY_COUNT ? index : 0];
    return (size_t)index < CATEGORY_COUNT;
}

static bool (*const listers[CATALOGUE_COUNT])(int, struct listing *) = {control_listing, performance_listing,
                                                                        event_listing, category_listing};

static uint64_t key_of(int catalogue, const char *name, int class)
{
    return meeting_key(meeting_key_of_text(name), map_pair(catalogue, class));
}

/* Each maps its keys to an index + 1. */
static const struct map *names_in(int catalogue)
{
    static struct map names[CATALOGUE_COUNT];
    struct listing listing;
    for (size_t index = names[catalogue].count; listers[catalogue]((int)index, &listing); index++)
        map_put(&names[catalogue], key_of(catalogue, listing.name, listing.class), (void *)(index + 1));
    return &names[catalogue];
}

static int give_required(int *place, int value)
{
    TOOL_GIVE(place, value);
    return place ? MPI_SUCCESS : MPI_T_ERR_INVALID;
}

int api_t_count(int catalogue, int *count)
{
    return give_required(count, (int)names_in(catalogue)->count);
}

static int find(int catalogue, const char *name, int class, int *index)
{
    if (!name)
        return MPI_T_ERR_INVALID;
    int found = (int)(uintptr_t)map_get(names_in(catalogue), key_of(catalogue, name, class)) - 1;
    struct listing listing;
    return listers[catalogue](found, &listing) && text_equal(listing.name, name) ? give_required(index, found)
                                                                                 : MPI_T_ERR_INVALID_NAME;
}

int api_t_find(int catalogue, const char *name, int *index)
{
    return find(catalogue, name, 0, index);
}

int api_t_pvar_get_index(const char *name, int var_class, int *index)
{
    return find(CATALOGUE_PERFORMANCE, name, var_class, index);
}

/* Stores the first `room` of them, and returns how many there are. */
static int list_members(int catalogue, int category, int room, int *indices)
{
    struct listing listing;
    int count = 0;
    for (int index = 0; listers[catalogue](index, &listing); index++) {
        if ((int)listing.category != category)
            continue;
        if (count < room)
            indices[count] = index;
        count++;
    }
    return count;
}

int api_t_members(int catalogue, int category, int len, int *indices)
{
    if ((size_t)category >= CATEGORY_COUNT)
        return MPI_T_ERR_INVALID_INDEX;
    if (len < 0 || (len && !indices))
        return MPI_T_ERR_INVALID;
    list_members(catalogue, category, len, indices);
    return MPI_SUCCESS;
}

int api_t_category_get_info(int category, char *name, int *name_len, char *desc, int *desc_len, int *num_cvars,
                            int *num_pvars, int *num_categories)
{
    if ((size_t)category >= CATEGORY_COUNT)
        return MPI_T_ERR_INVALID_INDEX;
    tool_give_text(categories[category].name, name, name_len);
    tool_give_text(categories[category].description, desc, desc_len);
    TOOL_GIVE(num_cvars, list_members(CATALOGUE_CONTROLS, category, 0, nullptr));
    TOOL_GIVE(num_pvars, list_members(CATALOGUE_PERFORMANCE, category, 0, nullptr));
    TOOL_GIVE(num_categories, list_members(CATALOGUE_CATEGORIES, category, 0, nullptr));
    return MPI_SUCCESS;
}

int api_t_category_get_num_events(int category, int *num_events)
{
    return (size_t)category < CATEGORY_COUNT
               ? give_required(num_events, list_members(CATALOGUE_EVENTS, category, 0, nullptr))
               : MPI_T_ERR_INVALID_INDEX;
}

int api_t_category_changed(int *update_number)
{
    return give_required(update_number, 1);
}

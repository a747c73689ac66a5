#include "mpi/origin.h"

#include "base/text.h"
#include "mpi/process.h"

#include <string.h>

struct place origin_place(struct origin origin, const struct rank *rank)
{
    return rank && rank->process->place ? *rank->process->place : symbols_find(origin.site).place;
}

bool calls_are_alike(const char *a, const char *b)
{
    if (a == b)
        return true;
    size_t length = strlen(a) - (text_ends_with(a, "_c") ? 2 : 0);
    return strncmp(a, b, length) == 0 && (!b[length] || text_equal(b + length, "_c"));
}

/* State that the tests build as an object, an archive, a shared library or a plugin, with or without smpicc. */
#include <stdlib.h>

int part_total = 5, *part_pointer = &part_total;
extern int host_value;
static int *host_pointer = &host_value, *allocated;
static char large[1 << 20];

__attribute__((constructor)) static void set_up(void)
{
    allocated = calloc(1, sizeof *allocated);
}

__attribute__((destructor)) static void tear_down(void)
{
    free(allocated);
}

void part_add(int amount)
{
    *part_pointer += amount;
    *allocated += amount;
    large[sizeof large / 2] = (char)amount;
}

int part_holds(int amount)
{
    return part_total == 5 + amount && *allocated == amount && large[sizeof large / 2] == amount &&
           host_value == amount && host_pointer == &host_value;
}

/* Uses part.c: linked in, or with PLUGIN defined, through dlopen(). */
#include "../check.h"

#include <dlfcn.h>

int host_value;

static void exercise(void (*add)(int), int (*holds)(int), int *total)
{
    add(host_value = rank + 1);
    MPI_Barrier(WORLD);
    CHECK(holds(rank + 1) && *total == 6 + rank);
    /* The message is copied while its buffer's owner is not running. */
    MPI_Sendrecv_replace(total, 1, MPI_INT, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(*total == 6 + (rank + size - 1) % size);
}

#ifdef PLUGIN
/* The second round finds the plugin as new. */
static void use(void)
{
    for (int round = 0; round < 2; round++) {
        void *plugin = dlopen(PLUGIN, RTLD_NOW);
        CHECK(plugin != NULL);
        exercise((void (*)(int))dlsym(plugin, "part_add"), (int (*)(int))dlsym(plugin, "part_holds"),
                 dlsym(plugin, "part_total"));
        dlclose(plugin);
    }
}
#else
extern int part_total;
void part_add(int amount);
int part_holds(int amount);

static void use(void)
{
    exercise(part_add, part_holds, &part_total);
}
#endif

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(use), {0}};
    return run_case(cases, argc, argv);
}

/* Functions with hidden state, rebuilt on their reentrant twins. */
#include "rank/libc_state.h"
#include "rank/real.h"

#include <string.h>

enum { RANDOM_TABLE_BYTES = 128 }; /* the library's default, which gives its default sequence */

static struct libc_state *state(void)
{
    static struct libc_state outside_ranks;
    return running_rank ? libc_state() : &outside_ranks;
}

static struct random_data *generator(void)
{
    struct libc_state *own = state();
    if (!own->random_table) {
        own->random_table = memory_allocate(RANDOM_TABLE_BYTES);
        initstate_r(1, own->random_table, RANDOM_TABLE_BYTES, &own->random);
    }
    return &own->random;
}

EXPORT long random(void)
{
    int32_t value;
    random_r(generator(), &value);
    return value;
}

EXPORT int rand(void)
{
    int32_t value;
    random_r(generator(), &value);
    return value;
}

EXPORT void srandom(unsigned seed)
{
    srandom_r(seed, generator());
}

EXPORT void srand(unsigned seed)
{
    srandom_r(seed, generator());
}

static char *replace_table(int result, char *table)
{
    if (result != 0)
        return nullptr;
    char *former = state()->random_table;
    state()->random_table = table;
    return former;
}

EXPORT char *initstate(unsigned seed, char *statebuf, size_t statelen)
{
    return replace_table(initstate_r(seed, statebuf, statelen, generator()), statebuf);
}

EXPORT char *setstate(char *statebuf)
{
    return replace_table(setstate_r(statebuf, generator()), statebuf);
}

EXPORT double drand48(void)
{
    double value;
    drand48_r(&state()->drand48, &value);
    return value;
}

EXPORT long lrand48(void)
{
    long value;
    lrand48_r(&state()->drand48, &value);
    return value;
}

EXPORT long mrand48(void)
{
    long value;
    mrand48_r(&state()->drand48, &value);
    return value;
}

EXPORT void srand48(long seedval)
{
    srand48_r(seedval, &state()->drand48);
}

EXPORT unsigned short *seed48(unsigned short seed16v[3])
{
    seed48_r(seed16v, &state()->drand48);
    return state()->drand48.__old_x;
}

EXPORT void lcong48(unsigned short param[7])
{
    lcong48_r(param, &state()->drand48);
}

EXPORT char *strtok(char *restrict s, const char *restrict delim)
{
    return s || state()->next_token ? strtok_r(s, delim, &state()->next_token) : nullptr;
}

EXPORT struct tm *gmtime(const time_t *timer)
{
    return gmtime_r(timer, &state()->date);
}

EXPORT struct tm *localtime(const time_t *timer)
{
    tzset();
    return localtime_r(timer, &state()->date);
}

// NOLINTBEGIN(bugprone-unsafe-functions): these stand in for them
EXPORT char *asctime(const struct tm *tp)
{
    return asctime_r(tp, state()->date_text);
}

EXPORT char *ctime(const time_t *timer)
{
    struct tm *date = localtime(timer);
    return date ? asctime(date) : nullptr;
}
// NOLINTEND(bugprone-unsafe-functions)

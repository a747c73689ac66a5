/*
 * getopt() hides its position, and has no reentrant twin. When another rank has used it since, a rank's scan is
 * replayed from its start, which keeps the library's own behaviour and messages.
 */
#include "rank/libc_state.h"
#include "rank/real.h"

#include <getopt.h>
#include <string.h>

int __posix_getopt(int argc, char *const *argv, const char *options);

enum dialect { DIALECT_GNU, DIALECT_POSIX, DIALECT_LONG, DIALECT_LONG_ONLY };

struct option_call {
    enum dialect dialect;
    int count;
    char *const *arguments;
    const char *letters;
    const struct option *long_options;
    int *long_index;
};

struct option_scan {
    char *const *arguments;
    int count;
    char **first_order;  /* the scan permutes the arguments */
    VECTOR(int) indices; /* optind before each call so far */
};

static const struct rank *last_user;

static int call_library(const struct option_call *call)
{
    switch (call->dialect) {
    case DIALECT_GNU:
        return REAL(getopt)(call->count, call->arguments, call->letters);
    case DIALECT_POSIX:
        return REAL(__posix_getopt)(call->count, call->arguments, call->letters);
    case DIALECT_LONG:
        return REAL(getopt_long)(call->count, call->arguments, call->letters, call->long_options, call->long_index);
    default:
        return REAL(getopt_long_only)(call->count, call->arguments, call->letters, call->long_options,
                                      call->long_index);
    }
}

static void replay(const struct option_scan *scan, struct option_call call)
{
    int index = optind, errors = opterr;
    opterr = 0;
    /* A scan of no arguments resets the library. */
    struct option_call reset = {call.dialect, 1, call.arguments, call.letters, call.long_options, nullptr};
    optind = 0;
    call_library(&reset);

    VECTOR(struct option) harmless = {}; /* they set no flag again */
    for (const struct option *option = call.long_options; option && option->name; option++)
        VECTOR_PUSH(&harmless, (struct option){option->name, option->has_arg, nullptr, option->val});
    VECTOR_PUSH(&harmless, (struct option){});
    call.long_options = call.long_options ? harmless.items : nullptr;
    call.long_index = nullptr;
    if (memcmp(call.arguments, scan->first_order, call.count * sizeof(char *)) != 0)
        memcpy((char **)call.arguments, scan->first_order, call.count * sizeof(char *));
    VECTOR_EACH (earlier, &scan->indices) {
        optind = *earlier;
        call_library(&call);
    }
    free(harmless.items);
    optind = index;
    opterr = errors;
}

static int scan_next(struct option_call call)
{
    if (!running_rank || call.count < 1)
        return call_library(&call);
    if (!libc_state()->option_scan)
        libc_state()->option_scan = NEW(struct option_scan);
    struct option_scan *scan = libc_state()->option_scan;
    if (scan->arguments != call.arguments || scan->count != call.count ||
        optind < scan->indices.items[scan->indices.count - 1]) {
        free(scan->first_order);
        scan->arguments = call.arguments;
        scan->count = call.count;
        scan->first_order = memory_duplicate(call.arguments, call.count * sizeof(char *));
        scan->indices.count = 0;
    }
    if (last_user != running_rank)
        replay(scan, call);
    last_user = running_rank;
    VECTOR_PUSH(&scan->indices, optind);
    int result = call_library(&call);
    if (result == -1)
        scan->arguments = nullptr;
    return result;
}

EXPORT int getopt(int argc, char *const *argv, const char *shortopts)
{
    return scan_next((struct option_call){DIALECT_GNU, argc, argv, shortopts, nullptr, nullptr});
}

EXPORT int __posix_getopt(int argc, char *const *argv, const char *options)
{
    return scan_next((struct option_call){DIALECT_POSIX, argc, argv, options, nullptr, nullptr});
}

EXPORT int getopt_long(int argc, char *const *argv, const char *shortopts, const struct option *longopts, int *longind)
{
    return scan_next((struct option_call){DIALECT_LONG, argc, argv, shortopts, longopts, longind});
}

EXPORT int getopt_long_only(int argc, char *const *argv, const char *shortopts, const struct option *longopts,
                            int *longind)
{
    return scan_next((struct option_call){DIALECT_LONG_ONLY, argc, argv, shortopts, longopts, longind});
}

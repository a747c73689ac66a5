/* MPI calls as data, for whoever watches them or makes them from a record. Generated for each call that a trace needs.
 */
#pragma once

#include "api/call.h"

union argument {
    int64_t number;
    void *pointer;
};

/* What an argument means to a trace. tools/bindings/c_binding.py writes these letters. */
enum field {
    FIELD_NUMBER = 'n',
    FIELD_BUFFER = 'b',

    FIELD_TEXT = 't',
    FIELD_TYPE = 'y',
    FIELD_OP = 'o',
    FIELD_HANDLE = 'h',
    FIELD_HELD = 'H', /* a pointer to a handle, which the call may free */
    FIELD_MADE = 'M', /* a pointer for a new handle */
    FIELD_INTS = 'I',
    FIELD_WIDE_INTS = 'W',
    FIELD_TYPES = 'Y',
    /* The rest make no difference to the time. */
    FIELD_ZEROES = 'z',
    FIELD_RESULT = 'r',
    FIELD_INFO = 'i',
    FIELD_ERRHANDLER = 'e',
    FIELD_UNKNOWN = 'x',
};

enum { MOST_PARAMETERS = 16 };

struct signature {
    const char *text; /* "NAME parameter:letter[:length] ...": one string, so that loading relocates little */
    int (*run)(const union argument *arguments);
    bool is_local;
    struct description *description; /* for the observer */
};

extern struct signature signatures[];
extern const size_t signature_count;

struct request;

/* If there is one, it gets each call that has a signature, and must pass it to call_forward(). */
struct observer {
    int (*call)(struct signature *signature, union argument *arguments);
    /* A wait or a test has found the request complete. */
    void (*completion)(const struct request *request);
};

extern const struct observer *observer;
extern THREAD_LOCAL bool call_is_forwarded;

static inline int call_forward(const struct signature *signature, const union argument *arguments)
{
    call_is_forwarded = observer != nullptr;
    return signature->run(arguments);
}

static inline bool call_is_observed(const void *return_address)
{
    if (LIKELY(!observer))
        return false;
    if (!is_runtime_code(return_address))
        call_outer_site = return_address;
    bool is_observed = !call_is_forwarded;
    call_is_forwarded = false;
    return is_observed;
}

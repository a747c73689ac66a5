/*
 * Profiles: how a speed, a bandwidth, a latency or a state changes with the date.
 *
 * A profile sets no timer. Whoever uses the host or link asks for the present value and for the date of the next.
 */
#pragma once

#include "platform/platform.h"

enum profile_kind { PROFILE_SPEED, PROFILE_HOST_STATE, PROFILE_BANDWIDTH, PROFILE_LATENCY, PROFILE_LINK_STATE };

/*
 * Both end the run on bad input. A `periodicity` above 0 repeats the list, unless the text says otherwise. A file is
 * sought in the working directory, beside `declared.file`, and in the folders of the option `path`.
 */
struct profile *profile_load(const char *path, double periodicity, struct place declared);
struct profile *profile_parse(const char *text, double periodicity, struct place start);

/* A profile may serve several hosts and links. */
void profile_attach_host(struct profile *profile, enum profile_kind kind, struct host *host);
void profile_attach_link(struct profile *profile, enum profile_kind kind, struct link *link);

struct reading {
    double value;
    double since, until; /* `until` is infinite after the last change */
    struct place place;  /* of the line that gave the value */
};

/*
 * What holds after the changes before `horizon`, which must not decrease from one call to the next. That is `initial`
 * until the first change, and for a null profile.
 */
struct reading profile_read(struct profile *profile, double horizon, double initial);

/* The stream from which the supervisor writes timelines: moments of one size, in the order of their dates. */
#pragma once

#include "base/base.h"

/* Holds the number of the descriptor of the stream's file. */
#define MOMENTS_VARIABLE "RANKFOLD_MOMENTS"

enum moment_kind {
    MOMENT_RANK,  /* the ranks come in order; its host has a name, a speed and `number` cores; `subject` is whether it
                     computes at once */
    MOMENT_SITE,  /* so do the sites; its texts are the call's name and the file, and `number` is the line */
    MOMENT_ENTER, /* `subject` is the site, and `number` the line that a replay has reached */
    MOMENT_SLEEP, /* outside any call */
    MOMENT_LEAVE, /* the call or the sleep is over */
    MOMENT_SEND,  /* `subject` is the receiver */
    MOMENT_DELIVERY, /* `number` is the position of the send in the stream */
    MOMENT_LINK,     /* `subject` is its number; its texts are its name, and its bandwidth and latency */
    MOMENT_LOAD,     /* a message sets out over the link `subject`; the supervisor turns its bytes into a rate */
    MOMENT_UNLOAD,   /* it arrives; it made `subject` loads, from the position `number` on */
    MOMENT_EXIT,
    MOMENT_END, /* of the run */
};

struct moment {
    double date;
    int64_t bytes; /* of a message; or of the texts, which end with null bytes and fill whole moments after this one */
    int32_t rank, subject;
    uint32_t number; /* for a send, its tag */
    uint8_t kind;
    bool is_in_background; /* a send that no call of the rank's is making */
    bool is_shown;         /* a delivery, and once the supervisor has seen that, its send; likewise a load */
};

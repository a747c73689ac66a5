/* The time that reading and writing take, on a declared disk or on the default parallel file system. */
#pragma once

#include "engine/engine.h"
#include "platform/disk.h"

struct storage_work {
    int64_t bytes, pieces; /* a piece is contiguous in its file */
    bool is_write;
};

/* A null disk is the default file system. */
void storage_start(struct disk *disk, struct host *client, struct storage_work work, struct event *done);

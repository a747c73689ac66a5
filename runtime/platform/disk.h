/* The disks that a platform declares, and where its hosts mount them. */
#pragma once

#include "platform/platform.h"

struct disk {
    char *name;
    struct host *host;
    double read_bandwidth, write_bandwidth;
    struct resource *resource; /* for the model of storage */
};

struct mount {
    struct mount *next;
    char *folder;
    struct disk *disk;
};

void disks_begin(void);
/* The disk is mounted at the root until its folder is changed. */
struct mount *disk_declare(struct host *host, const char *name, double read_bandwidth, double write_bandwidth);
void disk_mount_at(struct mount *mount, const char *folder);
/* `text` is FOLDER:DISK:HOST, and may name a host that is declared later. */
void disk_mount_remote(struct host *host, const char *text, struct place place);
void disks_end(void);

/*
 * The one that the host mounts at the longest prefix of the path; else its first, else the platform's first. Null if
 * the platform has none.
 */
struct disk *disk_holding(const struct host *host, const char *path);

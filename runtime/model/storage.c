#include "model/storage.h"

#include "model/network.h"
#include "model/sharing.h"

#include <math.h>

/* The disk and the network work at the same time, and the slower one ends the access. */
struct remote_access {
    struct leg {
        struct event end;
        struct remote_access *access;
    } disk, network;
    int running;
    struct event *done;
};

static struct path_step step_through(struct resource **resource, double capacity)
{
    if (!*resource)
        *resource = resource_create(capacity);
    return (struct path_step){*resource, FULL_WEIGHT};
}

static void start_flow(struct path_step *steps, uint32_t count, double delay, double amount, struct event *done)
{
    struct path path = {.penalty = 1, .cap = INFINITY, .count = count, .steps = steps};
    path_finish(&path);
    flow_start(&path, delay, amount, done);
}

static void start_on_default(struct host *client, struct storage_work work, struct event *done)
{
    static struct resource *servers;
    struct path_step steps[] = {step_through(&servers, options.io_bandwidth),
                                step_through(&client->storage_link, options.io_host_bandwidth)};
    start_flow(steps, COUNT_OF(steps), (double)work.pieces * options.io_latency, (double)work.bytes, done);
}

/* Reads and writes share the disk's time, so a write counts as the read that would take as long. */
static void start_on_disk(struct disk *disk, struct storage_work work, struct event *done)
{
    struct path_step step = step_through(&disk->resource, disk->read_bandwidth);
    double scale = work.is_write ? disk->read_bandwidth / disk->write_bandwidth : 1;
    start_flow(&step, 1, 0, (double)work.bytes * scale, done);
}

static void end_leg(struct event *end)
{
    struct remote_access *access = CONTAINER_OF(end, struct leg, end)->access;
    if (--access->running > 0)
        return;
    event_post(access->done);
    free(access);
}

void storage_start(struct disk *disk, struct host *client, struct storage_work work, struct event *done)
{
    if (!disk) {
        start_on_default(client, work, done);
    } else if (disk->host == client) {
        start_on_disk(disk, work, done);
    } else {
        struct remote_access *access = NEW(struct remote_access);
        struct leg leg = {{.fire = end_leg}, access};
        *access = (struct remote_access){leg, leg, 2, done};
        start_on_disk(disk, work, &access->disk.end);
        network_send(work.is_write ? client : disk->host, work.is_write ? disk->host : client, work.bytes,
                     &access->network.end);
    }
}

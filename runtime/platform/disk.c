#include "platform/disk.h"

#include "base/text.h"

#include <string.h>

struct remote_mount {
    struct mount *mount;
    const char *disk_name, *host_name;
    struct place place;
};

static struct disk *first_disk;
static VECTOR(struct remote_mount) remote_mounts;

void disks_begin(void)
{
    first_disk = nullptr;
    remote_mounts.count = 0;
}

static struct mount *add_mount(struct host *host, char *folder, struct disk *disk)
{
    struct mount mount = {host->mounts, folder, disk};
    return host->mounts = memory_duplicate(&mount, sizeof mount);
}

struct mount *disk_declare(struct host *host, const char *name, double read_bandwidth, double write_bandwidth)
{
    struct disk *disk = NEW(struct disk);
    *disk = (struct disk){text_copy(name), host, read_bandwidth, write_bandwidth, nullptr};
    first_disk = first_disk ? first_disk : disk;
    return add_mount(host, text_copy("/"), disk);
}

void disk_mount_at(struct mount *mount, const char *folder)
{
    free(mount->folder);
    mount->folder = text_copy(folder);
}

void disk_mount_remote(struct host *host, const char *text, struct place place)
{
    char *rest = text_copy(text), *folder = text_next_field(&rest, ":"), *disk_name = text_next_field(&rest, ":");
    if (!rest)
        fatal_at(place, "bad remote_disk '%s': expected FOLDER:DISK:HOST", text);
    VECTOR_PUSH(&remote_mounts, (struct remote_mount){add_mount(host, folder, nullptr), disk_name, rest, place});
}

void disks_end(void)
{
    VECTOR_EACH (remote, &remote_mounts) {
        const struct host *server = platform_find_host(remote->host_name);
        for (const struct mount *mount = server ? server->mounts : nullptr; mount; mount = mount->next)
            if (mount->disk && mount->disk->host == server && text_equal(mount->disk->name, remote->disk_name))
                remote->mount->disk = mount->disk;
        if (!remote->mount->disk)
            fatal_at(remote->place, "there is no disk '%s' on a host '%s'", remote->disk_name, remote->host_name);
    }
}

struct disk *disk_holding(const struct host *host, const char *path)
{
    struct disk *best = first_disk;
    size_t longest = 0;
    for (const struct mount *mount = host->mounts; mount; mount = mount->next) {
        size_t length = strlen(mount->folder);
        bool holds =
            text_starts_with(path, mount->folder) && (path[length] == '/' || text_ends_with(mount->folder, "/"));
        if ((holds ? length : 0) >= longest) {
            best = mount->disk;
            longest = holds ? length : 0;
        }
    }
    return best;
}

/* Ports and service names, which exist within the simulation only, and joining over a socket. */
#include "api/api.h"
#include "base/text.h"
#include "mpi/comm_build.h"
#include "mpi/meeting.h"
#include "rank/descriptor.h"

#include <string.h>
#include <unistd.h>

#define PORT_PREFIX "rankfold-port-"

/* The root of a group that waits at a port. */
struct visitor {
    struct list in_queue;
    bool is_server;
    struct group *group;
    struct task *task;
    struct context *context; /* stays null if the port is closed first */
};

struct port {
    struct list visitors; /* all servers, or all clients */
};

static struct map ports; /* by number */
static struct info services;

static bool arg_port(struct call *call, const char *port_name, int64_t *number, struct port **port)
{
    bool is_ours = port_name && text_starts_with(port_name, PORT_PREFIX) &&
                   text_to_integer(port_name + strlen(PORT_PREFIX), number);
    *port = is_ours ? map_get(&ports, *number) : nullptr;
    return ARG_POINTER(call, port_name) && CHECK(call, *port, MPI_ERR_PORT, "no port '%s' is open", port_name);
}

int api_open_port(struct call *call, MPI_Info info, char *port_name)
{
    static int64_t last_number;
    struct info *hints;
    if (!arg_hints(call, info, &hints) || !ARG_POINTER(call, port_name))
        return call->error;
    struct port *port = NEW(struct port);
    list_init(&port->visitors);
    map_put(&ports, ++last_number, port);
    snprintf(port_name, MPI_MAX_PORT_NAME, PORT_PREFIX "%" PRId64, last_number);
    return MPI_SUCCESS;
}

int api_close_port(struct call *call, const char *port_name)
{
    struct port *port;
    int64_t number = 0;
    if (!arg_port(call, port_name, &number, &port))
        return call->error;
    LIST_EACH (node, &port->visitors)
        task_wake(CONTAINER_OF(node, struct visitor, in_queue)->task);
    map_remove(&ports, number);
    free(port);
    return MPI_SUCCESS;
}

static struct context *visit(struct port *port, struct group *group, bool is_server)
{
    struct visitor *other =
        list_is_empty(&port->visitors) ? nullptr : CONTAINER_OF(port->visitors.next, struct visitor, in_queue);
    if (other && other->is_server != is_server) {
        list_remove(&other->in_queue);
        other->context = is_server ? context_create(group, other->group) : context_create(other->group, group);
        task_wake(other->task);
        return other->context;
    }
    struct visitor own = {.is_server = is_server, .group = group, .task = running_task};
    list_append(&port->visitors, &own.in_queue);
    task_block();
    return own.context;
}

int api_comm_rendezvous(struct call *call, int is_server, const char *port_name, MPI_Info info, int root,
                        MPI_Comm handle, MPI_Comm *newcomm)
{
    struct comm *comm;
    struct info *hints;
    struct port *port;
    if (!arg_intracomm(call, handle, &comm) || !arg_root(call, root, comm->local.size) || !ARG_POINTER(call, newcomm))
        return call->error;
    struct context *context = nullptr;
    if (comm->rank == root && arg_hints(call, info, &hints) && arg_port(call, port_name, &(int64_t){}, &port)) {
        context = visit(port, comm->local.group, is_server);
        if (!context)
            call_fail(call, MPI_ERR_PORT, "the port '%s' was closed", port_name);
    }
    return comm_return_announced(call, comm, root, context, newcomm);
}

static bool arg_service(struct call *call, const char *service_name, MPI_Info info, const char *port_name)
{
    struct info *hints;
    return ARG_POINTER(call, service_name) && arg_hints(call, info, &hints) && ARG_POINTER(call, port_name);
}

int api_publish_name(struct call *call, const char *service_name, MPI_Info info, const char *port_name)
{
    if (arg_service(call, service_name, info, port_name) &&
        CHECK(call, !info_get(&services, service_name), MPI_ERR_SERVICE, "'%s' is published already", service_name))
        info_set(&services, service_name, port_name);
    return call->error;
}

int api_unpublish_name(struct call *call, const char *service_name, MPI_Info info, const char *port_name)
{
    if (arg_service(call, service_name, info, port_name) && !info_delete(&services, service_name))
        call_fail(call, MPI_ERR_SERVICE, "'%s' is not published", service_name);
    return call->error;
}

static bool is_published(void *service_name)
{
    return info_get(&services, service_name);
}

/* It polls, since programs try again until the server has published. */
int api_lookup_name(struct call *call, const char *service_name, MPI_Info info, char *port_name)
{
    if (!arg_service(call, service_name, info, port_name) ||
        !CHECK(call, process_poll(POLL_PROBE, is_published, (void *)service_name), MPI_ERR_NAME,
               "'%s' is not published", service_name))
        return call->error;
    return text_return(call, info_get(&services, service_name), port_name, MPI_MAX_PORT_NAME, &(int){});
}

/* Each end writes who it is. */
int api_comm_join(struct call *call, int fd, MPI_Comm *intercomm)
{
    int own[] = {simulator_pid, running_rank->id}, other[2] = {};
    if (!ARG_POINTER(call, intercomm) ||
        !CHECK(call, write(fd, own, sizeof own) == sizeof own, MPI_ERR_ARG, "descriptor %d is no connected socket", fd))
        return call->error;
    descriptor_await(fd);
    bool is_ours = read(fd, other, sizeof other) == sizeof other && other[0] == own[0] && other[1] >= 0 &&
                   other[1] < rank_count() && other[1] != own[1];
    if (!is_ours) {
        *intercomm = MPI_COMM_NULL; /* the standard's answer for a peer that cannot be reached */
        return MPI_SUCCESS;
    }
    int low = LESSER(own[1], other[1]), high = GREATER(own[1], other[1]);
    struct group *first = group_range(low, 1, 1), *second = group_range(high, 1, 1);
    *intercomm = comm_publish(comm_agree(comm_meet(counted_key(map_pair(low, high)), first, second, nullptr)));
    group_release(first);
    group_release(second);
    return MPI_SUCCESS;
}

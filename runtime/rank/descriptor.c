#include "rank/descriptor.h"

#include "rank/compute.h"
#include "rank/real.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

static constexpr double FIRST_PAUSE = 1e-6;
static constexpr double LONGEST_PAUSE = 1e-2;

void descriptor_await(int descriptor)
{
    struct pollfd wanted = {.fd = descriptor, .events = POLLIN};
    /* Once the pauses are long, the peer may be a real process, which needs real time. */
    double pause = FIRST_PAUSE;
    while (REAL(poll)(&wanted, 1, pause == LONGEST_PAUSE && !engine_timer_count()) == 0) {
        task_sleep(pause);
        pause = LESSER(2 * pause, LONGEST_PAUSE);
    }
}

/* The peer that will connect may be a rank that has yet to run. */
EXPORT int accept(int fd, __SOCKADDR_ARG addr, socklen_t *restrict addr_len)
{
    struct rank *rank = running_rank;
    if (running_task && !rank->in_runtime && !process_is_forked && rank_count() > 1 &&
        !(fcntl(fd, F_GETFL) & O_NONBLOCK)) {
        program_suspend(rank);
        rank_settle(rank);
        descriptor_await(fd);
        program_resume(rank);
    }
    return REAL(accept)(fd, addr, addr_len);
}

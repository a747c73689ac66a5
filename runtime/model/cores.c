#include "model/cores.h"

#include "base/pool.h"
#include "model/varying.h"
#include "platform/profile.h"

/* On a host with a speed profile. */
struct computation {
    struct varying varying;
    struct host *host;
    struct path_step step;
    struct event *done;
};

static struct path path_through(struct path_step *step, double speed)
{
    struct path path = {.penalty = 1, .cap = speed, .count = 1, .steps = step};
    path_finish(&path);
    return path;
}

static struct course plan_computation(struct varying *varying)
{
    struct computation *computation = CONTAINER_OF(varying, struct computation, varying);
    struct host *host = computation->host;
    struct reading factor = profile_read(host->speed_profile, engine_horizon(), 1);
    if (factor.value > 0) {
        resource_set_capacity(host->processor, factor.value * host->speed * host->cores);
        return (struct course){path_through(&computation->step, factor.value * host->speed), true, factor.until};
    }
    if (varying_is_stuck(varying, factor.until))
        fatal_error(STATUS_PLATFORM_FAILURE, "platform-failure", factor.place,
                    "the speed of host '%s' is 0 at %.9g s and does not rise again, but a rank has work to do there",
                    host_name(host), engine_now);
    return (struct course){.until = factor.until};
}

static void finish_computation(struct varying *varying)
{
    struct computation *computation = CONTAINER_OF(varying, struct computation, varying);
    event_post(computation->done);
    pool_free(computation, sizeof *computation);
}

void cores_execute(struct host *host, double flops, struct event *done)
{
    if (!host->processor)
        host->processor = resource_create(host->speed * host->cores);
    struct path_step step = {host->processor, FULL_WEIGHT};
    if (UNLIKELY(host->speed_profile)) {
        static const struct varying_class methods = {plan_computation, finish_computation};
        struct computation *computation = pool_allocate(sizeof *computation);
        *computation = (struct computation){.host = host, .step = step, .done = done};
        varying_start(&computation->varying, &methods, flops);
    } else {
        struct path path = path_through(&step, host->speed);
        flow_start(&path, 0, flops, done);
    }
}

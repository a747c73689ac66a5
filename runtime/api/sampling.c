/* Sampled loops: a few iterations are run and timed, and the rank is charged their mean for every iteration. */
#include "api/api.h"
#include "base/text.h"

#include <math.h>
#include <search.h>
#include <string.h>

struct sample {
    char *place, *tag;
    int owner; /* the rank, or -1 if all pool their timings */
    int most;
    double threshold;
    int count;
    double sum, sum_of_squares;
};

/* A loop that a rank is in. */
struct sampling {
    struct sampling *outer;
    struct sample *sample;
    double seconds, *outer_diversion;
    enum world_state state;
};

static void *samples;

static int compare_samples(const void *a, const void *b)
{
    const struct sample *x = a, *y = b;
    int order = x->owner != y->owner ? x->owner - y->owner : strcmp(x->place, y->place);
    return order ? order : strcmp(x->tag, y->tag);
}

static struct sample *find_sample(int global, const char *place, const char *tag, const struct sample *settings)
{
    if (!rank_is_in_program())
        fatal(STATUS_MPI_ERROR, "%s: a sampled loop must be in a rank's main thread, outside MPI's callbacks", place);
    struct sample wanted = {(char *)place, tag ? (char *)tag : "", .owner = global ? -1 : running_rank->id};
    struct sample **found = (struct sample **)tfind(&wanted, &samples, compare_samples);
    if (found || !settings)
        return found ? *found : nullptr;
    wanted = (struct sample){text_copy(place), text_copy(wanted.tag), wanted.owner, settings->most,
                             .threshold = settings->threshold};
    return *(struct sample **)tsearch(memory_duplicate(&wanted, sizeof wanted), &samples, compare_samples);
}

static bool wants_more(const struct sample *sample)
{
    if (sample->most > 0 && sample->count >= sample->most)
        return false;
    if (sample->count < 2 || sample->threshold <= 0)
        return true;
    double mean = sample->sum / sample->count;
    double variance = fmax(sample->sum_of_squares / sample->count - mean * mean, 0);
    return mean > 0 && sqrt(variance / sample->count) / mean >= sample->threshold;
}

static void stop_timing(struct process_extras *extras)
{
    struct sampling *sampling = extras->sampling;
    burst_divert(sampling->outer_diversion);
    running_process()->state = sampling->state;
    extras->sampling = sampling->outer;
    sampling->sample->count++;
    sampling->sample->sum += sampling->seconds;
    sampling->sample->sum_of_squares += sampling->seconds * sampling->seconds;
    free(sampling);
}

EXPORT int smpi_sample_cond(int global, const char *place, const char *tag, int most, double threshold,
                            int count UNUSED)
{
    struct sample *sample = find_sample(global, place, tag, &(struct sample){.most = most, .threshold = threshold});
    if (most <= 0 && !(threshold > 0))
        fatal(STATUS_MPI_ERROR, "%s: a sampled loop needs a positive number of iterations or a positive threshold",
              place);
    if (most != sample->most || threshold != sample->threshold)
        fatal(STATUS_MPI_ERROR, "%s: a sampled loop was given %d and %g, and before that %d and %g", place, most,
              threshold, sample->most, sample->threshold);
    if (!wants_more(sample))
        return false;
    struct process_extras *extras = process_extras();
    struct sampling started = {extras->sampling, sample, 0, running_rank->diversion, running_process()->state};
    extras->sampling = memory_duplicate(&started, sizeof started);
    running_process()->state = WORLD_SAMPLING;
    burst_divert(&extras->sampling->seconds);
    return true;
}

EXPORT void smpi_sample_iter(int global UNUSED, const char *place UNUSED, const char *tag UNUSED)
{
    if (running_task && process_extras()->sampling)
        stop_timing(process_extras());
}

EXPORT int smpi_sample_exit(int global, const char *place, const char *tag, int count)
{
    const struct sample *sample = find_sample(global, place, tag, nullptr);
    double seconds = sample && sample->count ? sample->sum / sample->count * count : 0;
    if (running_rank->diversion)
        *running_rank->diversion += seconds; /* it is part of an outer loop's iteration */
    else
        smpi_execute(seconds);
    return 0;
}

const char *sampling_place(void)
{
    return process_extras()->sampling->sample->place;
}

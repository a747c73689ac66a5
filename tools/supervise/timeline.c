#include "supervise/timeline.h"

#include "base/options.h"
#include "base/text.h"
#include "supervise/destination.h"
#include "supervise/story.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A script that starts the program may use those below for itself. */
enum { LOWEST_DESCRIPTOR = 10 };

static struct destination events_destination, paje_destination;
static int moments = -1;

/* It has no name, so nothing is left behind. */
static int open_scratch(void)
{
    g_autoptr(GError) error = nullptr;
    g_autofree char *path = nullptr;
    int descriptor = g_file_open_tmp("rankfold-XXXXXX", &path, &error);
    if (descriptor < 0)
        fatal(STATUS_FAILURE, "cannot make a temporary file for the timeline (TMPDIR): %s", error->message);
    unlink(path);
    return descriptor;
}

static struct destination prepare_destination(const char *name, const char *other_timeline)
{
    struct destination destination = destination_prepare(name);
    const char *const others[] = {other_timeline,        options.json_path,        options.junit_path,
                                  options.report_path,   options.baseline_path,    options.platform_path,
                                  options.hostfile_path, options.paje.comment_path};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (destination_replaces(&destination, others[i]))
            fatal(STATUS_BAD_INPUT, "the timeline would replace '%s', which another flag names", others[i]);
    if (text_ends_with(name, ".gz") || text_ends_with(name, ".zst"))
        fatal(STATUS_BAD_INPUT, "cannot write '%s': timelines are not compressed", name);
    return destination;
}

void timeline_prepare(void)
{
    if (option_is_given(&options.timeline_path) && !options.timeline_path)
        fatal(STATUS_BAD_INPUT, "the value of --timeline is empty");
    if (!options.timeline_path && !options.paje.is_wanted)
        return;
    if (options.explored_runs)
        fatal(STATUS_BAD_INPUT, "a timeline shows one run, so it goes with --seed and not with --explore");
    if (options.timeline_path)
        events_destination =
            prepare_destination(options.timeline_path, options.is_tracing ? options.trace_path : nullptr);
    if (options.paje.is_wanted) {
        paje_prepare();
        paje_destination =
            prepare_destination(options.trace_path ? options.trace_path : "smpi_simgrid.trace", options.timeline_path);
    }
    int low = open_scratch();
    moments = fcntl(low, F_DUPFD, LOWEST_DESCRIPTOR);
    if (moments < 0)
        fatal(STATUS_FAILURE, "cannot make a temporary file for the timeline: %s", strerror(errno));
    close(low);
    g_autofree char *number = text_format("%d", moments);
    setenv(MOMENTS_VARIABLE, number, 1);
}

static bool fail(const struct destination *destination, const char *cause)
{
    report("error: cannot write '%s' by way of a temporary file (TMPDIR): %s", destination->name, cause);
    return false;
}

/* The text may be larger than the memory, so it is made in a file. */
static bool write_as(const struct teller *teller, const struct destination *destination, struct story *story)
{
    if (!destination->name)
        return true;
    g_autoptr(GError) error = nullptr;
    int draft = open_scratch();
    pen_start(draft);
    story_tell(story, teller);
    pen_bytes("", 1);
    int cause = pen_finish();
    g_autoptr(GMappedFile) text = g_mapped_file_new_from_fd(draft, false, &error);
    close(draft);
    if (cause || !text)
        return fail(destination, cause ? strerror(cause) : error->message);
    return destination_write(destination, g_mapped_file_get_contents(text));
}

bool timeline_write(char **command)
{
    if (moments < 0)
        return true;
    struct story story = {.command = command};
    if (!story_open(&story, moments))
        return fail(events_destination.name ? &events_destination : &paje_destination, strerror(errno));
    if (!story.rank_count) {
        report("no timeline was written, since no rank started");
        return true;
    }
    bool is_written = write_as(&trace_events_teller, &events_destination, &story);
    return write_as(&paje_teller, &paje_destination, &story) && is_written;
}

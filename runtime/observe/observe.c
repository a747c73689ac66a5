#include "observe/observe.h"

#include "api/call.h"
#include "base/results.h"
#include "mpi/check/memory.h"
#include "observe/profile.h"

static bool is_profiled;

static void on_enter(struct rank *rank)
{
    if (options.seed)
        exploration_delay(DELAY_CALL);
    if (is_profiled)
        profile_enter(rank);
}

static void on_leave(struct rank *rank)
{
    if (is_profiled)
        profile_leave(rank);
    if (options.check)
        memory_forget_notes();
}

void observe_start(void)
{
    static const struct listener all = {on_enter, on_leave};
    is_profiled = results_are_wanted() && (options.json_path || options.baseline_path);
    if (is_profiled || options.check || options.seed)
        listener = &all;
    report_conclude = observe_finish;
    result_begin("");
    result_integer("ranks", rank_count());
    result_text("platform", options.platform_path);
    result_text("compute",
                options.measure_compute ? options.compute == COMPUTE_COUNTED ? "counted" : "measured" : "none");
    result_flag("check", options.check);
    result_integer("seed", options.seed);
    result_end();
    results_flush();
}

void observe_exit(struct rank *rank)
{
    if (is_profiled)
        profile_exit(rank);
}

void observe_finish(void)
{
    report_conclude = NULL;
    if (!results_are_wanted())
        return;
    result_begin("");
    result_number("simulated_seconds", ranks_end_date());
    result_end();
    results_flush();
    profile_write();
    results_flush();
}

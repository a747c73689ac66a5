#include "rank/backtrace.h"

#include "rank/loader.h"
#include "rank/symbols.h"

#include <setjmp.h>
#include <signal.h>
#include <unwind.h>

enum { FRAMES_SHOWN = 20, DEEPEST_INLINING = 8 };

static sigjmp_buf escape;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
    struct backtrace *backtrace = argument;
    int is_interrupted;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
    /* The handler's own frames come first. An interrupted instruction has not run, unlike a call. */
    if (address && (backtrace->count || is_interrupted))
        backtrace->addresses[backtrace->count++] = (void *)(address + is_interrupted);
    return backtrace->count == DEEPEST_BACKTRACE ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static void give_up(int number UNUSED)
{
    siglongjmp(escape, 1);
}

void backtrace_take(struct backtrace *backtrace, ucontext_t *context)
{
    struct sigaction action = {.sa_handler = give_up, .sa_flags = SA_ONSTACK | SA_NODEFER}, before[2];
    sigaction(SIGSEGV, &action, &before[0]);
    sigaction(SIGBUS, &action, &before[1]);
    backtrace->count = 0;
    if (!sigsetjmp(escape, true)) {
        greg_t *registers = context->uc_mcontext.gregs;
        if (!loader_module_at((void *)registers[REG_RIP])) { /* a call through a bad pointer: go back to it */
            registers[REG_RIP] = *(greg_t *)registers[REG_RSP] - 1;
            registers[REG_RSP] += sizeof(greg_t);
        }
        _Unwind_Backtrace(add_frame, backtrace);
    }
    sigaction(SIGSEGV, &before[0], nullptr);
    sigaction(SIGBUS, &before[1], nullptr);
}

struct place backtrace_place(const struct backtrace *backtrace)
{
    for (int i = 0; i < backtrace->count; i++) {
        const struct module *module = loader_module_at(backtrace->addresses[i]);
        if (module && module->storage && !module->companion)
            return symbols_find(backtrace->addresses[i]).place;
    }
    return (struct place){};
}

void backtrace_report(const struct backtrace *backtrace)
{
    int shown = 0;
    for (int i = 0; i < backtrace->count && shown < FRAMES_SHOWN; i++) {
        struct frame frames[DEEPEST_INLINING];
        const void *address = backtrace->addresses[i];
        int count = is_runtime_code(address) ? 0 : symbols_expand(address, frames, DEEPEST_INLINING);
        for (int k = 0; k < count && frames[k].place.file; k++, shown++)
            report_note(frames[k].place, "#%d in %s", shown, frames[k].function ? frames[k].function : "?");
    }
}

/* Stacks for tasks, cut from a few large mappings, each above a guard. */
#pragma once

#include "base/base.h"

struct stack {
    char *bottom;
    bool is_guarded; /* if not, stack_has_overflowed() must be asked */
};

/* The size of every stack. */
extern size_t stack_bytes;

void stacks_init(int rank_count, bool executable);
/* Says that `count` stacks are about to be taken. */
void stacks_reserve(size_t count);
/* How many of the process's mappings the guards will take. */
int64_t stacks_mappings(void);
struct stack stack_take(void);
void stack_give_back(struct stack stack);

bool stack_guard_holds(struct stack stack, const void *address);
bool stack_has_overflowed(struct stack stack, const void *stack_pointer);

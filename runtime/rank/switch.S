/*
 * void context_switch(void **saved, void *target)
 *
 * Saves what the System V ABI makes a callee preserve, the floating-point modes included, and resumes `target`.
 * struct saved_context in task.c mirrors this frame.
 */
    .text
    .globl context_switch
    .hidden context_switch
    .type context_switch, @function
context_switch:
    push %rbp
    push %rbx
    push %r12
    push %r13
    push %r14
    push %r15
    sub $8, %rsp
    stmxcsr (%rsp)
    fnstcw 4(%rsp)
    mov (%rsp), %eax
    movzwl 4(%rsp), %ecx
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    /* Loading the modes is slow, and they seldom differ. */
    cmp (%rsp), %eax
    je 1f
    ldmxcsr (%rsp)
1:  cmp 4(%rsp), %cx
    je 2f
    fldcw 4(%rsp)
2:  add $8, %rsp
    pop %r15
    pop %r14
    pop %r13
    pop %r12
    pop %rbx
    pop %rbp
    ret
    .size context_switch, . - context_switch

    .section .note.GNU-stack, "", @progbits

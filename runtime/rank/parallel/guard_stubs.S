/*
 * Each stub stands for one function of any signature. It keeps the registers that may hold arguments across
 * guard_enter(), copies those on the stack, calls the function, and keeps its results across guard_end_unusually().
 */
#include "rank/parallel/guard_stubs.h"

    .text
    .globl guard_stubs
    .hidden guard_stubs
    .balign GUARD_STUB_BYTES
guard_stubs:
    .cfi_startproc
    .set number, 0
    .rept GUARD_COUNT
    mov $number, %r11d
    jmp guard
    .balign GUARD_STUB_BYTES
    .set number, number + 1
    .endr
    .cfi_endproc

    .type guard, @function
guard:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    push %rdi
    push %rsi
    push %rdx
    push %rcx
    push %r8
    push %r9
    push %rax
    push %r11
    sub $128, %rsp
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movaps %xmm\i, 16 * \i(%rsp)
    .endr
    mov %r11d, %edi
    lea 16(%rbp), %rsi
    call guard_enter /* gives the function, and how many bytes to copy */
    mov %rax, %r11
    test %rdx, %rdx
    jz 2f
1:  push 8(%rbp, %rdx)
    sub $8, %rdx
    jnz 1b
2:  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movaps 16 * \i - 192(%rbp), %xmm\i
    .endr
    mov -8(%rbp), %rdi
    mov -16(%rbp), %rsi
    mov -24(%rbp), %rdx
    mov -32(%rbp), %rcx
    mov -40(%rbp), %r8
    mov -48(%rbp), %r9
    mov -56(%rbp), %rax
    call *%r11
    mov %rax, -8(%rbp)
    mov %rdx, -16(%rbp)
    movaps %xmm0, -32(%rbp)
    movaps %xmm1, -48(%rbp)
    call guard_end_unusually
    mov -8(%rbp), %rax
    mov -16(%rbp), %rdx
    movaps -32(%rbp), %xmm0
    movaps -48(%rbp), %xmm1
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size guard, . - guard

    .section .note.GNU-stack, "", @progbits

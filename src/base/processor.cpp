#include "base/processor.h"

#if defined(__aarch64__)
asm(".pushsection .text; .balign 4; .globl nmt_call_on_stack; .hidden nmt_call_on_stack\n"
    ".type nmt_call_on_stack, %function; nmt_call_on_stack: .cfi_startproc\n"
    "stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 29, -16; .cfi_offset 30, -8\n"
    "mov x29, sp; .cfi_def_cfa_register 29\n"
    "mov sp, x2; blr x1\n"
    "mov sp, x29; ldp x29, x30, [sp], 16; .cfi_def_cfa sp, 0; .cfi_restore 29; .cfi_restore 30\n"
    "ret; .cfi_endproc; .size nmt_call_on_stack, . - nmt_call_on_stack; .popsection");
#endif

/* smpicc links this into every executable and shared object. */
#include "rank/module_note.h"

#define TEXT(token) #token
#define EXPANDED_TEXT(token) TEXT(token)

#define NOTE(type, bytes, words)                                                                                       \
    ".pushsection " MODULE_NOTE_SECTION ", \"a\", @note\n.balign 4\n.long 9, " #bytes                                  \
    ", " EXPANDED_TEXT(type) "\n"                                                                                      \
                             ".asciz \"" MODULE_NOTE_OWNER "\"\n.balign 4\n.long " words "\n.popsection\n"

__asm__(SLOT_DEFINITION);
/* A struct module_note. The link audit fills in the zeroes. */
__asm__(NOTE(MODULE_NOTE_TYPE, 12, "0, __rankfold_slot - ., 0"));
/* A struct folded_note. The linker defines the bounds of a section only if there is one. */
__asm__(".pushsection " FOLDED_SECTION ", \"awR\"\n.balign 8\n.quad 0, 0\n.popsection\n"
        ".hidden __start_" FOLDED_SECTION ", __stop_" FOLDED_SECTION
        "\n" NOTE(FOLDED_NOTE_TYPE, 8, "__start_" FOLDED_SECTION " - ., __stop_" FOLDED_SECTION " - ."));

void *__real_dlsym(void *handle, const char *name);
void *__rankfold_own_copy(void *address);

/* In the caller's module, because dlsym() searches according to who calls it. */
__attribute__((visibility("hidden"))) void *__wrap_dlsym(void *handle, const char *name);
void *__wrap_dlsym(void *handle, const char *name)
{
    return __rankfold_own_copy(__real_dlsym(handle, name));
}

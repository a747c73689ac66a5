/* smpicc links this into every executable and shared object. */
#include "rank/module_note.h"

#define TEXT(token) #token
#define EXPANDED_TEXT(token) TEXT(token)

/* A struct module_note. The link audit fills in the zeroes. */
__asm__(SLOT_DEFINITION "\n"
                        ".pushsection " MODULE_NOTE_SECTION ", \"a\", @note\n"
                        ".balign 4\n"
                        ".long 9, 12, " EXPANDED_TEXT(MODULE_NOTE_TYPE) "\n"
                                                                        ".asciz \"" MODULE_NOTE_OWNER "\"\n"
                                                                        ".balign 4\n"
                                                                        ".long 0, __rankfold_slot - ., 0\n"
                                                                        ".popsection");

void *__real_dlsym(void *handle, const char *name);
void *__rankfold_own_copy(void *address);

/* In the caller's module, because dlsym() searches according to who calls it. */
__attribute__((visibility("hidden"))) void *__wrap_dlsym(void *handle, const char *name);
void *__wrap_dlsym(void *handle, const char *name)
{
    return __rankfold_own_copy(__real_dlsym(handle, name));
}

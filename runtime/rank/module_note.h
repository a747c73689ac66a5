/* What smpicc and the runtime agree on about a linked module: an executable or a shared object. */
#pragma once

#include <stdint.h>

#define MODULE_NOTE_SECTION ".note.rankfold"
#define MODULE_NOTE_OWNER "Rankfold" /* with its null byte and padding, 12 bytes */
#define MODULE_NOTE_TYPE 1
#define FOLDED_NOTE_TYPE 2
/* Each object compiled with --smpi-count has this note, which is only a header. */
#define COUNTED_NOTE_SECTION ".note.rankfold.counted"
#define COUNTED_NOTE_TYPE 3

/*
 * Counted code adds to 64-bit counters at this offset in its thread's control block, where glibc leaves 0x80 to 0x27f
 * unused. They need no relocation. There are several so that an addition need not wait for the one before.
 */
#define COUNTERS_OFFSET 0x200
#define COUNTER_COUNT 8

/* An ELF note, which survives strip. */
struct note_header {
    uint32_t owner_bytes, description_bytes, type;
    char owner[12];
};

struct module_note {
    struct note_header header;
    /* Of the module's data, if every use of that data adds the rank's shift. 0 if the module must be swapped. */
    uint32_t alignment;
    /* From this field to the byte in which rewritten code finds the module's slot. */
    int32_t slot_offset;
    /* Whether it has filtered code, which expects the shift in the base of the GS segment. */
    uint32_t uses_segment;
};

/* The arrays under `#pragma smpi shared` are listed in this section, each by its address and its size. */
#define FOLDED_SECTION "rankfold_folded"

struct folded_note {
    struct note_header header;
    int32_t start_offset, end_offset; /* from each field to that bound of the section */
};

/* An allocation's tag is "FILE:LINE", after this byte if it is under the pragma. */
#define SITE_FOLD_MARK '\1'

/*
 * Rewritten code reaches a variable at its address plus __rankfold_shifts[slot]. The slot is that of its own module
 * if it must be defined there, else __rankfold_pages[__rankfold_zones[address >> 30]][(address >> 12) & 0x3ffff].
 * Slot 0 is for what is shared or swapped, and its shift is 0.
 */
#define SLOT_COUNT 128
#define ZONE_BITS 30
#define PAGE_BITS 12
#define PAGES_IN_ZONE 262144

/* The C library's variables that are not worth a lookup, since no program defines them. */
#define STANDARD_STREAMS "stdin stdout stderr"

/* Those that the toolchain links into each module, and uses with no shift. */
#define TOOLCHAIN_VARIABLES "__dso_handle __cpu_model __cpu_features2"
/* C++'s virtual tables and type descriptions, which are the same for all ranks. */
#define TYPE_TABLE_PREFIXES "_ZTV _ZTI _ZTS _ZTT _ZTC"

/* Assembly for a module's slot. Each rewritten object has it too, so that any linker can link them. */
#define SLOT_DEFINITION ".hidden __rankfold_slot; .comm __rankfold_slot, 1, 1"

#include "mpi/check/memory.h"

void memory_check_buffer(const void *given UNUSED, struct buffer part UNUSED)
{
}
void memory_check_region(const void *start UNUSED, int64_t bytes UNUSED)
{
}
void memory_forget_notes(void)
{
}

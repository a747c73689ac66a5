/*
 * Huge pages for the start of the heap that the ranks share. With many ranks, first touches and TLB misses on their
 * small buffers cost as much as their messages do. The part is bounded, since a huge page that is barely used is lost.
 */
#pragma once

void huge_pages_init(int rank_count);
/* Takes in what the heap has grown by. Cheap enough for every context switch. */
void huge_pages_follow_heap(void);

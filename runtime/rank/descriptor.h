/* Waiting on a real descriptor that only another rank may be able to make ready. */
#pragma once

/* Returns when it can be read, letting the other ranks run meanwhile. The program is suspended. */
void descriptor_await(int descriptor);

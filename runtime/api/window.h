/* What the two files of one-sided calls share. */
#pragma once

#include "api/api.h"
#include "mpi/window.h"

bool arg_window(struct call *call, MPI_Win handle, struct window **window);

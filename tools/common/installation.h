/* The tools find their files relative to themselves, so an installation can be moved. */
#pragma once

/* `relative` is from the installation's prefix. */
const char *installed_path(const char *relative);

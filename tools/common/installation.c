#include "common/installation.h"

#include "base/report.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>

const char *installed_path(const char *relative)
{
    static char *prefix;
    if (!prefix) {
        prefix = realpath("/proc/self/exe", nullptr);
        if (!prefix)
            fatal(STATUS_FAILURE, "cannot find where Rankfold is installed: %s", strerror(errno));
        for (int level = 0; level < 2; level++) /* PREFIX/bin/TOOL */
            prefix[text_base_name(prefix) - prefix - 1] = '\0';
    }
    return text_format("%s/%s", prefix, relative);
}

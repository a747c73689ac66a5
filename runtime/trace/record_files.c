/*
 * Writes NAME, a list of the files in NAME_files, as SimGrid does. They are made in a folder of their own and then
 * moved, the list last, so that a trace is complete or absent.
 */
#include "base/text.h"
#include "trace/file.h"
#include "trace/record.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *list_path; /* whole, since a rank may change the directory */
static const char *compression;

static char *parent_of(const char *path)
{
    return text_format("%.*s", (int)(text_base_name(path) - path), path);
}

void record_files_prepare(void)
{
    const char *name = options.trace_path ? options.trace_path : "smpi_simgrid.txt";
    list_path = text_whole_path(name);
    compression = trace_file_compression(name);
    char *parent = parent_of(list_path);
    struct stat status;
    if (access(parent, W_OK) != 0)
        fatal(STATUS_BAD_INPUT, "cannot write the trace '%s': %s", name, strerror(errno));
    if (stat(list_path, &status) == 0 && !S_ISREG(status.st_mode))
        fatal(STATUS_BAD_INPUT, "cannot write the trace '%s': it is not an ordinary file", name);
    free(parent);
}

static const char *write_ranks(const char *path, struct recorder *recorders, int count)
{
    struct trace_file file;
    char *opening = text_format(TRACE_VERSION_LINE "%d\n", TRACE_VERSION);
    const char *problem = trace_file_open(&file, path, true);
    problem = problem ? problem : trace_file_write(&file, opening, strlen(opening));
    for (struct recorder *recorder = recorders; recorder < recorders + count; recorder++) {
        struct spool *lines = &recorder->lines;
        for (spool_rewind(lines); !problem && spool_next_chunk(lines);)
            problem = trace_file_write(&file, lines->at, lines->end - lines->at);
    }
    free(opening);
    const char *at_close = trace_file_close(&file);
    return problem ? problem : at_close;
}

/* Returns a static string. */
static const char *file_in(const char *folder, int number)
{
    static char paths[2][PATH_MAX];
    static int last;
    snprintf(paths[last ^= 1], PATH_MAX, "%s/rank-%d.txt%s", folder, number + 1, compression);
    return paths[last];
}

/* The names start as the trace's own was given, so that SimGrid finds them from the same working directory. */
static const char *write_list(const char *path, int count)
{
    struct trace_file file;
    char *folder = text_format("%s_files", options.trace_path ? options.trace_path : "smpi_simgrid.txt");
    const char *problem = trace_file_open(&file, path, true);
    for (int i = 0; i < count && !problem; i++) {
        char *line = text_format("%s\n", file_in(folder, i));
        problem = trace_file_write(&file, line, strlen(line));
        free(line);
    }
    free(folder);
    const char *at_close = trace_file_close(&file);
    return problem ? problem : at_close;
}

static const char *move_into_place(const char *draft, const char *draft_list, int count)
{
    char *folder = text_format("%s_files", list_path);
    bool is_well = (mkdir(folder, 0777) == 0 || errno == EEXIST) && (unlink(list_path) == 0 || errno == ENOENT);
    for (int i = 0; i < count && is_well; i++)
        is_well = rename(file_in(draft, i), file_in(folder, i)) == 0;
    is_well = is_well && rename(draft_list, list_path) == 0;
    const char *problem = is_well ? nullptr : strerror(errno);
    for (int stale = count; is_well && unlink(file_in(folder, stale)) == 0;)
        stale++;
    free(folder);
    return problem;
}

bool record_files_write(struct recorder *recorders, int count)
{
    int files = options.trace_in_one_file ? 1 : count;
    char *draft = text_format("%s.draft-XXXXXX", list_path);
    const char *problem = mkdtemp(draft) ? nullptr : strerror(errno);
    char *draft_list = text_format("%s/list%s", draft, compression);
    for (int i = 0; i < files && !problem; i++)
        problem = write_ranks(file_in(draft, i), &recorders[i], count / files);
    problem = problem ? problem : write_list(draft_list, files);
    problem = problem ? problem : move_into_place(draft, draft_list, files);
    for (int i = 0; i < files && problem; i++)
        unlink(file_in(draft, i));
    unlink(draft_list);
    rmdir(draft);
    if (problem)
        report("error: cannot write the trace '%s': %s", list_path, problem);
    free(draft_list);
    free(draft);
    return !problem;
}

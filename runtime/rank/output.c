#include "rank/output.h"

#include "rank/real.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* A longer line is passed on in pieces, since it may be binary data without end. */
enum { LONGEST_LINE = 64 << 20, BUFFER_BYTES = 64 << 10 };

struct rank_stream {
    char *line; /* unfinished */
    size_t length, capacity;
    FILE *redirection;
};

struct rank_streams {
    struct rank_stream each[STREAM_COUNT];
};

static struct sink {
    int descriptor, error;
    bool is_terminal;
    const struct rank *open_line_owner; /* whose unfinished line was the last thing written */
    size_t length;
    char buffer[BUFFER_BYTES];
} sinks[STREAM_COUNT];

FILE *output_files[STREAM_COUNT];

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; /* for the threads that ranks create */
static bool is_collecting, status_is_shown;

static void write_fully(struct sink *sink, const char *text, size_t length)
{
    if (length && status_is_shown && sink->is_terminal)
        output_show_status("");
    while (length && !sink->error) {
        ssize_t written = REAL(write)(sink->descriptor, text, length);
        if (written >= 0) {
            text += written;
            length -= written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = sink->descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            sink->error = errno;
        }
    }
}

static void sink_flush(struct sink *sink)
{
    size_t length = sink->length;
    sink->length = 0;
    write_fully(sink, sink->buffer, length);
}

static void sink_append(struct sink *sink, const char *text, size_t length)
{
    if (sink->length + length > BUFFER_BYTES)
        sink_flush(sink);
    if (length > BUFFER_BYTES) {
        write_fully(sink, text, length);
        return;
    }
    memcpy(sink->buffer + sink->length, text, length);
    sink->length += length;
}

static void sink_append_tagged(struct sink *sink, const struct rank *rank, const char *text, size_t length)
{
    char tag[16];
    size_t tag_length = snprintf(tag, sizeof tag, "[%d] ", rank->id);
    for (const char *line = text, *end = text + length, *next; line < end; line = next) {
        next = memchr(line, '\n', end - line);
        next = next ? next + 1 : end;
        if (line > text || sink->open_line_owner != rank)
            sink_append(sink, tag, tag_length);
        sink_append(sink, line, next - line);
    }
}

static void sink_put(struct sink *sink, const struct rank *rank, const char *text, size_t length)
{
    if (!length)
        return;
    if (sink->open_line_owner && sink->open_line_owner != rank)
        sink_append(sink, "\n", 1);
    if (options.tag_output)
        sink_append_tagged(sink, rank, text, length);
    else
        sink_append(sink, text, length);
    sink->open_line_owner = text[length - 1] == '\n' ? nullptr : rank;
}

static struct rank_stream *stream_of(struct rank *rank, enum stream stream)
{
    if (!rank->streams)
        rank->streams = NEW(struct rank_streams);
    return &rank->streams->each[stream];
}

static void release_line(struct rank *rank, enum stream stream)
{
    if (!rank->streams)
        return;
    struct rank_stream *own = stream_of(rank, stream);
    sink_put(&sinks[stream], rank, own->line, own->length);
    own->length = 0;
}

static void hold_back(struct rank_stream *own, const char *text, size_t length)
{
    if (own->length + length > own->capacity) {
        own->capacity = 2 * (own->length + length);
        own->line = memory_resize(own->line, own->capacity, 1);
    }
    memcpy(own->line + own->length, text, length);
    own->length += length;
}

static void accept_text(struct rank *rank, enum stream stream, const char *text, size_t length)
{
    const char *last_newline = memrchr(text, '\n', length);
    size_t whole = last_newline ? last_newline + 1 - text : 0;
    /* On a terminal, a flushed prompt or progress bar must show at once. */
    if ((sinks[stream].is_terminal && !is_collecting) ||
        (rank->streams && stream_of(rank, stream)->length > LONGEST_LINE))
        whole = length;
    if (whole) {
        release_line(rank, stream);
        sink_put(&sinks[stream], rank, text, whole);
    }
    if (whole < length)
        hold_back(stream_of(rank, stream), text + whole, length - whole);
}

void output_write(enum stream stream, const char *text, size_t length)
{
    struct rank *rank = running_rank;
    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    FILE *redirection = rank && rank->streams ? stream_of(rank, stream)->redirection : nullptr;
    if (redirection) {
        fwrite(text, 1, length, redirection);
        fflush(redirection);
    } else {
        if (stream == STREAM_ERROR)
            sink_flush(&sinks[STREAM_OUTPUT]);
        if (rank && !process_is_forked)
            accept_text(rank, stream, text, length);
        else
            sink_append(&sinks[stream], text, length);
        if (!is_collecting || sinks[stream].is_terminal)
            sink_flush(&sinks[stream]);
    }
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

static ssize_t write_from_file(void *sink, const char *text, size_t length)
{
    output_write((enum stream)((struct sink *)sink - sinks), text, length);
    return (ssize_t)length;
}

void output_collect_now(void)
{
    is_collecting = true;
    fflush(output_files[STREAM_OUTPUT]);
    is_collecting = false;
}

void output_redirect(enum stream stream, FILE *file)
{
    output_collect();
    struct rank_stream *own = stream_of(running_rank, stream);
    if (own->redirection)
        fclose(own->redirection);
    own->redirection = file;
}

void output_close(struct rank *rank)
{
    output_collect();
    if (!rank->streams)
        return;
    pthread_mutex_lock(&lock);
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        release_line(rank, (enum stream)stream);
        struct rank_stream *own = stream_of(rank, (enum stream)stream);
        if (own->redirection)
            fclose(own->redirection);
        free(own->line);
        *own = (struct rank_stream){};
    }
    if (sinks[STREAM_ERROR].length)
        output_flush();
    pthread_mutex_unlock(&lock);
}

void output_flush(void)
{
    if (!output_files[STREAM_OUTPUT]) {
        fflush(stdout);
        return;
    }
    output_collect();
    pthread_mutex_lock(&lock);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        sink_flush(&sinks[stream]);
    pthread_mutex_unlock(&lock);
}

void output_flush_all(void)
{
    output_collect();
    for (int id = 0; id < rank_count(); id++)
        for (int stream = 0; stream < STREAM_COUNT; stream++)
            release_line(rank_by_id(id), (enum stream)stream);
    output_flush();
    fflush(nullptr); /* the files of ranks that had done nothing wrong */
}

static void prepare_for_report(bool is_fatal)
{
    static bool is_dying;
    if (is_dying) /* a fault while flushing must not flush again */
        return;
    is_dying = is_fatal;
    if (is_fatal)
        output_flush_all();
    if (sinks[STREAM_ERROR].open_line_owner)
        sink_append(&sinks[STREAM_ERROR], "\n", 1);
    sinks[STREAM_ERROR].open_line_owner = nullptr;
    output_flush();
    output_show_status("");
}

void output_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    report_prepare = nullptr;
}

bool output_finish(void)
{
    output_flush();
    int error = sinks[STREAM_OUTPUT].error;
    if (error)
        report("error: cannot write the standard output: %s", strerror(error));
    return !error;
}

void output_show_status(const char *text)
{
    if ((!*text && !status_is_shown) || sinks[STREAM_OUTPUT].open_line_owner || sinks[STREAM_ERROR].open_line_owner)
        return;
    status_is_shown = *text;
    char line[256];
    int length = snprintf(line, sizeof line, "\r\033[K%s", text);
    if (REAL(write)(STDERR_FILENO, line, length) < 0)
        status_is_shown = false;
}

void output_init(void)
{
    report_prepare = prepare_for_report;
}

void output_separate_ranks(void)
{
    if (output_files[STREAM_OUTPUT])
        return;
    fflush(stdout);
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        struct sink *sink = &sinks[stream];
        sink->descriptor = STDOUT_FILENO + stream;
        sink->is_terminal = isatty(sink->descriptor);
        FILE *file = fopencookie(sink, "w", (cookie_io_functions_t){.write = write_from_file});
        if (!file)
            fatal(STATUS_FAILURE, "out of memory");
        file->_fileno = sink->descriptor; /* for fileno() */
        if (stream == STREAM_ERROR || sink->is_terminal)
            setvbuf(file, nullptr, stream == STREAM_ERROR ? _IONBF : _IOLBF, BUFSIZ);
        output_files[stream] = file;
    }
    stdout = output_files[STREAM_OUTPUT];
    stderr = output_files[STREAM_ERROR];
}

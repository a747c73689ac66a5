/* Calls that would let one rank close, move or bypass the standard streams of all. */
#undef _FORTIFY_SOURCE
#include "base/text.h"
#include "rank/libc_state.h"
#include "rank/output.h"
#include "rank/real.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

/* STREAM_COUNT unless the file is the standard output or error of several ranks. */
static enum stream stream_of_file(const FILE *file)
{
    return !file                                 ? STREAM_COUNT
           : file == output_files[STREAM_OUTPUT] ? STREAM_OUTPUT
           : file == output_files[STREAM_ERROR]  ? STREAM_ERROR
                                                 : STREAM_COUNT;
}

static bool has_company(void)
{
    return running_rank && !process_is_forked && rank_count() > 1;
}

/* Programs read their memory use from /proc/PID, where a rank's own id does not exist. */
EXPORT FILE *fopen(const char *restrict filename, const char *restrict modes)
{
    char *rest = nullptr;
    if (!has_company() || !text_starts_with(filename, "/proc/") ||
        strtol(filename + strlen("/proc/"), &rest, 10) != getpid())
        return REAL(fopen)(filename, modes);
    char *path = text_format("/proc/self%s", rest);
    FILE *file = REAL(fopen)(path, modes);
    free(path);
    return file;
}

EXPORT FILE *freopen(const char *restrict filename, const char *restrict modes, FILE *restrict stream)
{
    enum stream which = stream_of_file(stream);
    if (which == STREAM_COUNT && !(has_company() && stream == stdin && !libc_state()->input))
        return REAL(freopen)(filename, modes, stream);
    if (!filename)
        return stream;
    FILE *file = fopen(filename, modes);
    if (!file)
        return nullptr;
    if (which == STREAM_COUNT)
        return libc_state()->input = stdin = file;
    if (process_is_forked || !running_rank) {
        fflush(stream);
        dup2(fileno(file), fileno(stream));
        REAL(fclose)(file);
    } else {
        output_redirect(which, file);
    }
    return stream;
}

EXPORT FILE *fopen64(const char *restrict filename, const char *restrict modes)
{
    return fopen(filename, modes);
}

EXPORT FILE *freopen64(const char *restrict filename, const char *restrict modes, FILE *restrict stream)
{
    return freopen(filename, modes, stream);
}

EXPORT int fclose(FILE *stream)
{
    if (stream_of_file(stream) != STREAM_COUNT)
        return fflush(stream);
    if (running_rank && !process_is_forked && (stream == stdin || stream == stdout || stream == stderr))
        return stream == stdin ? 0 : fflush(stream); /* the run's last line still needs it */
    return REAL(fclose)(stream);
}

/* The shared stream cannot keep one rank's buffer, and standard error stays unbuffered. */
EXPORT int setvbuf(FILE *restrict stream, char *restrict buf, int modes, size_t n)
{
    enum stream which = stream_of_file(stream);
    if (which == STREAM_COUNT)
        return REAL(setvbuf)(stream, buf, modes, n);
    return which == STREAM_OUTPUT && modes != _IOFBF ? REAL(setvbuf)(stream, nullptr, _IOLBF, 0) : 0;
}

EXPORT void setbuffer(FILE *restrict stream, char *restrict buf, size_t size)
{
    setvbuf(stream, buf, buf ? _IOFBF : _IONBF, size);
}

EXPORT void setbuf(FILE *restrict stream, char *restrict buf)
{
    setbuffer(stream, buf, BUFSIZ);
}

EXPORT void setlinebuf(FILE *stream)
{
    setvbuf(stream, nullptr, _IOLBF, 0);
}

EXPORT ssize_t write(int fd, const void *buf, size_t n)
{
    if ((fd != STDOUT_FILENO && fd != STDERR_FILENO) || !output_files[STREAM_OUTPUT] || !running_rank ||
        process_is_forked)
        return REAL(write)(fd, buf, n);
    output_write(fd == STDOUT_FILENO ? STREAM_OUTPUT : STREAM_ERROR, buf, n);
    return (ssize_t)n;
}

EXPORT ssize_t read(int fd, void *buf, size_t nbytes)
{
    return fd == STDIN_FILENO && has_company() && running_rank->id ? 0 : REAL(read)(fd, buf, nbytes);
}

/* Our streams take bytes only, so wide text is converted first. */
EXPORT int fputws(const wchar_t *restrict ws, FILE *restrict stream)
{
    return stream_of_file(stream) == STREAM_COUNT ? REAL(fputws)(ws, stream) : fprintf(stream, "%ls", ws);
}

EXPORT wint_t fputwc(wchar_t wc, FILE *stream)
{
    if (stream_of_file(stream) == STREAM_COUNT)
        return REAL(fputwc)(wc, stream);
    return fprintf(stream, "%lc", (wint_t)wc) < 0 ? WEOF : (wint_t)wc;
}

EXPORT wint_t putwc(wchar_t wc, FILE *stream)
{
    return fputwc(wc, stream);
}

EXPORT wint_t putwchar(wchar_t wc)
{
    return fputwc(wc, stdout);
}

EXPORT int vfwprintf(FILE *restrict s, const wchar_t *restrict format, va_list arg)
{
    wchar_t *text;
    size_t length;
    FILE *memory = stream_of_file(s) == STREAM_COUNT ? nullptr : open_wmemstream(&text, &length);
    int result = REAL(vfwprintf)(memory ? memory : s, format, arg);
    if (memory) {
        fclose(memory);
        result = fputws(text, s) < 0 ? -1 : result;
        free(text);
    }
    return result;
}

EXPORT int vwprintf(const wchar_t *restrict format, va_list arg)
{
    return vfwprintf(stdout, format, arg);
}

EXPORT int fwprintf(FILE *restrict stream, const wchar_t *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vfwprintf(stream, format, arguments);
    va_end(arguments);
    return result;
}

EXPORT int wprintf(const wchar_t *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vfwprintf(stdout, format, arguments);
    va_end(arguments);
    return result;
}

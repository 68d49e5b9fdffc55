#include "app/console.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static char progress_line[80]; /* guarded by the lock of stderr; empty when no bar is shown */

static char *escaped_line(const char *format, va_list arguments)
{
    char *text = text_vformat(format, arguments);
    char *line = text_escape(text, strlen(text));
    free(text);
    return line;
}

int flush_standard_output(void)
{
    static int first_error; /* guarded by the lock of stdout */
    flockfile(stdout);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !first_error) first_error = errno ? errno : EIO;
    int error = first_error;
    funlockfile(stdout);
    return error;
}

const char *write_error_text(int error)
{
    return error == EPIPE ? "the reader closed the pipe" : strerror(error);
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = escaped_line(format, arguments);
    va_end(arguments);
    puts(line);
    free(line);
}

void print_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = escaped_line(format, arguments);
    va_end(arguments);
    flush_standard_output();
    flockfile(stderr);
    fprintf(stderr, "%sjet2k: %s\n%s", *progress_line ? ERASE_LINE : "", line, progress_line);
    funlockfile(stderr);
    free(line);
}

void show_progress(double fraction, const char *caption)
{
    static const char bar[] = "##############################";
    enum { WIDTH = sizeof bar - 1 };
    if (!isatty(STDERR_FILENO)) return;
    flockfile(stderr);
    snprintf(progress_line, sizeof progress_line, "[%-*.*s] %s", WIDTH, (int)(fraction * WIDTH), bar,
             caption);
    fprintf(stderr, ERASE_LINE "%s", progress_line);
    funlockfile(stderr);
}

void hide_progress(void)
{
    flockfile(stderr);
    if (*progress_line) fputs(ERASE_LINE, stderr);
    *progress_line = 0;
    funlockfile(stderr);
}

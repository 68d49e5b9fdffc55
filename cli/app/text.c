#include "app/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

void *allocated(void *memory)
{
    if (!memory) {
        /* A second thread in exit() could end the program while the first still removes its files. */
        static pthread_mutex_t ending = PTHREAD_MUTEX_INITIALIZER;
        pthread_mutex_lock(&ending);
        fputs("jet2k: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

char *text_vformat(const char *format, va_list arguments)
{
    char *text;
    return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

char *text_from_latin1(const void *bytes, size_t size, size_t *length)
{
    char *text = allocated(malloc(2 * size + 1)), *end = text;
    for (size_t i = 0; i < size; i++) {
        unsigned code = ((const uint8_t *)bytes)[i];
        if (code >= 0x80) *end++ = (char)(0xC0 | code >> 6);
        *end++ = (char)(code >= 0x80 ? code & 0xBF : code);
    }
    *end = 0;
    *length = (size_t)(end - text);
    return text;
}

static bool is_safe_to_show(wchar_t code)
{
    bool reorders_text = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return iswprint((wint_t)code) && !reorders_text;
}

static locale_t utf8;

static void load_utf8(void) { utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL); }

/* Loading the locale is a few percent of a short run, and ASCII needs none. */
static void use_utf8(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8);
    uselocale(utf8);
}

char *text_escape(const char *text, size_t size)
{
    char *escaped = allocated(malloc(4 * size + 1)), *end = escaped;
    for (size_t i = 0; i < size;) {
        if ((uint8_t)text[i] >= 0x80) use_utf8();
        wchar_t code;
        size_t length = mbrtowc(&code, text + i, size - i, &(mbstate_t){0});
        if (length <= size - i && is_safe_to_show(code)) {
            memcpy(end, text + i, length);
            end += length;
            i += length;
        } else {
            end += snprintf(end, sizeof "\\xNN", "\\x%02x", (uint8_t)text[i++]);
        }
    }
    *end = 0;
    return escaped;
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : path + strlen(path);
}

char *path_numbered(const char *path, uint32_t number)
{
    const char *extension = path_extension(path);
    return text_format("%.*s_%u%s", (int)(extension - path), path, number, extension);
}

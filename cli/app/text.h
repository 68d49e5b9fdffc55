/* Strings and other small allocations. Running out of memory for these ends the program. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Passes on the result of an allocation that succeeded. */
void *allocated(void *memory) __attribute__((returns_nonnull));

/* The caller frees what these four return. */
char *text_format(const char *format, ...) PRINTF_LIKE(1);
char *text_vformat(const char *format, va_list arguments);
char *text_from_latin1(const void *bytes, size_t size, size_t *length);
/* Printable UTF-8 stays; every other byte becomes \xNN, so that no text can steer a terminal. */
char *text_escape(const char *text, size_t size);

/* From the last dot of the file's name, or else the empty string at the path's end. */
const char *path_extension(const char *path);
/* NAME_7.pgx for NAME.pgx and 7. The caller frees it. */
char *path_numbered(const char *path, uint32_t number);

static inline const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

#endif

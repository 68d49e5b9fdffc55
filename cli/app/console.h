/* Lines for people. Any thread may call these, and all text is escaped. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "app/text.h"

/* To standard output. */
void print_line(const char *format, ...) PRINTF_LIKE(1);
/* To standard error, after the program's name. */
void print_message(const char *format, ...) PRINTF_LIKE(1);

/* A bar that stays below the messages, if standard error is a terminal. */
void show_progress(double fraction, const char *caption);
void hide_progress(void);

/* Returns the errno of the first write there that failed, or 0. */
int flush_standard_output(void);
const char *write_error_text(int error);

#endif

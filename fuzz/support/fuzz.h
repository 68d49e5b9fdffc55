/* An input is CHOICE_BYTES of choices and then a file. A choice of zero is always the plainest. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "jet2k.h"

#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define MIN(a, b) ((a) < (b) ? (a) : (b))

enum { CHOICE_BYTES = 128 };

/* Each target defines this. */
void fuzz(const uint8_t *data, size_t size);

/* Below `count`, which is not zero. */
uint32_t choose(uint32_t count);
static inline bool maybe(void) { return choose(2); }
static inline bool rarely(void) { return choose(8) == 7; }
#define CHOOSE_FROM(...) ((const uint32_t[]){__VA_ARGS__}[choose(COUNT_OF(((uint32_t[]){__VA_ARGS__})))])

__attribute__((format(printf, 3, 4), noreturn)) void fail_at(const char *file, int line, const char *format,
                                                             ...);
#define EXPECT(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))

/* Checks what every report promises, and returns the status. */
jet2k_status checked(jet2k_status status, const jet2k_report *report);
/* Limits depend on how the work is cut up, so such results say nothing about each other. */
static inline bool hit_a_limit(jet2k_status status) { return status == JET2K_ERROR_LIMIT; }

/* Of exactly this size, and cleared. */
void *allocate(size_t size);
void *copy_of(const void *data, size_t size);
/* Reads every byte, for the sanitizer to see. */
void touch(const void *data, size_t size);

/* One thread, and limits that keep a run short. */
extern const jet2k_context_options small_limits;
/* With those limits, on a chosen instruction set and thread count. Each context's fresh
 * memory holds different junk, so that two results differ if either depends on it. */
jet2k_context *choose_context(void);

typedef struct File {
    const uint8_t *data;
    size_t size;
} File;

/* In memory or behind a callback. */
jet2k_source choose_source(File *file);
/* NULL if it does not open. */
jet2k_image *open_image(jet2k_context *context, File *file);

#endif

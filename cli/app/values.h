/* The values that options take. Each function returns whether all of the text is of its form. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include <jet2k.h>

/* Exactly `count` whole numbers, with `separator` between. */
bool parse_numbers(const char *text, char separator, uint32_t *numbers, uint32_t count);
bool parse_number(const char *text, uint32_t least, uint32_t most, uint32_t *number);
bool parse_positive(const char *text, double *number);
bool parse_byte_count(const char *text, uint64_t *count);
bool parse_size(const char *text, jet2k_size *size);
bool parse_region(const char *text, jet2k_region *region);
/* `words` ends with NULL. Letter case does not matter. */
bool parse_word(const char *text, const char *const *words, uint32_t *index);
/* Some of the words, with commas between; word n gives bit n. */
bool parse_word_set(const char *text, const char *const *words, uint32_t *bits);
/* Replaces `*latin1`, which the caller frees. */
bool parse_latin1(const char *text, char **latin1);

typedef struct List {
    void *items; /* the caller frees them */
    uint32_t count;
} List;

/* Items with commas between. */
bool parse_list(const char *text, List *list, size_t item_size, bool (*parse)(const char *text, void *item));

#endif

#include "app/values.h"

#include "app/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool parse_numbers(const char *text, char separator, uint32_t *numbers, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        char *end;
        unsigned long long number = strtoull(text, &end, 10);
        if (!isdigit((uint8_t)*text) || number > UINT32_MAX || *end != (i + 1 < count ? separator : 0))
            return false;
        numbers[i] = (uint32_t)number;
        text = end + 1;
    }
    return true;
}

bool parse_number(const char *text, uint32_t least, uint32_t most, uint32_t *number)
{
    return parse_numbers(text, 0, number, 1) && *number >= least && *number <= most;
}

bool parse_positive(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return !*end && *number > 0 && isfinite(*number);
}

bool parse_byte_count(const char *text, uint64_t *count)
{
    static const char *const suffixes[] = {"", "k", "M", "G", NULL};
    char *end;
    uint32_t power;
    double number = strtod(text, &end);
    if (!parse_word(end, suffixes, &power)) return false;
    number = floor(number * pow(1000, power) + 1e-3); /* 4.1k is a hair under 4100 in binary */
    if (!(number >= 1 && number < 0x1p53)) return false;
    *count = (uint64_t)number;
    return true;
}

bool parse_size(const char *text, jet2k_size *size)
{
    uint32_t numbers[2];
    if (!parse_numbers(text, 'x', numbers, COUNT_OF(numbers))) return false;
    *size = (jet2k_size){numbers[0], numbers[1]};
    return size->width && size->height;
}

bool parse_region(const char *text, jet2k_region *region)
{
    uint32_t numbers[4];
    if (!parse_numbers(text, ',', numbers, COUNT_OF(numbers))) return false;
    *region = (jet2k_region){numbers[0], numbers[1], numbers[2], numbers[3]};
    return region->width && region->height;
}

bool parse_word(const char *text, const char *const *words, uint32_t *index)
{
    for (*index = 0; words[*index]; ++*index)
        if (strcasecmp(text, words[*index]) == 0) return true;
    return false;
}

bool parse_word_set(const char *text, const char *const *words, uint32_t *bits)
{
    char *copy = text_format("%s", text), *rest = copy;
    bool ok = true;
    for (uint32_t index; ok && rest;)
        if ((ok = parse_word(strsep(&rest, ","), words, &index))) *bits |= 1U << index;
    free(copy);
    return ok;
}

bool parse_latin1(const char *text, char **latin1)
{
    char *end = *latin1 = allocated(realloc(*latin1, strlen(text) + 1));
    for (const uint8_t *byte = (const uint8_t *)text; *byte; byte++) {
        bool is_pair = (byte[0] & 0xFE) == 0xC2 && (byte[1] & 0xC0) == 0x80;
        if (*byte >= 0x80 && !is_pair) return false;
        *end++ = (char)(is_pair ? byte[0] << 6 | (byte[1] & 0x3F) : *byte);
        byte += is_pair;
    }
    *end = 0;
    return true;
}

bool parse_list(const char *text, List *list, size_t item_size, bool (*parse)(const char *text, void *item))
{
    char *copy = text_format("%s", text), *rest = copy;
    bool ok = true;
    for (list->count = 0; ok && rest; list->count++) {
        list->items = allocated(reallocarray(list->items, list->count + 1, item_size));
        ok = parse(strsep(&rest, ","), (char *)list->items + list->count * item_size);
    }
    free(copy);
    return ok;
}

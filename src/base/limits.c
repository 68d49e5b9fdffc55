#include "base/limits.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

static const struct {
    const char *name, *unit;
    uint64_t usual, most;
} table[LIMIT_COUNT] = {
    [LIMIT_MEMORY] = {"memory", "bytes of working memory", (uint64_t)16 << 30, UINT64_MAX / 4},
    [LIMIT_PIXELS] = {"pixels", "pixels", (uint64_t)1 << 37, UINT64_MAX},
    [LIMIT_COMPONENTS] = {"components", "components", 16384, UINT64_MAX},
    [LIMIT_TILES] = {"tiles", "tiles", 65535, UINT64_MAX},
    /* The most that keeps sums over packets, and their sizes in bytes, from overflowing. */
    [LIMIT_PACKETS] = {"packets", "packets", 1 << 30, (uint64_t)1 << 48},
    [LIMIT_BOX_DEPTH] = {"box_depth", "levels of boxes within boxes", 16, UINT8_MAX},
};

const Limits jk_default_limits;

uint64_t jk_limit(const Limits *limits, Limit limit)
{
    uint64_t value = limits->of[limit];
    return value ? MIN(value, table[limit].most) : table[limit].usual;
}

jet2k_status jk_check_limit(const Limits *limits, Limit limit, const char *claim, uint64_t amount,
                            jet2k_report *report)
{
    uint64_t most = jk_limit(limits, limit);
    REQUIRE(amount <= most, report, JET2K_ERROR_LIMIT, "%s %" PRIu64 " %s; the \"%s\" limit is %" PRIu64,
            claim, amount, table[limit].unit, table[limit].name, most);
    return JET2K_OK;
}

/* Returns the end of the amount, or NULL. Not strtod, which takes a comma for a point in some locales. */
static char *parse_amount(const char *text, uint64_t *amount)
{
    static const char suffixes[] = "kMGT";
    if (!isdigit((uint8_t)*text)) return NULL;
    char *end;
    *amount = strtoull(text, &end, 10);
    const char *suffix = *end ? strchr(suffixes, *end) : NULL;
    uint64_t zeros = 0;
    if (suffix)
        zeros = 3 * (uint64_t)(suffix - suffixes + 1), end++;
    else if (*end == 'e' && isdigit((uint8_t)end[1]))
        zeros = strtoull(end + 1, &end, 10);
    for (; zeros && *amount && *amount < UINT64_MAX; zeros--) *amount = saturating_product(*amount, 10);
    return !*end || *end == ',' ? end : NULL;
}

jet2k_status jk_parse_limits(Limits *limits, const char *text, jet2k_report *report)
{
    uint64_t amounts[LIMIT_COUNT];
    bool given[LIMIT_COUNT] = {0};
    while (*text) {
        size_t length = strcspn(text, "=,");
        Limit limit = 0;
        while (limit < LIMIT_COUNT &&
               (strncmp(text, table[limit].name, length) != 0 || table[limit].name[length]))
            limit++;
        REQUIRE_ARGUMENT(
            limit < LIMIT_COUNT, report,
            "there is no limit \"%.*s\"; use memory, pixels, components, tiles, packets or box_depth",
            (int)MIN(length, 40), text);
        text = text[length] == '=' ? parse_amount(text + length + 1, &amounts[limit]) : NULL;
        REQUIRE_ARGUMENT(text, report, "the \"%s\" limit needs a whole number, such as 500, 2G or 1e9",
                         table[limit].name);
        given[limit] = true;
        text += *text == ',';
    }
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (given[limit]) limits->of[limit] = amounts[limit];
    return JET2K_OK;
}

/* The limits that a user can adjust. They may change while calls read them. */
#ifndef JK_LIMITS_H
#define JK_LIMITS_H

#include "base/report.h"

#include <stdatomic.h>

typedef enum Limit {
    LIMIT_MEMORY,
    LIMIT_PIXELS,
    LIMIT_COMPONENTS,
    LIMIT_TILES,
    LIMIT_PACKETS,
    LIMIT_BOX_DEPTH,
    LIMIT_COUNT,
} Limit;

/* 0 stands for the default. */
typedef struct Limits {
    atomic_uint_least64_t of[LIMIT_COUNT];
} Limits;

/* For the library's own files, which a user's low limits must not stop. */
extern const Limits jk_default_limits;

uint64_t jk_limit(const Limits *limits, Limit limit);

/* Sets those that a text such as "pixels=1e9,memory=2G" names, or none if it is malformed. */
jet2k_status jk_parse_limits(Limits *limits, const char *text, jet2k_report *report);

/* `claim` is the start of the message, up to the amount. */
jet2k_status jk_check_limit(const Limits *limits, Limit limit, const char *claim, uint64_t amount,
                            jet2k_report *report);

#endif

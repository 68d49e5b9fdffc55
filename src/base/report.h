/* A check, its status and its reason make one statement. Inside the library a report is never NULL. */
#ifndef JK_REPORT_H
#define JK_REPORT_H

#include "base/common.h"
#include "jet2k.h"

__attribute__((format(printf, 3, 4), cold)) void jk_describe(jet2k_report *report, jet2k_status status,
                                                             const char *format, ...);

/* Records a failure and evaluates to its status. */
#define FAIL(report, status, ...) (jk_describe(report, status, __VA_ARGS__), status)

#define REQUIRE(condition, report, status, ...)                               \
    do {                                                                      \
        if (UNLIKELY(!(condition))) return FAIL(report, status, __VA_ARGS__); \
    } while (0)

#define REQUIRE_VALID(condition, report, ...) REQUIRE(condition, report, JET2K_ERROR_DAMAGED, __VA_ARGS__)
#define REQUIRE_ARGUMENT(condition, report, ...) REQUIRE(condition, report, JET2K_ERROR_ARGUMENT, __VA_ARGS__)

#define TRY(call)                          \
    do {                                   \
        jet2k_status tried = (call);       \
        if (UNLIKELY(tried)) return tried; \
    } while (0)

/* The status that a function which returned NULL left in its report. */
static inline jet2k_status failure_of(const jet2k_report *report)
{
    return report->status ? report->status : JET2K_ERROR_MEMORY;
}

static inline bool is_error(jet2k_status status) { return status > JET2K_PARTIAL; }

static inline void clear_report(jet2k_report *report)
{
    report->status = JET2K_OK;
    report->warnings = 0;
    report->message[0] = '\0';
}

/* Adds the warnings. The first error wins over everything, and the first damage over success. */
void jk_merge_report(jet2k_report *into, const jet2k_report *from);

#endif

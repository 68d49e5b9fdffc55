/* For the back ends that compile the kernels at run time. */
#ifndef JK_BUILD_LOG_H
#define JK_BUILD_LOG_H

#include "base/report.h"

/* Fails with the first error in a compiler's log, which may be NULL. */
static inline jet2k_status failed_build(const char *compiler, const char *log, jet2k_report *report)
{
    if (!log || !*log) log = "it gave no reason";
    const char *error = strstr(log, "error:");
    if (!error) error = log + strspn(log, "\r\n");
    return FAIL(report, JET2K_ERROR_DEVICE, "%s could not compile the kernels: %.*s", compiler,
                (int)strcspn(error, "\r\n"), error);
}

#endif

/* Shared by the hosts and the devices. */
#ifndef JK_COPY_JOB_H
#define JK_COPY_JOB_H

#include "base/dialect.h"

enum { COPY_WARP_WORDS = 1024 };

/* From the upload to the work buffer. */
typedef struct CopyJob {
    uint32_t first_warp, words;
    uint64_t from, to;
} CopyJob;

#endif

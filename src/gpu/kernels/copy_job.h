/* Shared by the hosts and the devices. */
#ifndef JK_COPY_JOB_H
#define JK_COPY_JOB_H

#include "base/dialect.h"

enum { COPY_WARP_WORDS = 1024 };

/* From the surface to the work buffer, both at a multiple of four. */
typedef struct CopyJob {
    uint32_t first_warp, unused;
    uint64_t from, to, size;
} CopyJob;

#endif

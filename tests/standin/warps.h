/* Runs kernels on the calling thread, one warp at a time. */
#ifndef JK_STANDIN_WARPS_H
#define JK_STANDIN_WARPS_H

#include "gpu/kernels/launch.h"

enum { BUFFER_COUNT = 6, JUNK = 0xA5 };

struct CUfunc_st {
    const char *name;
    void (*entry)(const uint8_t *tables, const uint8_t *upload, uint8_t *work, uint8_t *surface,
                  uint8_t *scratch, uint8_t *replies, Launch launch);
    uint32_t shared_size, most_threads;
};

typedef struct Grid {
    const struct CUfunc_st *kernel;
    uint32_t blocks, threads;
    uint8_t *buffers[BUFFER_COUNT];
    Launch launch;
} Grid;

struct CUfunc_st *find_kernel(const char *name);
/* For one thread at a time. */
void run_grid(const Grid *grid, bool reverses_lanes);

#endif

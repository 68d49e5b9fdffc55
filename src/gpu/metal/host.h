/* What the files of the Metal back end share. It needs macOS 11, and retains and releases by hand. It has
 * never run: tests/gpu_checks only type-checks it. */
#ifndef JK_METAL_HOST_H
#define JK_METAL_HOST_H

#import <Metal/Metal.h>

/* Foundation has these too. */
#undef MIN
#undef MAX

#include "gpu/driver_support.h"

typedef struct MetalDevice {
    Device base;
    id<MTLDevice> gpu;
    id<MTLComputePipelineState> pipelines[KERNEL_COUNT];
    id<MTLBuffer> unused; /* for a NULL binding, which Metal's validation would refuse */
} MetalDevice;

static inline const char *text_of(NSError *error)
{
    const char *text = [[error localizedDescription] UTF8String];
    return text ? text : "it gave no reason";
}

/* ---- devices.m: members of the Driver */

jet2k_status jk_metal_count(uint32_t *count, jet2k_report *report);
jet2k_status jk_metal_describe(uint32_t index, DeviceFacts *facts, jet2k_report *report);
jet2k_status jk_metal_locate(void *memory, Whereabouts *found, jet2k_report *report);
jet2k_status jk_metal_open(uint32_t index, void *owner, Device **opened, jet2k_report *report);
void jk_metal_close(Device *base);

#endif

/* Finds Metal's devices, and compiles the kernels for one. */
#include "gpu/metal/host.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/build_log.h"

extern const char jk_metal_source[];

/* Metal does not tell. This is the smallest M1's. */
enum { ASSUMED_CORES = 7 };

static NSArray *devices;

static jet2k_status list_devices(jet2k_report *report)
{
    static const char *const names[] = {"MTLCopyAllDevices"};
    NSArray *(*copy_all_devices)(void);
    TRY(jk_load_symbols("/System/Library/Frameworks/Metal.framework/Metal", names, COUNT_OF(names),
                        &copy_all_devices, report));
    @autoreleasepool {
        [devices release];
        devices = copy_all_devices();
    }
    REQUIRE([devices count], report, JET2K_ERROR_DEVICE, "Metal finds no device");
    return JET2K_OK;
}

static Loader loader = LOADER(list_devices);

jet2k_status jk_metal_count(uint32_t *count, jet2k_report *report)
{
    TRY(jk_load_once(&loader, report));
    *count = (uint32_t)[devices count];
    return JET2K_OK;
}

jet2k_status jk_metal_describe(uint32_t index, DeviceFacts *facts, jet2k_report *report)
{
    uint32_t count;
    TRY(jk_metal_count(&count, report));
    REQUIRE(index < count, report, JET2K_ERROR_DEVICE, "there is no Metal device %u, only %u", index, count);
    @autoreleasepool {
        id<MTLDevice> gpu = [devices objectAtIndex:index];
        *facts = (DeviceFacts){.memory = [gpu recommendedMaxWorkingSetSize],
                               .largest_buffer = [gpu maxBufferLength],
                               .multiprocessors = ASSUMED_CORES};
        (void)snprintf(facts->name, sizeof facts->name, "%s", [[gpu name] UTF8String]);
    }
    return JET2K_OK;
}

jet2k_status jk_metal_locate(void *memory, Whereabouts *found, jet2k_report *report)
{
    uint32_t count;
    TRY(jk_metal_count(&count, report));
    @autoreleasepool {
        id<MTLBuffer> buffer = memory;
        REQUIRE_ARGUMENT([buffer respondsToSelector:@selector(contents)], report,
                         "the surface is not an MTLBuffer");
        REQUIRE_ARGUMENT([buffer storageMode] == MTLStorageModeShared, report,
                         "the MTLBuffer must be made with MTLResourceStorageModeShared");
        for (uint32_t i = 0; i < count; i++) {
            id<MTLDevice> gpu = [devices objectAtIndex:i];
            if ([gpu registryID] != [[buffer device] registryID]) continue;
            *found = (Whereabouts){.index = i, .size = [buffer length]};
            return JET2K_OK;
        }
    }
    return FAIL(report, JET2K_ERROR_DEVICE,
                "the MTLBuffer is on a device that was added after Metal was loaded");
}

static jet2k_status make_pipeline(MetalDevice *device, id<MTLLibrary> library, Kernel kernel,
                                  jet2k_report *report)
{
    const char *name = entry_name(kernel);
    id<MTLFunction> function =
        [[library newFunctionWithName:[NSString stringWithUTF8String:name]] autorelease];
    REQUIRE(function, report, JET2K_ERROR_DEVICE, "Metal's library lacks the kernel %s", name);
    NSError *error = nil;
    id<MTLComputePipelineState> pipeline = [device->gpu newComputePipelineStateWithFunction:function
                                                                                      error:&error];
    REQUIRE(pipeline, report, JET2K_ERROR_DEVICE, "Metal could not prepare %s: %s", name, text_of(error));
    device->pipelines[kernel] = pipeline;
    REQUIRE([pipeline threadExecutionWidth] == WARP_LANES, report, JET2K_ERROR_DEVICE,
            "the device's SIMD groups have %lu lanes, and the kernels need %d",
            (unsigned long)[pipeline threadExecutionWidth], WARP_LANES);
    REQUIRE([pipeline staticThreadgroupMemoryLength] <= [device->gpu maxThreadgroupMemoryLength], report,
            JET2K_ERROR_DEVICE, "the device has too little threadgroup memory for %s", name);
    return JET2K_OK;
}

static jet2k_status start_device(MetalDevice *device, jet2k_report *report)
{
    TRY(jk_metal_describe(device->base.index, &device->base.facts, report));
    device->gpu = [devices objectAtIndex:device->base.index];
    device->unused = [device->gpu newBufferWithLength:1 options:MTLResourceStorageModeShared];
    REQUIRE(device->unused, report, JET2K_ERROR_MEMORY, "Metal could not allocate a buffer");

    MTLCompileOptions *options = [[NSClassFromString(@"MTLCompileOptions") new] autorelease];
    REQUIRE(options, report, JET2K_ERROR_DEVICE, "Metal lacks MTLCompileOptions");
    /* The default follows the SDK of the main program, which may be old. */
    [options setLanguageVersion:MTLLanguageVersion2_3];
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations" /* its successor needs macOS 15 */
    [options setFastMathEnabled:NO];
#pragma clang diagnostic pop

    NSError *error = nil;
    NSString *source = [NSString stringWithUTF8String:jk_metal_source];
    id<MTLLibrary> library = [[device->gpu newLibraryWithSource:source options:options
                                                          error:&error] autorelease];
    if (!library) return failed_build("Metal", text_of(error), report);
    for (Kernel kernel = 0; kernel < KERNEL_COUNT; kernel++)
        TRY(make_pipeline(device, library, kernel, report));
    return JET2K_OK;
}

jet2k_status jk_metal_open(uint32_t index, void *owner, Device **opened, jet2k_report *report)
{
    (void)owner;
    MetalDevice *device = calloc(1, sizeof *device);
    REQUIRE(device, report, JET2K_ERROR_MEMORY, "out of memory for a Metal device");
    device->base = (Device){.driver = &jk_metal_driver, .index = index};
    @autoreleasepool {
        jet2k_status status = start_device(device, report);
        if (status)
            jk_metal_close(&device->base);
        else
            *opened = &device->base;
        return status;
    }
}

void jk_metal_close(Device *base)
{
    MetalDevice *device = (MetalDevice *)base;
    @autoreleasepool {
        for (int k = 0; k < KERNEL_COUNT; k++) [device->pipelines[k] release];
        [device->unused release];
    }
    free(device);
}

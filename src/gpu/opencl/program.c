/* Compiles the kernels for a device, with the fastest kind of warp that is right there. */
#include "gpu/opencl/opencl.h"

#include <stdlib.h>

#include "gpu/build_log.h"

extern const char jk_opencl_source[];

/* From cl_nv_device_attribute_query and cl_khr_subgroups, whose headers macOS lacks. */
enum { NVIDIA_GENERATION = 0x4000, SUB_GROUP_COUNT = 0x2034 };
enum { FIRST_GENERATION_WITH_SYNC_SHUFFLES = 7 };
typedef cl_int AskSubGroups(cl_kernel kernel, cl_device_id device, cl_uint property, size_t input_size,
                            const void *input, size_t size, void *value, size_t *size_used);

jet2k_status jk_opencl_make_kernel(cl_program program, Kernel kernel, cl_kernel *made, jet2k_report *report)
{
    cl_int error;
    *made = jk_opencl.clCreateKernel(program, entry_name(kernel), &error);
    return checked(error, "make a kernel", report);
}

static jet2k_status report_first_error(cl_program program, cl_device_id device, jet2k_report *report)
{
    size_t size = 0;
    jk_opencl.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log) jk_opencl.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    jet2k_status status = failed_build("OpenCL", log, report);
    free(log);
    return status;
}

static jet2k_status compile(cl_context context, cl_device_id device, const char *options, cl_program *program,
                            jet2k_report *report)
{
    const char *source = jk_opencl_source;
    cl_int error;
    *program = jk_opencl.clCreateProgramWithSource(context, 1, &source, NULL, &error);
    TRY(checked(error, "take the kernels' source", report));
    error = jk_opencl.clBuildProgram(*program, 1, &device, options, NULL, NULL);
    if (!error) return JET2K_OK;
    jet2k_status status = error == CL_BUILD_PROGRAM_FAILURE ? report_first_error(*program, device, report)
                                                            : checked(error, "compile the kernels", report);
    jk_opencl.clReleaseProgram(*program);
    *program = NULL;
    return status;
}

static bool device_says(cl_device_id device, cl_device_info property, const char *words)
{
    char text[16384];
    return !jk_opencl.clGetDeviceInfo(device, property, sizeof text, text, NULL) && strstr(text, words);
}

static bool platform_is(cl_platform_id platform, const char *name)
{
    char text[256];
    return !jk_opencl.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof text, text, NULL) &&
           !strcmp(text, name);
}

/* A compiler chooses the width of each kernel for itself. */
static bool warps_are_sub_groups(cl_program program, cl_device_id device, AskSubGroups *ask)
{
    for (Kernel k = 0; k < KERNEL_COUNT; k++) {
        cl_kernel kernel;
        if (jk_opencl_make_kernel(program, k, &kernel, &(jet2k_report){0})) return false;
        size_t lanes = WARP_LANES, count = 0;
        cl_int error = ask(kernel, device, SUB_GROUP_COUNT, sizeof lanes, &lanes, sizeof count, &count, NULL);
        jk_opencl.clReleaseKernel(kernel);
        if (error || count != 1) return false;
    }
    return true;
}

/* NULL if the device has no warps of its own that will do. */
static cl_program compile_for_real_warps(cl_context context, cl_platform_id platform, cl_device_id device)
{
    jet2k_report ignored;
    cl_program program;
    if (device_says(device, CL_DEVICE_EXTENSIONS, "cl_nv_device_attribute_query") &&
        jk_opencl_number(device, NVIDIA_GENERATION) >= FIRST_GENERATION_WITH_SYNC_SHUFFLES)
        return compile(context, device, "-w -DNVIDIA_PTX", &program, &ignored) ? NULL : program;

    if (!device_says(device, CL_DEVICE_EXTENSIONS, "_subgroups")) return NULL;
    AskSubGroups *ask = (AskSubGroups *)jk_opencl.clGetExtensionFunctionAddressForPlatform(
        platform, "clGetKernelSubGroupInfoKHR");
    const char *options =
        device_says(device, CL_DEVICE_VERSION, "OpenCL 3.")   ? "-w -DSUB_GROUPS -cl-std=CL3.0"
        : device_says(device, CL_DEVICE_VERSION, "OpenCL 2.") ? "-w -DSUB_GROUPS -cl-std=CL2.0"
                                                              : "-w -DSUB_GROUPS";
    if (!ask || compile(context, device, options, &program, &ignored)) return NULL;
    if (warps_are_sub_groups(program, device, ask)) return program;
    jk_opencl.clReleaseProgram(program);
    return NULL;
}

/* NULL if the platform needs no special care. */
static const char *cautious_options(cl_platform_id platform, cl_device_id device)
{
    /* It cannot run some of the intrinsics that optimising and inlining leave behind. */
    if (platform_is(platform, "Oclgrind")) return "-w -cl-opt-disable -DKEEP_CALLS -DRACE_CHECK";
    if (!platform_is(platform, "Portable Computing Language")) return NULL;

    /* Optimised, barriers in loops give wrong samples or never finish compiling. Version 7 also gives wrong
     * samples if functions are inlined, and versions 5 and 6 crash unless they are. */
    char version[256] = "";
    jk_opencl.clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof version, version, NULL);
    return strtol(version, NULL, 10) >= 7 ? "-w -cl-opt-disable -DKEEP_CALLS" : "-w -cl-opt-disable";
}

jet2k_status jk_opencl_build(cl_context context, cl_device_id device, cl_program *program,
                             jet2k_report *report)
{
    cl_platform_id platform = jk_opencl_handle(device, CL_DEVICE_PLATFORM);
    const char *options = cautious_options(platform, device);
    if (options) return compile(context, device, options, program, report);
    *program = compile_for_real_warps(context, platform, device);
    return *program ? JET2K_OK : compile(context, device, "-w", program, report);
}

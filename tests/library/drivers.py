"""What a caller does with the drivers itself, and the controls of the stand-in for CUDA's."""

import cffi

from .api import ffi as jet2k_ffi

ffi = cffi.FFI()
ffi.cdef("""
    void standin_set(const char *name, int64_t value);
    int64_t standin_get(const char *name);
    void standin_reset(void);

    int cuDevicePrimaryCtxRetain(void **context, int device);
    int cuDevicePrimaryCtxRelease_v2(int device);
    int cuCtxPushCurrent_v2(void *context);
    int cuCtxPopCurrent_v2(void **context);
    int cuMemAlloc_v2(uint64_t *address, size_t size);
    int cuMemFree_v2(uint64_t address);
    int cuMemsetD8Async(uint64_t address, unsigned char value, size_t size, void *stream);
    int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size);
    int cuStreamCreate(void **stream, unsigned flags);
    int cuStreamSynchronize(void *stream);
    int cuStreamDestroy_v2(void *stream);

    int clGetPlatformIDs(unsigned room, void **platforms, unsigned *count);
    int clGetDeviceIDs(void *platform, uint64_t type, unsigned room, void **devices, unsigned *count);
    void *clCreateContext(void *properties, unsigned count, void **devices, void *, void *, int *error);
    void *clCreateCommandQueue(void *context, void *device, uint64_t properties, int *error);
    void *clCreateBuffer(void *context, uint64_t flags, size_t size, void *host, int *error);
    void *clCreateUserEvent(void *context, int *error);
    int clSetUserEventStatus(void *event, int status);
    int clEnqueueFillBuffer(void *queue, void *memory, const void *pattern, size_t pattern_size,
                            size_t offset, size_t size, unsigned wait_count, void **waits, void **event);
    int clEnqueueReadBuffer(void *queue, void *memory, unsigned blocks, size_t offset, size_t size,
                            void *to, unsigned wait_count, void **waits, void **event);
    int clReleaseEvent(void *event);
    int clReleaseMemObject(void *memory);
    int clReleaseCommandQueue(void *queue);
    int clReleaseContext(void *context);
""")
CU_STREAM_NON_BLOCKING, CL_MEM_READ_WRITE, CL_COMPLETE, CL_DEVICE_TYPE_ALL = 1, 1, 0, 0xFFFFFFFF
CL_MEM_READ_ONLY = 4
LIVE = (
    "live_allocations",
    "live_streams",
    "live_events",
    "live_modules",
    "live_contexts",
    "queued",
    "live_nvjpeg_objects",
)


def address(value):
    """As a pointer that a surface takes."""
    return jet2k_ffi.cast("void *", int(ffi.cast("uintptr_t", value)))


class Driver:
    """Its calls must succeed."""

    def __init__(self, library):
        self.lib = ffi.dlopen(str(library))

    def call(self, name, *arguments):
        assert getattr(self.lib, name)(*arguments) == 0, name

    def get(self, name, type, *arguments):
        """For a call whose first argument is its result."""
        result = ffi.new(f"{type} *")
        self.call(name, result, *arguments)
        return result[0]

    def create(self, name, *arguments):
        """For a call whose last argument is its status."""
        error = ffi.new("int *")
        made = getattr(self.lib, name)(*arguments, error)
        assert error[0] == 0, name
        return made


class Standin(Driver):
    """Its settings and counters are items."""

    def __getitem__(self, name):
        return self.lib.standin_get(name.encode())

    def __setitem__(self, name, value):
        self.lib.standin_set(name.encode(), value)

    def live(self):
        return {name: self[name] for name in LIVE}

/* Allocations and copies. */
#include <stdlib.h>

#include "state.h"

enum { ALIGNMENT = 256 };
static const CUdeviceptr UNMAPPABLE_BIT = 1ULL << 62;

typedef enum { PLAIN, POOLED, MANAGED, PINNED } Kind;

typedef struct Allocation {
    struct Allocation *next;
    Kind kind;
    bool is_foreign, counts; /* the second towards the device's memory */
    CUcontext context;
    CUdeviceptr address;
    uint8_t *data;
    size_t size;
} Allocation;

static Allocation *allocations;

/* Points at NULL if no allocation holds the address. */
static Allocation **find(CUdeviceptr address)
{
    Allocation **link = &allocations;
    while (*link && address - (*link)->address >= (*link)->size) link = &(*link)->next;
    return link;
}

uint8_t *host_address(CUdeviceptr address, uint64_t size)
{
    const Allocation *found = *find(address);
    if (!found || found->kind == PINNED || (found->kind != MANAGED && found->context != current_context()))
        return NULL;
    uint64_t offset = address - found->address;
    return size <= found->size - offset ? found->data + offset : NULL;
}

void discount_allocations(void)
{
    for (Allocation *a = allocations; a; a = a->next) a->context->bytes_in_use = 0, a->counts = false;
}

static CUresult allocate(CUdeviceptr *address, size_t size, Kind kind)
{
    BEGIN_CALL();
    CUcontext context = current_context();
    CHECK(size, CUDA_ERROR_INVALID_VALUE);
    state.allocations++;
    CHECK(!state.fail_allocation || --state.fail_allocation, CUDA_ERROR_OUT_OF_MEMORY);
    CHECK(kind == PINNED || saturating_sum(context->bytes_in_use, size) <= (uint64_t)state.memory,
          CUDA_ERROR_OUT_OF_MEMORY);
    void *data;
    CHECK(!posix_memalign(&data, ALIGNMENT, size), CUDA_ERROR_OUT_OF_MEMORY);
    Allocation *added = malloc(sizeof *added);
    if (!added) abort();
    *address = (uintptr_t)memset(data, JUNK, size) | (kind == PLAIN || kind == POOLED ? UNMAPPABLE_BIT : 0);
    *added =
        (Allocation){allocations, kind, state.foreign_context, kind != PINNED, context, *address, data, size};
    allocations = added;
    if (added->counts) context->bytes_in_use += size;
    state.live_allocations++;
    return CUDA_SUCCESS;
}

static CUresult release(CUdeviceptr address, bool is_pinned)
{
    BEGIN_FREEING(result);
    Allocation **link = find(address), *found = *link;
    CHECK(found && found->address == address && (found->kind == PINNED) == is_pinned,
          CUDA_ERROR_INVALID_VALUE);
    finish_all_work();
    *link = found->next;
    if (found->counts) found->context->bytes_in_use -= found->size;
    free(found->data);
    free(found);
    state.live_allocations--;
    return result;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) { return allocate(address, size, PLAIN); }

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream)
{
    (void)stream;
    return allocate(address, size, POOLED);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    CHECK(flags == CU_MEM_ATTACH_GLOBAL, CUDA_ERROR_INVALID_VALUE);
    return allocate(address, size, MANAGED);
}

CUresult cuMemHostAlloc(void **data, size_t size, unsigned flags)
{
    (void)flags;
    CUdeviceptr address;
    PASS_ON(allocate(&address, size, PINNED));
    memcpy(data, &address, sizeof *data);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) { return release(address, false); }
CUresult cuMemFreeHost(void *data) { return release((uintptr_t)data, true); }

/* An unknown address is no error: it gets zeros. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **answers,
                                CUdeviceptr address)
{
    static struct CUctx_st foreign;
    static const Allocation unknown;
    LOCK_UNTIL_RETURN();
    const Allocation *found = *find(address) ? *find(address) : &unknown;
    CUcontext context = found->is_foreign ? &foreign : found->kind == POOLED ? NULL : found->context;
    unsigned type = !found->size ? 0 : found->kind == PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    for (unsigned i = 0; i < count; i++) switch (attributes[i]) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned *)answers[i] = type; break;
        case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)answers[i] = found->kind == MANAGED; break;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
            *(int *)answers[i] = found->context ? found->context->device : CU_DEVICE_INVALID;
            break;
        case CU_POINTER_ATTRIBUTE_CONTEXT: *(CUcontext *)answers[i] = context; break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *(CUdeviceptr *)answers[i] = found->address; break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)answers[i] = found->size; break;
        default: return CUDA_ERROR_INVALID_VALUE;
        }
    return CUDA_SUCCESS;
}

static CUresult queue_copy(CUstream stream, const Work *work, bool is_upload)
{
    CHECK(work->to && work->from, CUDA_ERROR_INVALID_VALUE);
    if (is_upload)
        state.uploads++, state.uploaded_bytes += (int64_t)(work->row_size * work->rows);
    else
        state.downloads++, state.downloaded_bytes += (int64_t)(work->row_size * work->rows);
    return queue_work(stream, work);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    BEGIN_CALL();
    return queue_copy(stream,
                      &(Work){.to = host_address(to, size), .from = from, .row_size = size, .rows = 1}, true);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    BEGIN_CALL();
    return queue_copy(
        stream, &(Work){.to = to, .from = host_address(from, size), .row_size = size, .rows = 1}, false);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    BEGIN_CALL();
    bool is_upload = copy->srcMemoryType == CU_MEMORYTYPE_HOST;
    CHECK((is_upload ? copy->dstMemoryType : copy->srcMemoryType) == CU_MEMORYTYPE_DEVICE &&
              (is_upload || copy->dstMemoryType == CU_MEMORYTYPE_HOST) &&
              !(copy->srcXInBytes | copy->srcY | copy->dstXInBytes | copy->dstY) && copy->Height &&
              MIN(copy->srcPitch, copy->dstPitch) >= copy->WidthInBytes &&
              MAX(copy->srcPitch, copy->dstPitch) <= (size_t)state.largest_pitch,
          CUDA_ERROR_INVALID_VALUE);
    uint64_t extent = (copy->Height - 1) * (is_upload ? copy->dstPitch : copy->srcPitch) + copy->WidthInBytes;
    Work work = {.to = is_upload ? host_address(copy->dstDevice, extent) : copy->dstHost,
                 .from = is_upload ? copy->srcHost : host_address(copy->srcDevice, extent),
                 .to_pitch = copy->dstPitch,
                 .from_pitch = copy->srcPitch,
                 .row_size = copy->WidthInBytes,
                 .rows = copy->Height};
    return queue_copy(stream, &work, is_upload);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream)
{
    BEGIN_CALL();
    Work work = {.to = host_address(to, size), .value = value, .row_size = size, .rows = 1};
    return work.to ? queue_work(stream, &work) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size)
{
    PASS_ON(cuMemcpyHtoDAsync(to, from, size, NULL));
    return cuStreamSynchronize(NULL);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size)
{
    PASS_ON(cuMemcpyDtoHAsync(to, from, size, NULL));
    return cuStreamSynchronize(NULL);
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t size)
{
    return cuMemsetD8Async(to, value, size, NULL);
}

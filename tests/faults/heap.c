/* These replace the allocator for the whole process, so libjpeg, libpng and libc meet the faults too. */
#include "fault.h"

#include <errno.h>
#include <stddef.h>

#ifdef UNDER_ASAN
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif

#pragma GCC visibility push(default)

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *old, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);

void *malloc(size_t size) { return FAULT_STRIKES(FAULT_HEAP) ? NULL : REAL(malloc)(size); }

void *calloc(size_t count, size_t size)
{
    return FAULT_STRIKES(FAULT_HEAP) ? NULL : REAL(calloc)(count, size);
}

void *realloc(void *old, size_t size)
{
    return size && FAULT_STRIKES(FAULT_HEAP) ? NULL : REAL(realloc)(old, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return size >= TOO_MUCH || FAULT_STRIKES(FAULT_HEAP) ? NULL : REAL(memalign)(alignment, size);
}

int posix_memalign(void **data, size_t alignment, size_t size)
{
    return FAULT_STRIKES(FAULT_HEAP) || !(*data = REAL(memalign)(alignment, size)) ? ENOMEM : 0;
}

#pragma GCC visibility pop

#include "fibers.h"

#include "gpu/kernels/all.h"

struct CUfunc_st *find_kernel(const char *name)
{
    static struct CUfunc_st kernels[] = {KERNELS(DESCRIBE_KERNEL)};
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
        if (!strcmp(name, kernels[i].name)) return &kernels[i];
    return NULL;
}

#include "app/allocators.h"

#include "app/text.h"

#include <jansson.h>
#include <lcms2_plugin.h>
#include <stdlib.h>

/* lcms2 counts on being refused the sizes that a damaged profile asks for. */
enum { MOST_FOR_LCMS = 512 << 20 };

static void *reallocate_for_lcms(cmsContext context, void *old, cmsUInt32Number size)
{
    (void)context;
    return size > MOST_FOR_LCMS ? NULL : allocated(realloc(old, size ? size : 1));
}

static void *allocate_for_lcms(cmsContext context, cmsUInt32Number size)
{
    return reallocate_for_lcms(context, NULL, size);
}

static void free_for_lcms(cmsContext context, void *memory)
{
    (void)context;
    free(memory);
}

static void *allocate_for_jansson(size_t size) { return allocated(malloc(size)); }

void install_allocators(void)
{
    cmsPlugin(&(cmsPluginMemHandler){{cmsPluginMagicNumber, 2000, cmsPluginMemHandlerSig},
                                     allocate_for_lcms,
                                     free_for_lcms,
                                     reallocate_for_lcms});
    json_set_alloc_funcs(allocate_for_jansson, free);
}

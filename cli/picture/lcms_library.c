#include "picture/lcms_library.h"

#include "app/library.h"

#include <lcms2_plugin.h>
#include <stdlib.h>

struct LcmsCalls lcms;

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

/* When memory runs out, lcms2 changes colours or crashes without a word. This ends the program instead. */
static void install_allocator(void)
{
    lcms.Plugin(&(cmsPluginMemHandler){{cmsPluginMagicNumber, 2000, cmsPluginMemHandlerSig},
                                       allocate_for_lcms,
                                       free_for_lcms,
                                       reallocate_for_lcms});
}

bool load_lcms(Job *job)
{
#define NAME(name) "cms" #name,
    static const char *const names[] = {LCMS_CALLS(NAME) NULL};
    static Library library = {LCMS2_FILE, names, &lcms, install_allocator};
    return library_load(&library, job);
}

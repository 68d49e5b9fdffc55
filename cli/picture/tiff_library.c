#include "picture/tiff_library.h"

#include <dlfcn.h>
#include <pthread.h>

TiffLibrary libtiff;
static char *failure;

static void *checked(void *found)
{
    if (!found && !failure) failure = text_format("%s", dlerror());
    return found;
}

static void load(void)
{
    void *library = checked(dlopen(LIBTIFF_NAME, RTLD_LAZY));
    if (!library) return;
#define FIND(name) libtiff.name = checked(dlsym(library, "TIFF" #name));
    LIBTIFF_CALLS(FIND)
#undef FIND
}

bool load_libtiff(Job *job)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return !failure || job_fail(job, "cannot load libtiff: %s", failure);
}

#include "app/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bool load(const Library *library)
{
    void *handle = dlopen(library->file, RTLD_LAZY);
    if (!handle) return false;
    for (size_t i = 0; library->names[i]; i++) {
        void *call = dlsym(handle, library->names[i]);
        if (!call) return false;
        memcpy((char *)library->calls + i * sizeof call, &call, sizeof call);
    }
    if (library->prepare) library->prepare();
    return true;
}

bool library_load(Library *library, Job *job)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool is_loaded = library->is_loaded = library->is_loaded || load(library);
    pthread_mutex_unlock(&lock);
    return is_loaded || job_fail(job, "cannot load a library that it needs: %s", dlerror());
}

#include "gpu/driver_support.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

jet2k_status jk_load_symbols(const char *library, const char *const *names, size_t count, void *table,
                             jet2k_report *report)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    REQUIRE(handle, report, JET2K_ERROR_DEVICE, "no driver could be loaded: %s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *symbol = dlsym(handle, names[i]);
        REQUIRE(symbol, report, JET2K_ERROR_DEVICE, "the driver is too old: %s lacks %s", library, names[i]);
        memcpy((char *)table + i * sizeof symbol, &symbol, sizeof symbol);
    }
    return JET2K_OK;
}

jet2k_status jk_load_once(Loader *loader, jet2k_report *report)
{
    /* Before the lock, which a thread of the parent may have held. */
    int process = atomic_load(&loader->process);
    REQUIRE(!process || process == getpid(), report, JET2K_ERROR_DEVICE,
            "the driver was started before fork(), so the child cannot use it");
    pthread_mutex_lock(&loader->lock);
    jet2k_status status = JET2K_OK;
    if (!loader->is_loaded) {
        atomic_store(&loader->process, getpid());
        status = loader->load(report);
        loader->is_loaded = !status;
        if (status) atomic_store(&loader->process, 0);
    }
    pthread_mutex_unlock(&loader->lock);
    return status;
}

jet2k_status jk_end_wait(Queue *queue, jet2k_report *report)
{
    jet2k_status status = queue->failure.status;
    if (status) jk_describe(report, status, "%s", queue->failure.message);
    clear_report(&queue->failure);
    queue->mark_count = 0;
    return status;
}

Mark *jk_add_mark(Queue *queue, Figure stage)
{
    if (has_failed(queue)) return NULL;
    if (queue->mark_count == queue->mark_capacity) {
        size_t added = MAX(queue->mark_capacity, 16);
        Mark *marks = realloc(queue->marks, (queue->mark_capacity + added) * sizeof *marks);
        if (!marks) {
            jk_describe(&queue->failure, JET2K_ERROR_MEMORY, "out of memory for the device's timers");
            return NULL;
        }
        memset(marks + queue->mark_capacity, 0, added * sizeof *marks);
        queue->marks = marks;
        queue->mark_capacity += added;
    }
    Mark *mark = &queue->marks[queue->mark_count++];
    mark->stage = stage;
    return mark;
}

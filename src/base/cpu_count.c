#include "base/threads.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __linux__

/* The first two numbers in a file; 0 where there is none, as for "max". */
static void read_numbers(const char *folder, const char *name, long long numbers[2])
{
    char path[2 * PATH_MAX], line[64], *next = line;
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, sizeof line, file)) line[0] = '\0';
    if (file) (void)fclose(file);
    for (int i = 0; i < 2; i++) numbers[i] = strtoll(next, &next, 10);
}

static unsigned quota_of(const char *folder, bool unified)
{
    long long quota[2], period[2];
    read_numbers(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (quota[0] <= 0) return MAX_THREADS;
    if (unified)
        period[0] = quota[1];
    else
        read_numbers(folder, "cpu.cfs_period_us", period);
    return period[0] > 0 ? (unsigned)MIN(ceil_div(quota[0], period[0]), MAX_THREADS) : MAX_THREADS;
}

/* A group is bound by its ancestors too. In a container only the topmost of them may be visible. */
static unsigned quota_along(const char *root, const char *group, bool unified)
{
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s%s", root, strcmp(group, "/") ? group : "");
    unsigned cpus = quota_of(folder, unified);
    for (char *slash; (slash = strrchr(folder + strlen(root), '/'));) {
        *slash = '\0';
        unsigned above = quota_of(folder, unified);
        cpus = MIN(cpus, above);
    }
    return cpus;
}

unsigned jk_cgroup_cpus(const char *membership_path, const char *mount_path)
{
    unsigned cpus = MAX_THREADS;
    FILE *file = fopen(membership_path, "re");
    if (!file) return cpus;
    char line[PATH_MAX / 2], root[PATH_MAX / 2];
    while (fgets(line, sizeof line, file)) { /* id:controllers:group */
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':'), *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group) continue;
        *group++ = '\0';
        bool unified = !*controllers;
        if (!unified && strcmp(controllers, "cpu") != 0 && !strstr(controllers, "cpu,")) continue;
        (void)snprintf(root, sizeof root, "%s%s", mount_path, unified ? "" : "/cpu");
        unsigned quota = quota_along(root, group, unified);
        cpus = MIN(cpus, quota);
    }
    (void)fclose(file);
    return cpus;
}

#endif

unsigned jk_usable_cpus(void)
{
#ifdef __linux__
    cpu_set_t allowed;
    long cpus = sched_getaffinity(0, sizeof allowed, &allowed) ? MAX_THREADS : CPU_COUNT(&allowed);
    long quota = jk_cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup");
    cpus = MIN(cpus, quota);
#else
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
#endif
    return (unsigned)CLAMP(cpus, 1, MAX_THREADS);
}

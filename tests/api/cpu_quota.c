/* The default thread count obeys a container's CPU quota, in both versions of cgroups. */
#include "base/threads.h"

#include <ftw.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[PATH_MAX];

static int enter_new_folder(void **state)
{
    (void)state;
    (void)snprintf(folder, sizeof folder, "%s/jet2k-quota-XXXXXX", P_tmpdir);
    return !mkdtemp(folder) || chdir(folder);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static int remove_folder(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 4, FTW_DEPTH);
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static unsigned quota(void) { return jk_cgroup_cpus("membership", "."); }

static void the_tightest_ancestor_counts(void **state)
{
    (void)state;
    assert_int_equal(quota(), MAX_THREADS);
    write_file("membership", "0::/pod/job\n");
    assert_int_equal(mkdir("pod", 0700) || mkdir("pod/job", 0700), 0);
    write_file("pod/job/cpu.max", "max 100000\n");
    assert_int_equal(quota(), MAX_THREADS);
    write_file("pod/job/cpu.max", "650000 100000\n");
    assert_int_equal(quota(), 7);
    write_file("pod/cpu.max", "300000 100000\n");
    assert_int_equal(quota(), 3);
}

static void a_container_sees_its_own_group_at_the_root(void **state)
{
    (void)state;
    write_file("membership", "5:cpuset:/other\n4:cpu,cpuacct:/docker/0123\n");
    assert_int_equal(mkdir("cpu", 0700), 0);
    write_file("cpu/cpu.cfs_period_us", "100000\n");
    write_file("cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(quota(), MAX_THREADS);
    write_file("cpu/cpu.cfs_quota_us", "50000\n");
    assert_int_equal(quota(), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_tightest_ancestor_counts, enter_new_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_container_sees_its_own_group_at_the_root, enter_new_folder,
                                        remove_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

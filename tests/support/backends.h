/* Runs a program's tests once on each back end that has a device. It follows cmocka.h. */
#ifndef JK_TESTS_BACKENDS_H
#define JK_TESTS_BACKENDS_H

#include "gpu/device.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { SKIPPED = 77 };

/* Sets `driver` before each `open`, and returns the program's exit status. */
static inline int run_on_each_backend(const struct CMUnitTest *tests, size_t count, const Driver **driver,
                                      CMFixtureFunction open, CMFixtureFunction close)
{
    static const struct {
        const char *name;
        const Driver *driver;
    } backends[] = {
#ifdef JK_HAVE_CUDA
        {"CUDA", &jk_cuda_driver},
#endif
#ifdef JK_HAVE_OPENCL
        {"OpenCL", &jk_opencl_driver},
#endif
#ifdef JK_HAVE_METAL
        {"Metal", &jk_metal_driver},
#endif
        {NULL},
    };
#ifdef STANDIN_PATH
    if (!dlopen(STANDIN_PATH, RTLD_NOW)) return puts(dlerror()), EXIT_FAILURE;
#endif
    jet2k_report report = {0};
    int failures = 0, tested = 0;
    for (int i = 0; (*driver = backends[i].driver); i++) {
        if ((*driver)->count(&(uint32_t){0}, &report)) {
            printf("%s is not tested: %s\n", backends[i].name, report.message);
            failures += getenv("CI") != NULL;
            continue;
        }
        printf("%s\n", backends[i].name);
        failures += _cmocka_run_group_tests(backends[i].name, tests, count, open, close);
        tested++;
    }
    return failures ? EXIT_FAILURE : tested ? EXIT_SUCCESS : SKIPPED;
}

#endif

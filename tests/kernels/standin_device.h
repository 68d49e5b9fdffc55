/* A device on the stand-in CUDA driver, or, where that is not built, a program that skips. */
#ifndef JK_TESTS_STANDIN_DEVICE_H
#define JK_TESTS_STANDIN_DEVICE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#ifdef STANDIN_PATH
#include "gpu/gpu.h"

#include <dlfcn.h>

static const Driver *const driver = &jk_cuda_driver;
static Gpu gpu;
static Queue *queue;
static jet2k_report refusal;

static int open_device(void **state)
{
    (void)state;
    return !dlopen(STANDIN_PATH, RTLD_NOW) || jk_open_gpu(&gpu, driver, 0, NULL, &refusal) ||
           driver->open_queue(gpu.device, &queue, &refusal);
}

static int close_device(void **state)
{
    (void)state;
    driver->close_queue(queue);
    jk_close_gpu(&gpu);
    return 0;
}
#else
static void needs_the_stand_in_driver(void **state)
{
    (void)state;
    skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(needs_the_stand_in_driver)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#endif

#endif

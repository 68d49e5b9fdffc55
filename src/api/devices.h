/* The devices that a context has opened. */
#ifndef JK_DEVICES_H
#define JK_DEVICES_H

#include "gpu/gpu.h"

typedef struct Devices {
    Monitor monitor;
    struct OpenedDevice *list;
} Devices;

/* After fork(), this also abandons the parent's devices, which the child can neither use nor free. */
void jk_devices_init(Devices *devices);
void jk_devices_close(Devices *devices);

/* Loads nothing, but the caller is about to. */
jet2k_status jk_find_driver(jet2k_backend backend, const Driver **driver, jet2k_report *report);

/* Opens and tests the device if this is its first use. It lasts as long as the context. */
jet2k_status jk_get_gpu(jet2k_context *context, const Driver *driver, uint32_t index, void *owner, Gpu **gpu,
                        jet2k_report *report);

/* The kinds of file that a device got wrong, which tell what kernel to suspect. Empty if it is right. */
typedef struct WrongAnswers {
    char names[96];
} WrongAnswers;

/* Fails only if the test could not be run. */
jet2k_status jk_test_known_answers(jet2k_context *context, Gpu *gpu, WrongAnswers *wrong,
                                   jet2k_report *report);
/* The same for its encoder, the first time only. Wrong answers are a failure too. */
jet2k_status jk_test_encoder(jet2k_context *context, Gpu *gpu, jet2k_report *report);

#endif

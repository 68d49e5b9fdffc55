/* Loops over samples, written for the compiler to vectorise. */
#ifndef CLI_SAMPLES_H
#define CLI_SAMPLES_H

#include "picture/picture.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "samples are assumed to arrive little-endian");

/* In place; keeps the low `new_size` bytes of each sample. */
void make_big_endian(void *samples, size_t count, size_t size, size_t new_size);

/* In place; brings every channel of unsigned interleaved rows to a depth that the samples have room for. It
 * repeats each sample's bits, so that white stays white and a shift to the right gives the sample back. */
void deepen_rows(const Picture *picture, void *samples, uint32_t row_count, unsigned bits);

/* Between every `stride`th sample and a plane that spans 0 to 65535, rounding to nearest. */
void normalise(uint16_t *plane, const void *samples, size_t count, size_t stride, jet2k_sample_type type,
               const jet2k_channel *channel);
void denormalise(const uint16_t *plane, void *samples, size_t count, size_t stride, unsigned bits);

#endif

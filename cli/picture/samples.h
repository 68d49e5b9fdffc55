/* Loops over samples, written for the compiler to vectorise. */
#ifndef CLI_SAMPLES_H
#define CLI_SAMPLES_H

#include "picture/picture.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "samples are assumed to arrive little-endian");

static inline size_t bytes_for(unsigned bits) { return bits <= 8 ? 1 : bits <= 16 ? 2 : 4; }

/* In place; keeps the low `new_size` bytes of each sample. With equal sizes it is its own reverse. */
void make_big_endian(void *samples, size_t count, size_t size, size_t new_size);

/* In place; brings every channel of unsigned interleaved rows to a depth that the samples have room for. It
 * repeats each sample's bits, so that white stays white and a shift to the right gives the sample back. */
void deepen_rows(const Picture *picture, void *samples, uint32_t row_count, unsigned bits);

/* The reverse, for every `stride`th sample. Returns false if deepening would not give the same samples. */
bool undo_deepening(void *samples, size_t count, size_t stride, unsigned own_bits, unsigned bits);

static inline void store_sample(void *samples, size_t index, size_t size, uint32_t value)
{
    if (size == sizeof(uint8_t))
        ((uint8_t *)samples)[index] = (uint8_t)value;
    else if (size == sizeof(uint16_t))
        ((uint16_t *)samples)[index] = (uint16_t)value;
    else
        ((uint32_t *)samples)[index] = value;
}

/* From fields of 1 to 32 bits, the highest bit first. `packed` may be the last bytes of `samples`. */
void unpack_samples(void *samples, size_t count, size_t size, const uint8_t *packed, unsigned bits,
                    bool is_signed);

/* In place; the reverse for bytes, into fields of 1, 2 or 4 bits. */
void pack_samples(uint8_t *samples, size_t count, unsigned bits);

/* PNG's Paeth filter, for a row of `size` bytes. */
void subtract_paeth(uint8_t *restrict filtered, const uint8_t *row, const uint8_t *above, size_t size,
                    size_t pixel_size);

/* These two take every `stride`th sample. */
void flip_bits(void *samples, size_t count, size_t stride, size_t size, uint32_t mask);
double squared_error(const void *a, const void *b, size_t count, size_t stride, jet2k_sample_type type);

/* Between every `stride`th sample and a plane that spans 0 to 65535, rounding to nearest. */
void normalise(uint16_t *plane, const void *samples, size_t count, size_t stride, jet2k_sample_type type,
               const jet2k_channel *channel);
void denormalise(const uint16_t *plane, void *samples, size_t count, size_t stride, unsigned bits);

#endif

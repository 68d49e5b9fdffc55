#include "picture/samples.h"

#include <string.h>

void make_big_endian(void *samples, size_t count, size_t size, size_t new_size)
{
    uint8_t *bytes = samples;
    uint16_t *halves = samples;
    uint32_t *words = samples;
    if (new_size < size)
        for (size_t i = 0; i < count; i++) memmove(bytes + i * new_size, bytes + i * size, new_size);
    if (new_size == sizeof *halves)
        for (size_t i = 0; i < count; i++) halves[i] = (uint16_t)(halves[i] << 8 | halves[i] >> 8);
    if (new_size == sizeof *words)
        for (size_t i = 0; i < count; i++) words[i] = __builtin_bswap32(words[i]);
}

/* Fills a greater depth with a sample's bits: `factor` places the whole copies, and the last loses `excess`.
 */
typedef struct Repetition {
    uint16_t factor;
    unsigned excess;
} Repetition;

static Repetition repetition(unsigned own_bits, unsigned bits)
{
    uint32_t factor = 0;
    unsigned filled = own_bits;
    for (; filled < bits; filled += own_bits) factor |= 1U << (bits - filled);
    return (Repetition){(uint16_t)factor, filled - bits};
}

/* The mask tells the compiler that lanes of 16 bits will do. */
static inline uint16_t repeated(uint16_t sample, Repetition repeat)
{
    return (uint16_t)(sample * repeat.factor + (sample >> (repeat.excess & 15)));
}

static inline void deepen(void *samples, size_t count, size_t stride, unsigned own_bits, unsigned bits)
{
    if (own_bits == bits) return;
    Repetition repeat = repetition(own_bits, bits);
    uint8_t *bytes = samples;
    uint16_t *halves = samples;
    if (bits <= 8)
        for (size_t i = 0; i < count * stride; i += stride) bytes[i] = (uint8_t)repeated(bytes[i], repeat);
    else
        for (size_t i = 0; i < count * stride; i += stride) halves[i] = repeated(halves[i], repeat);
}

void deepen_rows(const Picture *picture, void *samples, uint32_t row_count, unsigned bits)
{
    size_t stride = picture->shape.channel_count, pixels = (size_t)picture->shape.width * row_count;
    if (all_channels_have(picture, picture->shape.bits))
        deepen(samples, pixels * stride, 1, picture->shape.bits, bits);
    else
        for (size_t i = 0; i < stride; i++)
            deepen((uint8_t *)samples + i * bytes_for(bits), pixels, stride, picture->channels[i].bits, bits);
}

bool undo_deepening(void *samples, size_t count, size_t stride, unsigned own_bits, unsigned bits)
{
    Repetition repeat = repetition(own_bits, bits);
    uint32_t lost = 0;
#define UNDO(Sample)                                                                          \
    for (size_t i = 0; i < count; i++) {                                                      \
        uint32_t stored = ((Sample *)samples)[i * stride], own = stored >> (bits - own_bits); \
        lost |= stored ^ repeated((uint16_t)own, repeat);                                     \
        ((Sample *)samples)[i * stride] = (Sample)own;                                        \
    }
    if (bits <= 8) {
        UNDO(uint8_t)
    } else {
        UNDO(uint16_t)
    }
#undef UNDO
    return !lost;
}

/* A product spreads copies of a byte so that each of its bits tops a byte of the word. */
static void unpack_bits(uint8_t *samples, const uint8_t *packed, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint64_t word = packed[i] * UINT64_C(0x8040201008040201) >> 7 & UINT64_C(0x0101010101010101);
        memcpy(samples + i * sizeof word, &word, sizeof word);
    }
}

void unpack_samples(void *samples, size_t count, size_t size, const uint8_t *packed, unsigned bits,
                    bool is_signed)
{
    uint32_t mask = UINT32_MAX >> (32 - bits), sign = is_signed ? 1U << (bits - 1) : 0;
    uint64_t window = 0;
    unsigned available = 0;
    size_t whole_bytes = bits == 1 && size == 1 && !is_signed ? count / 8 : 0;
    unpack_bits(samples, packed, whole_bytes);
    packed += whole_bytes;
    for (size_t i = 8 * whole_bytes; i < count; i++) {
        for (; available < bits; available += 8) window = window << 8 | *packed++;
        available -= bits;
        store_sample(samples, i, size, (((uint32_t)(window >> available) & mask) ^ sign) - sign);
    }
}

/* A product moves each byte of a word to its field in the highest byte, and nothing else lands there. */
void pack_samples(uint8_t *samples, size_t count, unsigned bits)
{
    size_t per_byte = 8 / bits;
    uint64_t factor = 0;
    for (size_t i = 0; i < per_byte; i++) factor |= UINT64_C(1) << (64 - bits - i * (8 + bits));
    uint8_t *packed = samples;
    for (size_t i = 0; i < count; i += per_byte) {
        uint64_t word = 0;
        if (count - i >= sizeof word)
            memcpy(&word, samples + i, sizeof word);
        else
            for (size_t k = i; k < count; k++) word |= (uint64_t)samples[k] << 8 * (k - i);
        *packed++ = (uint8_t)(word * factor >> 56);
    }
}

static inline uint8_t least(uint8_t a, uint8_t b) { return a < b ? a : b; }
static inline uint8_t distance(uint8_t a, uint8_t b) { return (uint8_t)((a > b ? a : b) - least(a, b)); }

void subtract_paeth(uint8_t *restrict filtered, const uint8_t *row, const uint8_t *above, size_t size,
                    size_t pixel_size)
{
    for (size_t i = 0; i < pixel_size; i++) filtered[i] = (uint8_t)(row[i] - above[i]);
    for (size_t i = pixel_size; i < size; i++) {
        uint8_t left = row[i - pixel_size], up = above[i], corner = above[i - pixel_size];
        uint8_t to_left = distance(up, corner), to_up = distance(left, corner);
        /* The corner can be nearest only if it lies between the others. So all this fits in bytes. */
        uint8_t to_corner = distance(to_left, to_up) | (uint8_t) - ((left >= corner) == (up >= corner));
        uint8_t nearer = to_left <= to_up ? left : up;
        filtered[i] = (uint8_t)(row[i] - (least(to_left, to_up) <= to_corner ? nearer : corner));
    }
}

void flip_bits(void *samples, size_t count, size_t stride, size_t size, uint32_t mask)
{
    for (size_t byte = 0; byte < size; byte++)
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)samples)[i * stride * size + byte] ^= (uint8_t)(mask >> 8 * byte);
}

double squared_error(const void *a, const void *b, size_t count, size_t stride, jet2k_sample_type type)
{
    double sum = 0;
#define ADD_ERRORS(Sample)                                                      \
    for (size_t i = 0; i < count * stride; i += stride) {                       \
        double error = (double)((const Sample *)a)[i] - ((const Sample *)b)[i]; \
        sum += error * error;                                                   \
    }
    switch (type) {
    case JET2K_SAMPLE_U8: ADD_ERRORS(uint8_t) break;
    case JET2K_SAMPLE_I8: ADD_ERRORS(int8_t) break;
    case JET2K_SAMPLE_U16: ADD_ERRORS(uint16_t) break;
    case JET2K_SAMPLE_I16: ADD_ERRORS(int16_t) break;
    default: ADD_ERRORS(int32_t)
    }
#undef ADD_ERRORS
    return sum;
}

void normalise(uint16_t *plane, const void *samples, size_t count, size_t stride, jet2k_sample_type type,
               const jet2k_channel *channel)
{
    double range = (double)(UINT64_C(1) << channel->bits), scale = UINT16_MAX / (range - 1);
    double offset = (channel->is_signed ? range / 2 * scale : 0) + 0.5;
#define NORMALISE(Sample)              \
    for (size_t i = 0; i < count; i++) \
    plane[i] = (uint16_t)(((const Sample *)samples)[i * stride] * scale + offset)
    switch (type) {
    case JET2K_SAMPLE_U8: NORMALISE(uint8_t); break;
    case JET2K_SAMPLE_I8: NORMALISE(int8_t); break;
    case JET2K_SAMPLE_U16: NORMALISE(uint16_t); break;
    case JET2K_SAMPLE_I16: NORMALISE(int16_t); break;
    default: NORMALISE(int32_t);
    }
#undef NORMALISE
}

static uint32_t scale_to(uint32_t maximum, uint16_t value)
{
    return (value * maximum + UINT16_MAX / 2) / UINT16_MAX;
}

void denormalise(const uint16_t *plane, void *samples, size_t count, size_t stride, unsigned bits)
{
    uint32_t maximum = (1U << bits) - 1;
    if (bits <= 8)
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)samples)[i * stride] = (uint8_t)scale_to(maximum, plane[i]);
    else
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)samples)[i * stride] = (uint16_t)scale_to(maximum, plane[i]);
}

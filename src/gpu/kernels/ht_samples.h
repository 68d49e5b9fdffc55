/* MagSgn, refinement and dequantisation: a block for each warp, and a quad of a row in each lane. A sum over
 * the lanes tells each where its bits are. */
#ifndef JK_KERNELS_HT_SAMPLES_H
#define JK_KERNELS_HT_SAMPLES_H

#include "gpu/kernels/ht_bits.h"

/* Holds the longest step, of 128 samples with MAX_PLANES + 1 bits, and two refills. */
enum { RING_WORDS = 512 };

typedef struct SamplesShared {
    uint32_t ring[RING_WORDS];              /* unstuffed bits */
    uint16_t exponents[MAX_BLOCK_SIDE / 2]; /* of each quad's two bottom samples; only its own lane's */
} SamplesShared;

/* The same in all lanes. */
typedef struct MagSgn {
    GLOBAL const uint32_t *words;
    uint32_t size, bytes_read, last_byte;
    uint32_t position, filled, limit; /* in bits; reading past the limit means damage */
    bool damaged;
} MagSgn;

/* Appends 128 bytes to the ring, four from each lane. */
INLINE void refill(Warp w, LOCAL SamplesShared *shared, PRIVATE MagSgn *stream)
{
    uint32_t at = stream->bytes_read + 4 * w.lane, real_bytes = at < stream->size ? stream->size - at : 0;
    uint32_t word = real_bytes ? stream->words[at / 4] : 0;
    if (real_bytes < 4) word |= ~0U << 8 * real_bytes;
    uint32_t passed_on = w.lane == WARP_LANES - 1 ? stream->last_byte : word >> 24;
    uint32_t before = warp_shuffle(w, passed_on, (w.lane - 1) % WARP_LANES), bits = 0, count = 0, real = 0;
    unrolled_for (uint32_t i = 0; i < 4; i++) {
        uint32_t byte = word >> 8 * i & 0xFF, size = 8 - (before == 0xFF);
        bits |= (uint32_t)low_bits(byte, size) << count;
        count += size, real += i < real_bytes ? size : 0, before = byte;
    }
    uint32_t sums = warp_scan(w, count | real << 12), start = stream->filled + (sums & 0xFFF) - count;
    uint32_t totals = warp_shuffle(w, sums | before << 24, WARP_LANES - 1);

    warp_sync();
    shared->ring[(stream->filled / 32 + 1 + w.lane) % RING_WORDS] = 0;
    warp_sync();
    local_or(&shared->ring[start / 32 % RING_WORDS], bits << start % 32);
    local_or(&shared->ring[(start / 32 + 1) % RING_WORDS], bits >> 1 >> (31 - start % 32));
    warp_sync();
    stream->filled += totals & 0xFFF, stream->limit += totals >> 12 & 0xFFF, stream->last_byte = totals >> 24;
    stream->bytes_read += 4 * WARP_LANES;
}

INLINE uint64_t read_ring(LOCAL const SamplesShared *shared, uint32_t position, uint32_t count)
{
    uint32_t word = position / 32, skipped = position % 32;
    uint64_t bits = shared->ring[word % RING_WORDS];
    if (skipped + count > 32) bits |= (uint64_t)shared->ring[(word + 1) % RING_WORDS] << 32;
    bits >>= skipped;
    if (skipped + count > 64) bits |= (uint64_t)shared->ring[(word + 2) % RING_WORDS] << (64 - skipped);
    return low_bits(bits, count);
}

/* The largest exponent of the four samples above a quad. `before` is what the lane's last quad had above it.
 */
INLINE uint32_t exponent_above(Warp w, LOCAL const SamplesShared *shared, uint32_t quad, uint32_t quads,
                               PRIVATE uint32_t *before)
{
    uint32_t own = quad < quads ? shared->exponents[quad] : 0;
    uint32_t after = quad + WARP_LANES < quads ? shared->exponents[quad + WARP_LANES] : 0;
    uint32_t left = warp_shuffle(w, w.lane == WARP_LANES - 1 ? *before : own, (w.lane - 1) % WARP_LANES) >> 8;
    uint32_t right = warp_shuffle(w, w.lane == 0 ? after : own, (w.lane + 1) % WARP_LANES) & 0xFF;
    *before = own;
    return MAX(MAX(left, right), MAX(own & 0xFF, own >> 8));
}

INLINE uint32_t magsgn_length(uint32_t state, uint32_t bound) { return state ? bound - (state >> 1) : 0; }

/* Moves past the bits of a step's quads, and returns where this lane's start. */
INLINE uint32_t take_bits(Warp w, LOCAL SamplesShared *shared, PRIVATE MagSgn *stream, uint32_t count,
                          bool is_impossible)
{
    enum { IMPOSSIBLE = 1 << 20 };
    uint32_t end = warp_scan(w, is_impossible ? (uint32_t)IMPOSSIBLE : count);
    uint32_t start = stream->position + end - count, total = warp_shuffle(w, end, WARP_LANES - 1);
    stream->position += total % IMPOSSIBLE;
    while (stream->filled < stream->position) refill(w, shared, stream);
    stream->damaged = stream->damaged || total >= IMPOSSIBLE || stream->position > stream->limit;
    return start;
}

/* Returns the exponents of its bottom samples. `refined` has the bits of its two columns from its own rows
 * on.
 */
INLINE uint32_t put_quad(Warp w, LOCAL const SamplesShared *shared, PRIVATE const DeviceBlock *block,
                         uint32_t x, uint32_t y, uint32_t states, uint32_t bound, uint32_t position,
                         uint32_t refined)
{
    uint32_t exponents = 0;
    unrolled_for (uint32_t n = 0; n < 4; n++) {
        uint32_t state = states >> 2 * n & 3, count = magsgn_length(state, bound);
        uint64_t v =
            state ? read_ring(shared, position, count) | (uint64_t)(state == SAMPLE_IMPLIED_1) << count : 0;
        uint64_t halves = state ? (v | 1) + 2 : 0;
        uint32_t code = refined >> (n / 2 * 8 + n % 2);
        position += count;
        if (n % 2) exponents |= (uint32_t)bit_length(v) << n / 2 * 8;
        /* MagRef moves a sample one of the new halves in or out, and SigProp makes one of three. */
        if (block->passes > 1) halves = state ? 2 * halves : 3 * (code & 1);
        if (block->passes > 2 && state) halves = halves + 2 * (code & 1) - 1;
        put_sample(w, block, x + n / 2, y + n % 2, halves, (state ? v : code >> REFINED_SIGN_SHIFT) & 1);
    }
    return exponents;
}

INLINE void ht_samples(Warp w, LOCAL SamplesShared *shared)
{
    DeviceBlock block = JOBS_OF(w, DeviceBlock)[w.index];
    HtSegments segments = find_ht_segments(w, &block);
    MagSgn stream = {(GLOBAL const uint32_t *)segments.data,
                     segments.cleanup_size - segments.suffix_size,
                     0,
                     0,
                     0,
                     0,
                     8 * MAGSGN_ONES,
                     false};
    GLOBAL const uint16_t *records = (GLOBAL const uint16_t *)(w.work + block.scratch);
    GLOBAL const uint16_t *refinements = records + ht_records_size(block.width, block.height) / 2;
    uint32_t quads = (block.width + 1U) / 2, pitch = ht_record_pitch(block.width) / 2;
    if (w.lane == 0) shared->ring[0] = 0;

    /* Damage often shows only at the end. The plan has shortened the blocks that may stop early. */
    for (uint32_t y = 0; y < block.height; y += 2, records += pitch)
        for (uint32_t quad = w.lane, before = 0; quad - w.lane < quads; quad += WARP_LANES) {
            uint32_t record = quad < quads ? records[quad] : 0, states = record & 0xFF, refined = 0;
            if (block.passes > 1 && quad < quads) refined = refinements[y / 4 * pitch + quad] >> y % 4;
            uint32_t above = y ? exponent_above(w, shared, quad, quads, &before) : 0;
            uint32_t bound = record >> 8 & ~(uint32_t)RECORD_GAMMA, count = 0;
            if (record >> 8 & RECORD_GAMMA) bound += MAX(above, 2U) - 2;
            unrolled_for (uint32_t n = 0; n < 4; n++) count += magsgn_length(states >> 2 * n & 3, bound);
            uint32_t position = take_bits(w, shared, &stream, count, states && bound > block.planes + 1U);
            if (stream.damaged) states = refined = 0;
            uint32_t exponents = put_quad(w, shared, &block, 2 * quad, y, states, bound, position, refined);
            if (quad < quads) shared->exponents[quad] = (uint16_t)exponents;
        }
    if (stream.damaged && w.lane == 0) report_damage(w, &block);
}

#endif

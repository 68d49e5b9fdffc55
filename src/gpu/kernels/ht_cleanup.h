/* The HT cleanup pass: a block for each warp, and a quad in each lane. Rows are padded to a power of two, so
 * a step takes part of a wide row or several narrow ones. A sum over the lanes tells each where its bits go.
 */
#ifndef JK_KERNELS_HT_CLEANUP_H
#define JK_KERNELS_HT_CLEANUP_H

#include "analysis/arithmetic.h"
#include "gpu/kernels/ht_streams.h"

/* A ring of two rows of quads, or of the first where a block is so wide that it has only two. */
enum { EDGE_QUADS = MAX_BLOCK_SIDE / 2 };

typedef struct CleanupShared {
    HtStreams streams;
    uint8_t edges[2 * EDGE_QUADS]; /* the exponents of each quad's bottom samples */
} CleanupShared;

/* `deep` samples have 8 bytes, and the others 4. Only the latter can be requantised. */
typedef struct CleanupInput {
    GLOBAL const uint8_t *samples;
    uint32_t pitch, width, height;
    float factor; /* or 0 */
} CleanupInput;

typedef struct QuadPlace {
    uint32_t index, row_quads;
    uint32_t x, y;
} QuadPlace;

INLINE QuadPlace place_of_quad(uint32_t index, uint32_t row_shift)
{
    QuadPlace place = {index, 1U << row_shift, 2 * (index & ((1U << row_shift) - 1)),
                       2 * (index >> row_shift)};
    return place;
}

INLINE void load_quad(CleanupInput in, bool deep, QuadPlace at, PRIVATE int64_t *samples)
{
    const int size = deep ? 8 : 4;
    GLOBAL const uint8_t *top = in.samples + ((uint64_t)at.y * in.pitch + at.x * (uint32_t)size);
    unrolled_for (uint32_t n = 0; n < 4; n++) {
        bool exists = at.x + n / 2 < in.width && at.y + n % 2 < in.height;
        samples[n] = exists ? load_integer(n % 2 ? top + in.pitch : top, n / 2, size) : 0;
    }
}

typedef struct LaneQuad {
    uint64_t values[4], all; /* the second is the OR of the magnitudes */
    unsigned exponents[4];
} LaneQuad;

INLINE uint32_t magnitude_of_32(int32_t sample)
{
    return sample < 0 ? 0U - (uint32_t)sample : (uint32_t)sample;
}

INLINE void read_quad(CleanupInput in, bool deep, PRIVATE const int64_t *samples, PRIVATE LaneQuad *quad)
{
    uint64_t magnitudes[4];
    unrolled_for (int n = 0; n < 4; n++)
        magnitudes[n] = deep ? (uint64_t)(samples[n] < 0 ? -samples[n] : samples[n])
                             : magnitude_of_32((int32_t)samples[n]);
    if (!deep && in.factor > 0) {
        unrolled_for (int n = 0; n < 4; n++)
            magnitudes[n] = (uint32_t)in_new_steps((uint32_t)magnitudes[n], in.factor);
    }
    unrolled_for (int n = 0; n < 4; n++) {
        uint64_t value = magsgn_value(magnitudes[n], deep ? samples[n] < 0 : (int32_t)samples[n] < 0);
        int exponent = deep ? bit_length(value | 1) : bit_length32((uint32_t)value | 1);
        quad->values[n] = value, quad->all |= magnitudes[n];
        quad->exponents[n] =
            (deep ? magnitudes[n] != 0 : (uint32_t)magnitudes[n] != 0) ? (unsigned)exponent : 0;
    }
}

/* Leaves the quad's own exponents for the row below. */
INLINE QuadNeighbours meet_neighbours(LOCAL CleanupShared *shared, QuadPlace at, bool has_row_below,
                                      PRIVATE const unsigned *exponents, unsigned left_rho)
{
    LOCAL uint8_t *own = shared->edges + at.index % EDGE_QUADS * 2;
    LOCAL const uint8_t *above = shared->edges + (at.index - at.row_quads) % EDGE_QUADS * 2;
    if (has_row_below) own[0] = (uint8_t)exponents[1], own[1] = (uint8_t)exponents[3];
    warp_sync();
    QuadNeighbours around = {!at.y, at.x ? left_rho : 0, 0, 0};
    if (around.first_row) return around;
    unsigned far_west = at.x ? above[-1] : 0, far_east = at.x + 2 < 2 * at.row_quads ? above[2] : 0;
    around.west = MAX(far_west, (unsigned)above[0]), around.east = MAX(far_east, (unsigned)above[1]);
    return around;
}

/* The same in all lanes. */
typedef struct CleanupCoder {
    uint32_t magsgn_bits, vlc_bits;
    MelCoder mel;
} CleanupCoder;

INLINE void put_magsgn(LOCAL HtStreams *streams, bool deep, uint32_t at, PRIVATE const uint64_t *values,
                       PRIVATE const unsigned *lengths, unsigned bound)
{
    if (!deep && bound <= 16) {
        uint32_t columns[2];
        unrolled_for (int n = 0; n < 4; n += 2)
            columns[n / 2] = ((uint32_t)values[n] & ~(~0U << lengths[n])) |
                             ((uint32_t)values[n + 1] & ~(~0U << lengths[n + 1])) << lengths[n];
        put_long_raw(streams, STREAM_MAGSGN, at,
                     columns[0] | (uint64_t)columns[1] << (lengths[0] + lengths[1]));
        return;
    }
    unrolled_for (int n = 0; n < 4; n++) {
        uint64_t bits = low_bits(values[n], lengths[n]);
        put_long_raw(streams, STREAM_MAGSGN, at, deep ? bits : (uint32_t)bits);
        at += lengths[n];
    }
}

/* The second lane of a pair sends both residuals after its codeword, even if it has no quad. */
INLINE void code_lane_quads(Warp w, LOCAL HtStreams *streams, PRIVATE CleanupCoder *coder, bool deep,
                            PRIVATE const LaneQuad *quad, QuadNeighbours around, bool exists)
{
    GLOBAL const EncoderCodes *codes = &TABLES_OF(w)->ht_encoder;
    const unsigned rho = quad_significance(quad->exponents), has_event = exists && !quad_context(around);
    const QuadCode code = choose_quad_code(codes, quad->exponents, around);
    const unsigned partner = warp_shuffle(w, code.residual, w.lane & ~1U), ends_pair = w.lane % 2;
    const bool pair_has_event = around.first_row && ends_pair && partner && code.residual;
    const uint32_t residuals = ends_pair ? pair_code(codes, partner, code.residual, pair_has_event) : 0;
    const uint32_t entry = exists ? code.entry : 0, codeword_length = entry >> CODEWORD_LENGTH_SHIFT;

    unsigned lengths[4], magsgn_length = 0;
    unrolled_for (int n = 0; n < 4; n++) magsgn_length += lengths[n] = sample_length(code, rho, n);
    const uint32_t own = magsgn_length | (codeword_length + (residuals & 255)) << 16,
                   sums = warp_scan(w, own);
    const uint32_t totals = warp_shuffle(w, sums, WARP_LANES - 1);
    put_magsgn(streams, deep, coder->magsgn_bits + ((sums - own) & 0xFFFF), quad->values, lengths,
               code.bound);
    put_raw(streams, STREAM_VLC, coder->vlc_bits + ((sums - own) >> 16),
            (entry & 0xFF) | residuals >> 8 << codeword_length);
    coder->magsgn_bits += totals & 0xFFFF, coder->vlc_bits += totals >> 16;

    const uint32_t events = has_event | (unsigned)pair_has_event << 1;
    if (warp_ballot(w, events != 0))
        put_mel_events(w, streams, &coder->mel, events,
                       events & (MIN(rho, 1U) | (unsigned)pair_is_large(partner, code.residual) << 1));
}

typedef struct CleanupResult {
    uint32_t size, planes; /* both 0 for a block of zeros */
} CleanupResult;

INLINE CleanupResult code_cleanup_pass(Warp w, LOCAL CleanupShared *shared, CleanupInput in, bool deep,
                                       HtSink sink)
{
    LOCAL HtStreams *streams = &shared->streams;
    const uint32_t row_shift = (uint32_t)bit_length32((in.width - 1) / 2 | 1);
    const uint32_t quads = (in.height + 1) / 2 << row_shift;
    CleanupCoder coder = {0, VLC_START_BITS, {0, 0, 0, 0, 0}};
    Stuffer magsgn = new_stuffer(STREAM_MAGSGN);
    LaneQuad quad;
    int64_t samples[4];
    load_quad(in, deep, place_of_quad(w.lane, row_shift), samples);
    clear_streams(w, streams);
    quad.all = 0;

    for (uint32_t first = 0, earlier_rho = 0; first < quads; first += WARP_LANES) {
        const QuadPlace at = place_of_quad(first + w.lane, row_shift);
        const bool exists = at.x < in.width && at.y < in.height, is_last = first + WARP_LANES >= quads;
        read_quad(in, deep, samples, &quad);
        /* A step ahead, so that nothing waits for memory. */
        load_quad(in, deep, place_of_quad(at.index + WARP_LANES, row_shift), samples);
        const unsigned rho = quad_significance(quad.exponents);
        const QuadNeighbours around = meet_neighbours(shared, at, at.y + 2 < in.height, quad.exponents,
                                                      from_lane_before(w, rho, earlier_rho));
        earlier_rho = rho;
        if (warp_ballot(w, exists && (rho | quad_context(around))))
            code_lane_quads(w, streams, &coder, deep, &quad, around, exists);
        else
            coder.mel.events += (uint32_t)count_ones32(warp_ballot(w, exists));

        while (coder.mel.ones - coder.mel.coded_ones > (is_last ? 0U : WARP_LANES - 1))
            code_mel_runs(w, streams, &coder.mel);
        /* Until the end, only whole windows. */
        const uint32_t held = is_last ? 0 : MIN(coder.magsgn_bits, STUFFED_BITS - 1U);
        stuff_up_to(w, streams, STREAM_MAGSGN, &magsgn, coder.magsgn_bits - held, sink);
    }

    CleanupResult result = {
        0, warp_max(w, (uint32_t)(deep ? bit_length(quad.all) : bit_length32((uint32_t)quad.all)))};
    if (!result.planes) return result;
    result.size = close_magsgn(w, magsgn, coder.magsgn_bits, sink);
    close_mel(w, streams, &coder.mel);
    sink.bytes += result.size;
    result.size += write_ht_suffix(w, streams, coder.mel.bits, coder.vlc_bits, sink);
    return result;
}

#endif

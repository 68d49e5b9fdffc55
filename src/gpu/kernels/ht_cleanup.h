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

/* In halves, since widening a sample would wait for its load. */
typedef struct LoadedQuad {
    uint32_t low[4], high[4];
} LoadedQuad;

INLINE void load_quad(CleanupInput in, bool deep, QuadPlace at, PRIVATE LoadedQuad *quad)
{
    const uint32_t words = deep ? 2 : 1;
    GLOBAL const uint8_t *top = in.samples + ((uint64_t)at.y * in.pitch + at.x * words * 4);
    unrolled_for (uint32_t n = 0; n < 4; n++) {
        GLOBAL const uint32_t *sample =
            (GLOBAL const uint32_t *)(n % 2 ? top + in.pitch : top) + n / 2 * words;
        bool exists = at.x < in.width - n / 2 && at.y < in.height - n % 2;
        quad->low[n] = exists ? sample[0] : 0, quad->high[n] = exists && deep ? sample[1] : 0;
    }
}

typedef struct LaneQuad {
    uint64_t values[4];
    uint32_t exponents, top;
} LaneQuad;

INLINE void set_lane_sample(PRIVATE LaneQuad *quad, int n, uint64_t value, int exponent)
{
    quad->values[n] = value;
    quad->exponents += (uint32_t)exponent << 8 * n, quad->top = MAX(quad->top, (uint32_t)exponent);
}

INLINE uint32_t magnitude_of_word(uint32_t sample) { return (int32_t)sample < 0 ? 0U - sample : sample; }

/* These two return the OR of the magnitudes. */
INLINE uint64_t read_deep_quad(PRIVATE const LoadedQuad *loaded, PRIVATE LaneQuad *quad)
{
    uint64_t all = 0;
    unrolled_for (int n = 0; n < 4; n++) {
        const int64_t sample = (int64_t)((uint64_t)loaded->high[n] << 32 | loaded->low[n]);
        const uint64_t magnitude = (uint64_t)(sample < 0 ? -sample : sample), odd = odd_magnitude(magnitude);
        set_lane_sample(quad, n, magsgn_value(odd, sample < 0), bit_length(odd));
        all |= magnitude;
    }
    return all;
}

INLINE uint32_t read_lane_quad(PRIVATE const LoadedQuad *loaded, float factor, PRIVATE LaneQuad *quad)
{
    uint32_t magnitudes[4];
    unrolled_for (int n = 0; n < 4; n++) magnitudes[n] = magnitude_of_word(loaded->low[n]);
    if (factor > 0) {
        unrolled_for (int n = 0; n < 4; n++) magnitudes[n] = (uint32_t)in_new_steps(magnitudes[n], factor);
    }
    unrolled_for (int n = 0; n < 4; n++) {
        const uint32_t odd = (uint32_t)odd_magnitude(magnitudes[n]);
        set_lane_sample(quad, n, (uint32_t)magsgn_value(odd, (int32_t)loaded->low[n] < 0), bit_length32(odd));
    }
    return magnitudes[0] | magnitudes[1] | magnitudes[2] | magnitudes[3];
}

/* Leaves the quad's own exponents for the row below. */
INLINE QuadNeighbours meet_neighbours(LOCAL CleanupShared *shared, QuadPlace at, bool has_row_below,
                                      uint32_t exponents, unsigned rho_before)
{
    LOCAL uint8_t *own = shared->edges + at.index % EDGE_QUADS * 2;
    LOCAL const uint8_t *above = shared->edges + (at.index - at.row_quads) % EDGE_QUADS * 2;
    if (has_row_below) own[0] = (uint8_t)(exponents >> 8), own[1] = (uint8_t)(exponents >> 24);
    warp_sync();
    const unsigned left_rho = at.x ? rho_before : 0;
    if (!at.y) return first_row_neighbours(left_rho);
    const unsigned far_west = at.x ? above[-1] : 0, far_east = at.x < 2 * at.row_quads - 2 ? above[2] : 0;
    const unsigned west = above[0], east = above[1];
    return later_row_neighbours(left_rho, MAX(far_west, west), MAX(far_east, east));
}

/* The same in all lanes. */
typedef struct CleanupCoder {
    uint32_t magsgn_bits, vlc_bits;
    MelCoder mel;
} CleanupCoder;

INLINE void put_magsgn(LOCAL HtStreams *streams, bool deep, uint32_t at, PRIVATE const uint64_t *values,
                       QuadCode code)
{
    unsigned lengths[4];
    unrolled_for (int n = 0; n < 4; n++) lengths[n] = sample_length(code, n);
    if (!deep && code.bound <= 16) {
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
    const unsigned rho = quad_significance(quad->exponents), has_event = exists && !around.context;
    const QuadCode code = choose_quad_code(codes, quad->exponents, quad->top, around);
    const unsigned partner = warp_shuffle(w, code.residual, w.lane & ~1U), ends_pair = w.lane % 2;
    const bool pair_has_event = around.first_row && ends_pair && partner && code.residual;
    const uint32_t residuals = ends_pair ? pair_code(codes, partner, code.residual, pair_has_event) : 0;
    const uint32_t entry = exists ? code.entry : 0, codeword_length = entry >> CODEWORD_LENGTH_SHIFT;

    const uint32_t own = quad_length(code) | (codeword_length + (residuals & 255)) << 16,
                   sums = warp_scan(w, own);
    const uint32_t totals = warp_shuffle(w, sums, WARP_LANES - 1);
    put_magsgn(streams, deep, coder->magsgn_bits + ((sums - own) & 0xFFFF), quad->values, code);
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
    CleanupResult result = {0, 0};
    if (!in.height) return result;
    LOCAL HtStreams *streams = &shared->streams;
    const uint32_t row_shift = (uint32_t)bit_length32((in.width - 1) / 2 | 1);
    const uint32_t quads = (in.height + 1) / 2 << row_shift;
    CleanupCoder coder = {0, VLC_START_BITS, {0, 0, 0, 0, 0}};
    Stuffer magsgn = new_stuffer(STREAM_MAGSGN);
    LoadedQuad loaded;
    uint64_t all = 0;
    load_quad(in, deep, place_of_quad(w.lane, row_shift), &loaded);
    clear_streams(w, streams);

    for (uint32_t first = 0, earlier_rho = 0; first < quads; first += WARP_LANES) {
        const QuadPlace at = place_of_quad(first + w.lane, row_shift);
        const bool exists = at.x < in.width && at.y < in.height, is_last = first + WARP_LANES >= quads;
        LaneQuad quad = {{0, 0, 0, 0}, 0, 0};
        all |= deep ? read_deep_quad(&loaded, &quad) : read_lane_quad(&loaded, in.factor, &quad);
        /* A step ahead, so that nothing waits for memory. */
        load_quad(in, deep, place_of_quad(at.index + WARP_LANES, row_shift), &loaded);
        const unsigned rho = quad_significance(quad.exponents);
        const QuadNeighbours around = meet_neighbours(shared, at, at.y + 2 < in.height, quad.exponents,
                                                      from_lane_before(w, rho, earlier_rho));
        earlier_rho = rho;
        if (warp_ballot(w, (exists ? rho | around.context : 0) != 0))
            code_lane_quads(w, streams, &coder, deep, &quad, around, exists);
        else
            coder.mel.events += (uint32_t)count_ones32(warp_ballot(w, exists));

        while (coder.mel.ones - coder.mel.coded_ones > (is_last ? 0U : WARP_LANES - 1))
            code_mel_runs(w, streams, &coder.mel);
        /* Until the end, only whole windows. */
        const uint32_t held = is_last ? 0 : MIN(coder.magsgn_bits, STUFFED_BITS - 1U);
        stuff_up_to(w, streams, STREAM_MAGSGN, &magsgn, coder.magsgn_bits - held, sink);
    }

    result.planes = warp_max(w, (uint32_t)bit_length(all));
    if (!result.planes) return result;
    result.size = close_magsgn(w, magsgn, coder.magsgn_bits, sink);
    close_mel(w, streams, &coder.mel);
    sink.bytes += result.size;
    result.size += write_ht_suffix(w, streams, coder.mel.bits, coder.vlc_bits, sink);
    return result;
}

#endif

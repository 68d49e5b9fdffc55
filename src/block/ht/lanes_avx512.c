/* MEL and VLC for 64 blocks at once, one in each byte lane, with the code tables looked up by permutes.
 *
 * Shifts need 16-bit lanes, so a window on the streams comes in two halves, for the even and the odd lanes.
 * Plane j of a half holds bits 16j to 16j + 15 of each of its lanes. */
#include "block/ht/lanes.h"

typedef __mmask64 LaneMask;

enum { VLC_PLANES = 8, MEL_PLANES = 4 };
enum { ONE_PREFIX, TWO_PREFIXES, SHORT_SECOND_PREFIX, PREFIX_FORMS };

static struct {
    _Alignas(CACHE_LINE) uint8_t states[2][8][128]; /* [table][context][the next 7 bits] */
    uint8_t lengths[2][4][128]; /* length + 8 * u_off; context bit 1 picks the nibble, the others the row */

    /* MEL states are doubled, so that the next bit can join them in an index. */
    uint8_t mel_masks[64], mel_next[64], mel_bits[64];
    uint8_t mel_runs[128]; /* by mask + (bits & mask) */

    /* By the next 6 bits. The last base is the only one, or the second of two. Bit counts are less one. */
    uint8_t last_base[PREFIX_FORMS][64], prefix_bits[PREFIX_FORMS][64], residual_bits[PREFIX_FORMS][64];
} tables;

static void build_codeword_tables(void)
{
    for (int i = 0; i < 2 * 8 * 128; i += 32) {
        int table = i >> 10, context = i >> 7 & 7, bits = i & 127;
        VecU16 entries = (VecU16)load(&jk_ht_codes.codewords[table][i & 1023]);
        VecU16 lengths = (entries >> ENTRY_LENGTH_SHIFT & 7) | (entries >> ENTRY_U_OFF_SHIFT & 1) << 3;
        __m256i *row = (__m256i *)&tables.lengths[table][(context & 1) + (context >> 2) * 2][bits];
        *row |= _mm512_cvtepi16_epi8((Vec)(lengths << (context & 2) * 2));
        *(__m256i *)&tables.states[table][context][bits] = _mm512_cvtepi16_epi8((Vec)entries);
    }
}

static void build_mel_tables(void)
{
    for (int state = 0; state <= MEL_LAST_STATE; state++) {
        int exponent = mel_exponent(state), mask = (2 << exponent) - 1;
        tables.mel_masks[2 * state] = mask;
        tables.mel_next[2 * state] = 2 * MAX(state - 1, 0);
        tables.mel_next[2 * state + 1] = 2 * MIN(state + 1, MEL_LAST_STATE);
        tables.mel_bits[2 * state] = 1 + exponent;
        tables.mel_bits[2 * state + 1] = 1;
        for (int bits = 0; bits <= mask; bits++) {
            int zero_events = 0;
            for (int i = 1; i <= exponent; i++) zero_events = 2 * zero_events + (bits >> i & 1);
            tables.mel_runs[mask + bits] = bits & 1 ? mask - 1 : 2 * zero_events + 1;
        }
    }
}

void jk_ht_build_lane_tables(void)
{
    static const UMode modes[PREFIX_FORMS] = {U_SECOND, U_BOTH, U_BOTH_NOT_LARGE};
    build_codeword_tables();
    build_mel_tables();
    for (int form = 0; form < PREFIX_FORMS; form++) {
        for (int bits = 0; bits < 64; bits++) {
            UPrefixes prefixes = jk_ht_codes.prefixes[modes[form]][bits];
            tables.last_base[form][bits] = prefixes.base[1];
            tables.prefix_bits[form][bits] = prefixes.bits - 1;
            tables.residual_bits[form][bits] = prefixes.bits_with_suffixes - 1;
        }
    }
}

INLINE Vec lookup_in_64(const uint8_t *table, Vec index)
{
    return _mm512_permutexvar_epi8(index, load(table));
}

INLINE Vec lookup_in_128(const uint8_t *table, Vec index)
{
    return _mm512_permutex2var_epi8(load(table), index, load(table + 64));
}

INLINE LaneMask lanes_with(Vec v, int bits) { return _mm512_test_epi8_mask(v, constant8(bits)); }
INLINE Vec either(LaneMask lanes, Vec chosen, Vec other)
{
    return _mm512_mask_blend_epi8(lanes, other, chosen);
}
INLINE Vec only(LaneMask lanes, Vec v) { return _mm512_maskz_mov_epi8(lanes, v); }
INLINE Vec add_in(LaneMask lanes, Vec v, Vec more) { return _mm512_mask_add_epi8(v, lanes, v, more); }

/* ---- Windows */

typedef struct Window {
    Vec planes[2][VLC_PLANES];
    Vec positions[2], ends[2]; /* words: where the window was loaded from, and where the stream ends */
    Vec used;                  /* bytes: how far it has moved since */
} Window;

/* Funnel shifts take their count modulo 16, so the even lanes' counts need no masking. */
INLINE Vec counts_for(int half, Vec counts) { return half ? _mm512_srli_epi16(counts, 8) : counts; }

INLINE Vec join_halves(Vec even, Vec odd)
{
    return _mm512_mask_shuffle_epi8(even, 0xAAAAAAAAAAAAAAAA, odd, (Vec)(byte_positions() & 14));
}

/* The 8 bits at an offset below 16. */
INLINE Vec peek(const Window *window, Vec offsets)
{
    Vec bits[2];
    unrolled_for (int h = 0; h < 2; h++)
        bits[h] = _mm512_shrdv_epi16(window->planes[h][0], window->planes[h][1], counts_for(h, offsets));
    return join_halves(bits[0], bits[1]);
}

/* Moves on by fewer than 16 bits. Only the first `planes` are still wanted. */
INLINE void advance(Window *window, int planes, Vec counts)
{
    unrolled_for (int h = 0; h < 2; h++) {
        Vec *plane = window->planes[h];
        unrolled_for (int j = 0; j < planes; j++)
            plane[j] = _mm512_shrdv_epi16(plane[j], plane[MIN(j + 1, planes - 1)], counts_for(h, counts));
    }
    window->used = add8(window->used, counts);
}

/* Loads at least 16 * planes - 7 bits for each lane. */
INLINE void refill(Window *window, int planes, const uint8_t *slots, size_t slot_size)
{
    unrolled_for (int h = 0; h < 2; h++) {
        _Alignas(CACHE_LINE) uint16_t offsets[32];
        Vec moved = add16(window->positions[h], counts_for(h, window->used) & constant16(255)), rows[8];
        window->positions[h] = _mm512_min_epu16(moved, window->ends[h]);
        store(offsets, _mm512_srli_epi16(window->positions[h], 3));
        THROUGH_MEMORY(offsets);
        unrolled_for (int i = 0; i < 32; i++) {
            __m128i bits = _mm_loadu_si128((const void *)(slots + (2 * i + h) * slot_size + offsets[i]));
            rows[i % 8] = i < 8 ? _mm512_broadcast_i32x4(bits)
                                : _mm512_mask_broadcast_i32x4(rows[i % 8], 15 << i / 8 * 4, bits);
        }
        transpose_in_lanes(rows, 8);
        unrolled_for (int j = 0; j < planes; j++)
            window->planes[h][j] = _mm512_shrdv_epi16(rows[j], rows[MIN(j + 1, planes - 1)],
                                                      window->positions[h] & constant16(7));
    }
    window->used = zeros();
}

INLINE void open_window(Window *window, const uint16_t ends[GROUP_BLOCKS], int start)
{
    const VecU16 even = ((VecU16)byte_positions() & 255);
    unrolled_for (int h = 0; h < 2; h++) {
        window->positions[h] = splat16(start);
        window->ends[h] = _mm512_permutex2var_epi16(load(ends), (Vec)(even + (uint16_t)h), load(ends + 32));
    }
    window->used = zeros();
}

/* ---- Decoding */

typedef struct Lanes {
    Window vlc, mel;
    Vec mel_offset, mel_state;
    Vec run;  /* 2 * (decoded events left - 1), plus 1 if the last of them is a one */
    Vec left; /* the states of the quad before */
} Lanes;

/* Takes an event where `needed`, decodes ahead where that ends a run, and returns where it was a zero. */
INLINE LaneMask take_zeros(Lanes *lanes, LaneMask needed)
{
    Vec bits = peek(&lanes->mel, lanes->mel_offset), mask = lookup_in_64(tables.mel_masks, lanes->mel_state);
    Vec next_run = lookup_in_128(tables.mel_runs, add8(bits & mask, mask)),
        step = lanes->mel_state | (bits & constant8(1));
    LaneMask zero = _mm512_mask_cmpneq_epi8_mask(needed, lanes->run, constant8(1));
    LaneMask spent = _mm512_mask_cmple_epu8_mask(needed, lanes->run, constant8(1));
    lanes->run = either(spent, next_run, add_in(needed, lanes->run, constant8(-2)));
    lanes->mel_state = either(spent, lookup_in_64(tables.mel_next, step), lanes->mel_state);
    lanes->mel_offset = add_in(spent, lanes->mel_offset, lookup_in_64(tables.mel_bits, step));
    return zero;
}

INLINE void advance_mel(Lanes *lanes)
{
    advance(&lanes->mel, MEL_PLANES, lanes->mel_offset);
    lanes->mel_offset = zeros();
}

/* Looks `bits` up in four tables and picks by context bits 0 and 2, of which the latter is worth `stride`. */
INLINE Vec lookup_in_context(uint8_t (*rows)[128], int stride, Vec bits, LaneMask bit0, LaneMask bit2)
{
    return either(bit2,
                  either(bit0, lookup_in_128(rows[stride + 1], bits), lookup_in_128(rows[stride], bits)),
                  either(bit0, lookup_in_128(rows[1], bits), lookup_in_128(rows[0], bits)));
}

typedef struct Quad {
    Vec states, length;
    LaneMask u_off;
} Quad;

/* corners[x] is where a sample is significant that touches the top left corner of quad x from above. The
 * first is replaced with its value for the next row. */
INLINE Quad read_codeword(Lanes *lanes, bool first_row, Vec bits, LaneMask active, LaneMask *corners)
{
    __asm__ volatile(""
                     : "+m"(tables)); /* or the compiler hoists the tables out of the loop and spills them */
    LaneMask bit0 = first_row ? lanes_with(lanes->left, 0x0F) : corners[0];
    LaneMask bit1 = lanes_with(lanes->left, first_row ? 0x30 : 0xF0);
    LaneMask bit2 = first_row ? lanes_with(lanes->left, 0xC0) : corners[1];
    LaneMask no_context = _kandn_mask64(bit1, _kandn_mask64(_kor_mask64(bit0, bit2), active));
    LaneMask coded = _kandn_mask64(take_zeros(lanes, no_context), active);

    Vec lengths = lookup_in_context(tables.lengths[!first_row], 2, bits, bit0, bit2);
    Vec length = either(bit1, _mm512_srli_epi16(lengths, 4), lengths);
    Vec states =
        only(coded, either(bit1, lookup_in_context(tables.states[!first_row] + 2, 4, bits, bit0, bit2),
                           lookup_in_context(tables.states[!first_row], 4, bits, bit0, bit2)));
    Vec beside_corner = _mm512_ternarylogic_epi32(constant8(0xF0), lanes->left, states, 0xCA); /* a ? b : c */
    corners[0] = lanes_with(beside_corner, STATE_BOTTOM_LEFT | STATE_BOTTOM_RIGHT);
    lanes->left = states;
    return (Quad){states, only(coded, length & constant8(7)),
                  _mm512_mask_test_epi8_mask(coded, length, constant8(8))};
}

/* The second byte of a record, given u where the quad has one. */
INLINE Vec record_bound(Quad quad, Vec u)
{
    Vec significant = _mm512_popcnt_epi8((quad.states | _mm512_srli_epi16(quad.states, 1)) & constant8(0x55));
    return add_in(quad.u_off, lookup_nibble(((VecU8)(nibble_numbers() > 1) & RECORD_GAMMA) + 1, significant),
                  u);
}

/* Each form's lanes lie within those of the form before. */
INLINE Vec lookup_prefixes(uint8_t (*table)[64], Vec bits, const LaneMask forms[PREFIX_FORMS], bool first_row)
{
    Vec found = zeros();
    unrolled_for (int form = 0; form < PREFIX_FORMS - !first_row; form++)
        found = _mm512_mask_permutexvar_epi8(found, forms[form], bits, load(table[form]));
    return found;
}

/* Gives the four bytes of two quads' records. */
INLINE void read_pair(Lanes *lanes, bool first_row, int planes, const LaneMask *active, LaneMask *corners,
                      Vec *out)
{
    const VecU8 bases = nibble_numbers(), suffix_bits = ((VecU8)(bases == 5) & 5) | ((VecU8)(bases == 3) & 1);
    const VecU8 suffix_masks = ((VecU8)(bases == 5) & 31) | ((VecU8)(bases == 3) & 1);
    Window *vlc = &lanes->vlc;
    Quad a = read_codeword(lanes, first_row, join_halves(vlc->planes[0][0], vlc->planes[1][0]), active[0],
                           corners);
    Quad b = read_codeword(lanes, first_row, peek(vlc, a.length), active[1], corners + 1);

    LaneMask any = _kor_mask64(a.u_off, b.u_off), both = _kand_mask64(a.u_off, b.u_off);
    LaneMask forms[PREFIX_FORMS] = {any, both, first_row ? take_zeros(lanes, both) : 0};
    Vec used = add8(a.length, b.length), bits = peek(vlc, used);
    advance(vlc, planes,
            add_in(any, used, constant8(1))); /* one bit early, so that both moves stay below 16 */

    Vec first = lookup_in_64(tables.last_base[ONE_PREFIX], bits);
    Vec last = lookup_prefixes(tables.last_base, bits, forms, first_row);
    Vec offset = lookup_prefixes(tables.prefix_bits, bits, forms, first_row);
    Vec u_a = add8(first, peek(vlc, offset) & lookup_nibble(suffix_masks, first));
    offset = add_in(both, offset, lookup_nibble(suffix_bits, first));
    Vec u_b = add8(last, peek(vlc, offset) & lookup_nibble(suffix_masks, last));
    if (first_row) {
        LaneMask large = _kandn_mask64(forms[SHORT_SECOND_PREFIX], both);
        u_a = add_in(large, u_a, constant8(2));
        u_b = add_in(large, u_b, constant8(2));
    }
    out[0] = a.states, out[1] = record_bound(a, u_a);
    out[2] = b.states, out[3] = record_bound(b, u_b);

    advance(vlc, planes - 1, lookup_prefixes(tables.residual_bits, bits, forms, first_row));
    advance_mel(lanes);
}

/* Eight quads use at most 120 bits of VLC and 37 of MEL. */
INLINE void read_step(Lanes *lanes, const LaneInput *input, bool first_row, const LaneMask *active,
                      LaneMask *corners, Vec records[RECORD_STEP])
{
    if (_mm512_cmpgt_epu8_mask(lanes->mel.used, constant8(16 * MEL_PLANES - 7 - 37)))
        refill(&lanes->mel, MEL_PLANES, *input->mel, MEL_SLOT);
    refill(&lanes->vlc, VLC_PLANES, *input->vlc, VLC_SLOT);
    unrolled_for (int x = 0; x < STEP_QUADS; x += 2)
        read_pair(lanes, first_row, VLC_PLANES - x, active + x, corners + x, records + 2 * x);
    transpose_in_lanes(records, RECORD_STEP);
}

/* Quarter q of vector i is for block 16 q + i. */
INLINE void store_step(const Vec records[RECORD_STEP], int count, uint8_t *out, size_t stride)
{
#define STORE_QUARTER(q)                                 \
    if (count <= 16 * (q)) return;                       \
    unrolled_for (int i = 0; i < 16; i++, out += stride) \
    _mm_store_si128((void *)out, _mm512_extracti32x4_epi32(records[i], q))
    STORE_QUARTER(0);
    STORE_QUARTER(1);
    STORE_QUARTER(2);
    STORE_QUARTER(3);
}

typedef struct Scratch {
    LaneInput input;
    LaneMask active[MOST_QUAD_COLUMNS], corners[MOST_QUAD_COLUMNS + 1];
} Scratch;
_Static_assert(sizeof(Scratch) <= SCRATCH_SIZE, "the lanes live in the scratch");

INLINE void read_row(Lanes *lanes, Scratch *scratch, bool first_row, int count, RecordLayout layout,
                     uint8_t *records)
{
    size_t quads = layout.stride / 2;
    lanes->left = zeros();
    for (size_t x = 0; x < quads; x += STEP_QUADS) {
        Vec step[RECORD_STEP];
        read_step(lanes, &scratch->input, first_row, scratch->active + x, scratch->corners + x, step);
        store_step(step, count, records + 2 * x, layout.stride);
    }
    scratch->corners[quads] = lanes_with(lanes->left, STATE_BOTTOM_RIGHT);
}

void jk_ht_lane_records(const Cleanup *blocks, int count, RecordLayout layout, uint8_t *records, void *memory)
{
    Scratch *scratch = memory;
    LaneInput *input = &scratch->input;
    int quads = (int)layout.stride / 2;
    unstuff_lanes(input, blocks, count, GROUP_BLOCKS);
    for (int x = 0; x < quads; x++)
        scratch->active[x] =
            _mm512_kunpackd(_mm512_cmpgt_epu16_mask(load(input->quad_columns + 32), splat16(x)),
                            _mm512_cmpgt_epu16_mask(load(input->quad_columns), splat16(x)));

    Lanes lanes;
    lanes.mel_offset = lanes.mel_state = lanes.run = zeros();
    open_window(&lanes.vlc, input->vlc_end, LENGTH_NIBBLE_BITS);
    open_window(&lanes.mel, input->mel_end, 0);
    refill(&lanes.mel, MEL_PLANES, *input->mel, MEL_SLOT);
    take_zeros(&lanes, ~(LaneMask)0);
    advance_mel(&lanes);

    read_row(&lanes, scratch, true, count, layout, records);
    for (int y = 1; y < layout.quad_rows; y++) {
        count = blocks_left(blocks, count, y);
        read_row(&lanes, scratch, false, count, layout, records + y * layout.pitch);
    }
}

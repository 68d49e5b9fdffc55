/* MEL and VLC for up to four sets of 16 blocks, one in each word lane. Table lookups are scalar loads, which
 * beat gathers, and variable shifts are multiplications. A condition is a word of ones. */
#include "block/ht/lanes.h"

enum { SET_LANES = 16, WINDOW_BITS = 32 - 7 };

/* U-VLC by the next 3 bits, twice over. A right shift by n is held as 2^(15 - n). */
static struct {
    _Alignas(VECTOR_BYTES) uint16_t base[16], bits[16], suffix_mask[16], prefix_shift[16], suffix_shift[16];
    uint8_t mel_power[32], mel_bits[32]; /* by state: 2^(exponent + 1), and exponent + 1 */
} tables;

void jk_ht_build_lane_tables(void)
{
    for (int i = 0; i < 16; i++) {
        int base = u_base(i), prefix = u_prefix_bits(base), suffix = u_suffix_bits(base);
        tables.base[i] = base;
        tables.bits[i] = prefix + suffix;
        tables.suffix_mask[i] = (1 << suffix) - 1;
        tables.prefix_shift[i] = 0x8000 >> prefix;
        tables.suffix_shift[i] = 0x8000 >> suffix;
        tables.mel_power[i] = tables.mel_power[i + 16] = 2 << mel_exponent(i);
        tables.mel_bits[i] = tables.mel_bits[i + 16] = mel_exponent(i) + 1;
    }
}

typedef struct Set {
    Vec window[2];                        /* VLC: 32 bits for each even lane, and for each odd one */
    Vec position, used;                   /* VLC: where the pair starts, and its codewords' length */
    Vec mel[2], mel_position, mel_loaded; /* MEL: the high and the low word, highest bit first */
    Vec mel_state, run;                   /* 2 * (decoded events left - 1), plus 1 if the last is a one */
    Vec first, latest;                    /* codeword entries: the pair's first, and the last one read */
    Vec quad_columns, vlc_end, mel_end;
    Vec records[STEP_QUADS];
    _Alignas(VECTOR_BYTES) uint16_t indices[SET_LANES]; /* for the next scalar loads */
    const uint8_t *vlc_slots, *mel_slots;
    /* 128 where a sample is significant that touches the top left corner of quad x from above. */
    Vec corners[MOST_QUAD_COLUMNS + 1];
} Set;

typedef struct Scratch {
    LaneInput input;
    Set sets[GROUP_BLOCKS / SET_LANES];
} Scratch;
_Static_assert(sizeof(Scratch) <= SCRATCH_SIZE, "the lanes live in the scratch");

INLINE Vec high_product(Vec a, Vec b) { return _mm256_mulhi_epu16(a, b); }
INLINE Vec low_product(Vec a, Vec b) { return _mm256_mullo_epi16(a, b); }
INLINE Vec either(Vec condition, Vec chosen, Vec other)
{
    return _mm256_blendv_epi8(other, chosen, condition);
}
INLINE Vec exceeds(Vec a, Vec b) { return _mm256_cmpgt_epi16(a, b); }
INLINE Vec small_lookup(const void *table, Vec index) { return _mm256_shuffle_epi8(load(table), index); }

INLINE void set_indices(Set *set, Vec indices)
{
    store(set->indices, indices);
    THROUGH_MEMORY(set->indices);
}

INLINE void index_bytes_at(Set *set, Vec position) { set_indices(set, _mm256_srli_epi16(position, 3)); }

/* Four bytes from the slot of each even or each odd lane. */
INLINE Vec fetch_dwords(const Set *set, int odd, const uint8_t *slots, size_t slot_size)
{
    Vec v[8];
    unrolled_for (int i = 0; i < 8; i++) {
        int dword;
        memcpy(&dword, slots + (2 * i + odd) * slot_size + set->indices[2 * i + odd], sizeof dword);
        v[i] = splat32(dword);
    }
    Vec low =
        _mm256_blend_epi32(_mm256_blend_epi32(v[0], v[1], 0x02), _mm256_blend_epi32(v[2], v[3], 0x08), 0x0C);
    Vec high =
        _mm256_blend_epi32(_mm256_blend_epi32(v[4], v[5], 0x20), _mm256_blend_epi32(v[6], v[7], 0x80), 0xC0);
    return _mm256_blend_epi32(low, high, 0xF0);
}

INLINE Vec fetch_entries(const Set *set, const uint16_t *table)
{
    __m128i halves[2];
    unrolled_for (int h = 0; h < 2; h++) {
        const int16_t *t = (const int16_t *)table;
        const uint16_t *i = set->indices + 8 * h;
        halves[h] = _mm_setr_epi16(t[i[0]], t[i[1]], t[i[2]], t[i[3]], t[i[4]], t[i[5]], t[i[6]], t[i[7]]);
    }
    return _mm256_set_m128i(halves[1], halves[0]);
}

INLINE Vec as_dwords(Vec words, int odd)
{
    return odd ? _mm256_srli_epi32(words, 16) : _mm256_blend_epi16(words, zeros(), 0xAA);
}

INLINE Vec join_halves(Vec even, Vec odd)
{
    return _mm256_blend_epi16(even, _mm256_slli_epi32(odd, 16), 0xAA);
}

INLINE Vec peek(const Set *set, Vec offsets)
{
    return join_halves(_mm256_srlv_epi32(set->window[0], as_dwords(offsets, 0)),
                       _mm256_srlv_epi32(set->window[1], as_dwords(offsets, 1)));
}

/* The indices must be those of `position`. Returns the first 16 bits. */
INLINE Vec refill_vlc(Set *set, Vec position)
{
    unrolled_for (int odd = 0; odd < 2; odd++)
        set->window[odd] = _mm256_srlv_epi32(fetch_dwords(set, odd, set->vlc_slots, VLC_SLOT),
                                             as_dwords(position & constant16(7), odd));
    return join_halves(set->window[0], set->window[1]);
}

static void refill_mel(Set *set)
{
    Vec bits[2], position = _mm256_min_epu16(set->mel_position, set->mel_end);
    set->mel_loaded = set->mel_position = position;
    index_bytes_at(set, position);
    unrolled_for (int odd = 0; odd < 2; odd++) {
        Vec swapped = _mm256_shuffle_epi8(fetch_dwords(set, odd, set->mel_slots, MEL_SLOT),
                                          (Vec)(nibble_numbers() ^ 3));
        bits[odd] = _mm256_sllv_epi32(swapped, as_dwords(position & constant16(7), odd));
    }
    set->mel[0] = _mm256_blend_epi16(_mm256_srli_epi32(bits[0], 16), bits[1], 0xAA);
    set->mel[1] = join_halves(bits[0], bits[1]);
    index_bytes_at(set, set->position);
}

/* Takes an event where `needed`, decodes ahead where that ends a run, and returns where it was a zero. */
INLINE Vec take_zeros(Set *set, Vec needed)
{
    Vec zero = needed & ~_mm256_cmpeq_epi16(set->run, constant16(1)),
        spent = needed & exceeds(constant16(2), set->run);
    Vec full = _mm256_srai_epi16(set->mel[0], 15), state = set->mel_state | constant16(0xFF00);
    Vec power = small_lookup(tables.mel_power, state), code = high_product(set->mel[0], power);
    Vec next_run = either(full, sub16(power, constant16(2)), add16(code, code) | constant16(1));
    set->run = either(spent, next_run, add16(set->run, add16(needed, needed)));

    Vec shift = either(spent, either(full, constant16(2), power), constant16(1));
    set->mel[0] = low_product(set->mel[0], shift) | high_product(set->mel[1], shift);
    set->mel[1] = low_product(set->mel[1], shift);
    set->mel_position =
        add16(set->mel_position, spent & either(full, constant16(1), small_lookup(tables.mel_bits, state)));
    state = sub16(set->mel_state, spent & (full | constant16(1)));
    set->mel_state = _mm256_min_epi16(_mm256_max_epi16(state, zeros()), constant16(MEL_LAST_STATE));
    return zero;
}

INLINE void start_codeword(Set *set, bool first_row, int x, Vec bits)
{
    Vec context = _mm256_srli_epi16(set->latest, ENTRY_CONTEXT_SHIFT - 7) & constant16(7 << 7);
    if (!first_row) context |= set->corners[x] | _mm256_slli_epi16(set->corners[x + 1], 2);
    set_indices(set, context | (bits & constant16(127)));
}

INLINE Vec corner_between(Vec left, Vec right)
{
    return _mm256_sign_epi16(constant16(128), (left & constant16(STATE_BOTTOM_RIGHT)) |
                                                  (right & constant16(STATE_BOTTOM_LEFT)));
}

/* Returns the codeword's length. */
INLINE Vec finish_codeword(Set *set, bool first_row, int x)
{
    Vec active = exceeds(set->quad_columns, splat16(x)),
        no_context = active & exceeds(constant16(128), load(set->indices));
    Vec entries =
        fetch_entries(set, jk_ht_codes.codewords[!first_row]) & active & ~take_zeros(set, no_context);
    set->corners[x] = corner_between(set->latest, entries);
    set->latest = entries;
    return _mm256_srli_epi16(entries, ENTRY_LENGTH_SHIFT) & constant16(7);
}

INLINE Vec u_off_of(Vec entries)
{
    return _mm256_srai_epi16(_mm256_slli_epi16(entries, 15 - ENTRY_U_OFF_SHIFT), 15);
}

/* The byte indices of the word that the low three bits pick. */
INLINE Vec prefix_index(Vec bits)
{
    return add16(low_product(bits & constant16(7), constant16(0x0202)), constant16(0x0100));
}

/* Of words below 2^15. */
INLINE Vec shifted_down(Vec words, Vec shift) { return high_product(add16(words, words), shift); }

INLINE Vec record_of(Vec entries, Vec u)
{
    return add16(entries & constant16(ENTRY_RECORD), _mm256_slli_epi16(add16(u, constant16(1)), 8));
}

INLINE void finish_pair(Set *set, bool first_row, int x)
{
    Vec off_a = u_off_of(set->first), off_b = u_off_of(set->latest), both = off_a & off_b;
    Vec bits = peek(set, set->used), first = prefix_index(bits),
        first_shift = small_lookup(tables.prefix_shift, first);
    first_shift = add16(first_shift, first_shift); /* a prefix has at least one bit */
    Vec rest = high_product(bits, first_shift), second = rest, u_a = small_lookup(tables.base, first),
        u_b = zeros();
    if (first_row) {
        Vec not_large = take_zeros(set, both), one_bit = not_large & exceeds(u_a, constant16(2));
        Vec raised = both & ~not_large & constant16(2);
        u_a = add16(u_a, raised);
        u_b = raised | (one_bit & rest & constant16(1));
        second |= one_bit; /* which reads as the prefix of 1 */
    }
    second = prefix_index(second) | ~both;

    Vec start = add16(set->position, set->used);
    Vec size = add16(small_lookup(tables.bits, first) & (off_a | off_b), small_lookup(tables.bits, second));
    if (UNLIKELY(any_bit_left(exceeds(add16(set->used, size), constant16(WINDOW_BITS))))) {
        index_bytes_at(set, start);
        rest = high_product(refill_vlc(set, start), first_shift);
    }
    set->position = _mm256_min_epu16(add16(start, size), set->vlc_end);
    index_bytes_at(set, set->position);

    rest = shifted_down(rest, small_lookup(tables.prefix_shift, second) | (~both & constant16(0x8000)));
    u_a = add16(u_a, rest & small_lookup(tables.suffix_mask, first));
    rest = shifted_down(rest, small_lookup(tables.suffix_shift, first));
    u_b =
        add16(add16(u_b, small_lookup(tables.base, second)), rest & small_lookup(tables.suffix_mask, second));
    set->records[x % STEP_QUADS] = record_of(set->first, u_a & off_a);
    set->records[x % STEP_QUADS + 1] = record_of(set->latest, u_b | (u_a & off_b & ~off_a));
}

INLINE void store_step(const Set *set, uint8_t *out, size_t stride)
{
    Vec rows[STEP_QUADS];
    unrolled_for (int i = 0; i < STEP_QUADS; i++) rows[i] = set->records[i];
    transpose_in_lanes(rows, STEP_QUADS);
    unrolled_for (int i = 0; i < STEP_QUADS; i++)
        _mm256_storeu2_m128i((void *)(out + (i + 8) * stride), (void *)(out + i * stride), rows[i]);
}

/* Each phase runs for all sets before the next, which hides the latency of the scalar loads. */
INLINE void read_step(Set *sets, Set *end, bool first_row, int from)
{
    for (int x = from; x < from + STEP_QUADS; x += 2) {
        for (Set *set = sets; set < end; set++) {
            /* A window holds the six events of two pairs. */
            if (x % 4 == 0 && any_bit_left(set->mel_position ^ set->mel_loaded)) refill_mel(set);
            start_codeword(set, first_row, x, refill_vlc(set, set->position));
        }
        for (Set *set = sets; set < end; set++) {
            set->used = finish_codeword(set, first_row, x);
            set->first = set->latest;
            start_codeword(set, first_row, x + 1, peek(set, set->used));
        }
        for (Set *set = sets; set < end; set++)
            set->used = add16(set->used, finish_codeword(set, first_row, x + 1));
        for (Set *set = sets; set < end; set++) finish_pair(set, first_row, x);
    }
}

static void start_set(Set *set, const LaneInput *input, int first_lane)
{
    set->vlc_slots = input->vlc[first_lane];
    set->mel_slots = input->mel[first_lane];
    set->vlc_end = load(input->vlc_end + first_lane);
    set->mel_end = load(input->mel_end + first_lane);
    set->quad_columns = load(input->quad_columns + first_lane);
    set->position = splat16(LENGTH_NIBBLE_BITS);
    set->mel_position = set->mel_state = set->run = zeros();
    refill_mel(set);
    take_zeros(set, constant16(-1));
}

void jk_ht_lane_records(const Cleanup *blocks, int count, RecordLayout layout, uint8_t *records, void *memory)
{
    Scratch *scratch = memory;
    LaneInput *input = &scratch->input;
    Set *sets = scratch->sets;
    int quads = (int)layout.stride / 2;
    unstuff_lanes(input, blocks, count, SET_LANES);
    for (int i = 0; i < count; i++) /* back to the highest bit first */
        for (int at = 0; at <= input->mel_end[i] / 8; at += VECTOR_BYTES)
            store(input->mel[i] + at, backward_bits(load(input->mel[i] + at)));
    for (int i = 0; i < count; i += SET_LANES) start_set(&sets[i / SET_LANES], input, i);

    for (int y = 0; y < layout.quad_rows; y++, records += layout.pitch) {
        count = blocks_left(blocks, count, y);
        Set *end = sets + ceil_div(count, SET_LANES);
        for (Set *set = sets; set < end; set++) set->latest = zeros();
        for (int x = 0; x < quads; x += STEP_QUADS) {
            if (y)
                read_step(sets, end, false, x);
            else
                read_step(sets, end, true, x);
            for (Set *set = sets; set < end; set++)
                store_step(set, records + (set - sets) * SET_LANES * layout.stride + 2 * x, layout.stride);
        }
        for (Set *set = sets; set < end; set++) set->corners[quads] = corner_between(set->latest, zeros());
    }
}

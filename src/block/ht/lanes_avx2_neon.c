/* MEL and VLC for several sets of blocks, one in each word lane. Table lookups are scalar loads, which beat
 * gathers. A condition is a word of ones. */
#include "block/ht/lanes.h"
#include "simd/fields.h"

enum { SET_LANES = VECTOR_BYTES / 2, WINDOW_BITS = 32 - 7 };

/* U-VLC by the next 3 bits, twice over. */
static struct {
    _Alignas(VECTOR_BYTES) uint16_t base[16], bits[16], suffix_mask[16], prefix_shift[16], suffix_shift[16];
    uint8_t mel_shift[32], mel_bits[32]; /* by state: exponent + 1 as a shift, and as it is */
} tables;

void jk_ht_build_lane_tables(void)
{
    for (int i = 0; i < 16; i++) {
        int base = u_base(i), prefix = u_prefix_bits(base), suffix = u_suffix_bits(base);
        tables.base[i] = base;
        tables.bits[i] = prefix + suffix;
        tables.suffix_mask[i] = (1 << suffix) - 1;
        tables.prefix_shift[i] = right_count(prefix);
        tables.suffix_shift[i] = right_count(suffix);
        tables.mel_shift[i] = tables.mel_shift[i + 16] = left_count(mel_exponent(i) + 1);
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

INLINE Vec exceeds(Vec a, Vec b) { return (Vec)((VecI16)a > (VecI16)b); }
INLINE Vec small_lookup(const void *table, Vec index) { return lanes_lookup16(load(table), index); }

INLINE void set_indices(Set *set, Vec indices)
{
    store(set->indices, indices);
    THROUGH_MEMORY(set->indices);
}

INLINE void index_bytes_at(Set *set, Vec position) { set_indices(set, shift_words_right(position, 3)); }

/* Four bytes from the slot of each even or each odd lane. */
INLINE Vec fetch_dwords(const Set *set, int odd, const uint8_t *slots, size_t slot_size)
{
    int dwords[VECTOR_DWORDS];
    unrolled_for (int i = 0; i < VECTOR_DWORDS; i++)
        memcpy(&dwords[i], slots + (2 * i + odd) * slot_size + set->indices[2 * i + odd], sizeof *dwords);
    return from_dwords(dwords);
}

INLINE Vec fetch_entries(const Set *set, const uint16_t *t)
{
    WordPiece pieces[VECTOR_PIECES];
    unrolled_for (int piece = 0; piece < VECTOR_PIECES; piece++) {
        const uint16_t *i = set->indices + 8 * piece;
        pieces[piece] = (WordPiece){t[i[0]], t[i[1]], t[i[2]], t[i[3]], t[i[4]], t[i[5]], t[i[6]], t[i[7]]};
    }
    return from_pieces(pieces);
}

INLINE Vec peek(const Set *set, Vec offsets)
{
    return join_halves(shift_dwords_right(set->window[0], dword_counts(offsets, 0)),
                       shift_dwords_right(set->window[1], dword_counts(offsets, 1)), 0);
}

/* The indices must be those of `position`. Returns the first 16 bits. */
INLINE Vec refill_vlc(Set *set, Vec position)
{
    unrolled_for (int odd = 0; odd < 2; odd++)
        set->window[odd] = shift_dwords_right(fetch_dwords(set, odd, set->vlc_slots, VLC_SLOT),
                                              dword_counts(position & constant16(7), odd));
    return join_halves(set->window[0], set->window[1], 0);
}

static void refill_mel(Set *set)
{
    Vec bits[2], position = lanes_min_words(set->mel_position, set->mel_end);
    set->mel_loaded = set->mel_position = position;
    index_bytes_at(set, position);
    unrolled_for (int odd = 0; odd < 2; odd++) {
        Vec swapped =
            lanes_lookup16(fetch_dwords(set, odd, set->mel_slots, MEL_SLOT), (Vec)(nibble_numbers() ^ 3));
        bits[odd] = shift_dwords_left(swapped, dword_counts(position & constant16(7), odd));
    }
    set->mel[0] = join_halves(bits[0], bits[1], 1);
    set->mel[1] = join_halves(bits[0], bits[1], 0);
    index_bytes_at(set, set->position);
}

/* Takes an event where `needed`, decodes ahead where that ends a run, and returns where it was a zero. */
INLINE Vec take_zeros(Set *set, Vec needed)
{
    Vec zero = needed & ~(Vec)((VecI16)set->run == (VecI16)constant16(1)),
        spent = needed & exceeds(constant16(2), set->run);
    Vec full = shift_lanes_right(set->mel[0], 15, 2), state = set->mel_state | constant16(0xFF00);
    Vec past_code = small_lookup(tables.mel_shift, state), code = lanes_shifted_out(set->mel[0], past_code);
    Vec next_run =
        lanes_pick(full, sub16(two_to_the(past_code), constant16(2)), add16(code, code) | constant16(1));
    set->run = lanes_pick(spent, next_run, add16(set->run, add16(needed, needed)));

    Vec shift =
        lanes_pick(spent, lanes_pick(full, constant16(left_count(1)), past_code), constant16(left_count(0)));
    set->mel[0] = lanes_shift_in(set->mel[0], set->mel[1], shift);
    set->mel[1] = lanes_shift(set->mel[1], shift);
    set->mel_position = add16(set->mel_position,
                              spent & lanes_pick(full, constant16(1), small_lookup(tables.mel_bits, state)));
    state = sub16(set->mel_state, spent & (full | constant16(1)));
    set->mel_state = clamp_lanes(state, zeros(), constant16(MEL_LAST_STATE), 2);
    return zero;
}

INLINE void start_codeword(Set *set, bool first_row, int x, Vec bits)
{
    Vec context = shift_words_right(set->latest, ENTRY_CONTEXT_SHIFT - 7) & constant16(7 << 7);
    if (!first_row) context |= set->corners[x] | shift_words_left(set->corners[x + 1], 2);
    set_indices(set, context | (bits & constant16(127)));
}

INLINE Vec corner_between(Vec left, Vec right)
{
    Vec touching = (left & constant16(STATE_BOTTOM_RIGHT)) | (right & constant16(STATE_BOTTOM_LEFT));
    return keep_lanes_if(touching, constant16(128), 2);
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
    return shift_words_right(entries, ENTRY_LENGTH_SHIFT) & constant16(7);
}

INLINE Vec u_off_of(Vec entries)
{
    return shift_lanes_right(shift_words_left(entries, 15 - ENTRY_U_OFF_SHIFT), 15, 2);
}

/* The byte indices of the word that the low three bits pick. */
INLINE Vec prefix_index(Vec bits)
{
    return add16((Vec)((VecU16)(bits & constant16(7)) * (VecU16)constant16(0x0202)), constant16(0x0100));
}

INLINE Vec record_of(Vec entries, Vec u)
{
    return add16(entries & constant16(ENTRY_RECORD), shift_words_left(add16(u, constant16(1)), 8));
}

INLINE void finish_pair(Set *set, bool first_row, int x)
{
    Vec off_a = u_off_of(set->first), off_b = u_off_of(set->latest), both = off_a & off_b;
    Vec bits = peek(set, set->used), first = prefix_index(bits),
        first_shift = small_lookup(tables.prefix_shift, first);
    Vec rest = shift_words_right_some(bits, first_shift), second = rest,
        u_a = small_lookup(tables.base, first), u_b = zeros();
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
    if (UNLIKELY(any_bit(exceeds(add16(set->used, size), constant16(WINDOW_BITS))))) {
        index_bytes_at(set, start);
        rest = shift_words_right_some(refill_vlc(set, start), first_shift);
    }
    set->position = lanes_min_words(add16(start, size), set->vlc_end);
    index_bytes_at(set, set->position);

    rest = shift_small_words_right(rest, small_lookup(tables.prefix_shift, second) |
                                             (~both & constant16(right_count(0))));
    u_a = add16(u_a, rest & small_lookup(tables.suffix_mask, first));
    rest = shift_small_words_right(rest, small_lookup(tables.suffix_shift, first));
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
        store_pieces(out + i * stride, STEP_QUADS * stride, rows[i]);
}

/* Each phase runs for all sets before the next, which hides the latency of the scalar loads. */
INLINE void read_step(Set *sets, Set *end, bool first_row, int from)
{
    for (int x = from; x < from + STEP_QUADS; x += 2) {
        for (Set *set = sets; set < end; set++) {
            /* A window holds the six events of two pairs. */
            if (x % 4 == 0 && any_bit(set->mel_position ^ set->mel_loaded)) refill_mel(set);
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

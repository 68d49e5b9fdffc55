/* write_symbols for vectors that hold a part of a patch and cannot compress. Include patches.h instead. */
#include "simd/lanes.h"

enum { PART_COLUMNS = VECTOR_BYTES / 4 };

/* A byte for each sample in one part of a patch: all ones where the slice has its bit. */
INLINE Vec expand_bits(const uint64_t *patch, int slice, int part)
{
    const VecU8 byte_of_sample = byte_positions() / 8 + (uint8_t)(part * VECTOR_BYTES / 8);
    return where_bit(
        lanes_lookup16(lanes_table8(patch + (ptrdiff_t)slice * SYMBOL_PITCH), (Vec)byte_of_sample),
        splat64(0x8040201008040201));
}

INLINE Vec expand_symbols(const uint64_t *patch, int present, Vec base, int context_bits, int part)
{
    Vec negated = zeros();
    unrolled_for (int k = context_bits - 1; k >= 0; k--)
        negated = add8(add8(negated, negated), expand_bits(patch, present + 2 + k, part));
    Vec decision = expand_bits(patch, present + 1, part) & splat8(DECISION);
    return (sub8(base, negated) | decision) & expand_bits(patch, present, part);
}

/* A vector of symbols, and a bit for each byte that has one. */
typedef struct {
    Vec symbols;
    uint64_t present;
} Slots;

INLINE Slots slots_of(Vec symbols)
{
    return (Slots){symbols, ~top_bits(where_equal(symbols, splat8(NO_SYMBOL)))};
}

/* By a byte of Slots.present: where its symbols lie in the first word of a piece, and in the second. An
 * eighth symbol can only lie last, so that place is free to say how many there are, less one. */
#define ONES_BELOW(bits, n) (uint64_t) __builtin_popcount((bits) & ((1 << (n)) - 1))
#define PLACE(bits, n) ((uint64_t)(n) * ((bits) >> (n)&1) << 8 * ONES_BELOW(bits, n))
#define FIRST_PLACES(b) (PLACE(b, 1) | PLACE(b, 2) | PLACE(b, 3) | PLACE(b, 4) | PLACE(b, 5) | PLACE(b, 6))
#define PLACES(bits) (FIRST_PLACES(bits) | PLACE(bits, 7) | (ONES_BELOW(bits, 8) - 1) << 56)
#define ONE(bits) PLACES(bits), PLACES(bits) + 0x0808080808080808
#define FOUR(first) ONE(first), ONE((first) + 1), ONE((first) + 2), ONE((first) + 3)
#define SIXTEEN(first) FOUR(first), FOUR((first) + 4), FOUR((first) + 8), FOUR((first) + 12)
#define SIXTY_FOUR(first) SIXTEEN(first), SIXTEEN((first) + 16), SIXTEEN((first) + 32), SIXTEEN((first) + 48)
_Alignas(16) static const uint64_t symbol_places[2 * 256] = {SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128),
                                                             SIXTY_FOUR(192)};

INLINE uint8_t *write_present(uint8_t *out, Slots slots, int word)
{
    const size_t at = slots.present << 4 >> 8 * word & 255 << 4;
    const int8_t *places = (const int8_t *)symbol_places + at;
    store_picked(out, slots.symbols, word, places);
#ifdef JK_ISA_NEON /* which counts ones only in vectors */
    return out + places[7] + 1;
#else
    return out + __builtin_popcountll(at);
#endif
}

INLINE uint8_t *write_symbols(uint8_t *restrict out, const uint64_t *restrict patch, PassType type,
                              int columns)
{
    const int part_columns = MIN(columns, PART_COLUMNS);
    unrolled_for (int part = 0; part < columns / part_columns; part++) {
        Vec own = expand_symbols(patch, OWN_PRESENT, splat8(own_base(type)), own_context_bits(type), part);
        if (type == PASS_REFINEMENT) {
            unrolled_for (int word = 0; word < part_columns / 2; word++)
                out = write_present(out, slots_of(own), word);
            continue;
        }

        Vec signs = expand_symbols(patch, SIGN_PRESENT, splat8(CONTEXT_SIGN), 3, part);
        const Slots slots[2] = {slots_of(lanes_interleave(own, signs, 1, 0)),
                                slots_of(lanes_interleave(own, signs, 1, 1))};
        uint32_t heads[PART_COLUMNS], head_sizes[PART_COLUMNS];
        if (type == PASS_CLEANUP) {
            Vec v = expand_symbols(patch, HEAD_PRESENT, splat32(HEAD_CONTEXTS), 0, part);
            store(heads, v);
            store(head_sizes, (Vec)((VecU32)((VecI32)v > 0) & 1) | (Vec)((VecU32)((VecI32)v > 0xFF) & 2));
            THROUGH_MEMORY(heads);
            THROUGH_MEMORY(head_sizes);
        }
        unrolled_for (int column = 0; column < part_columns; column++) {
            if (type == PASS_CLEANUP) {
                memcpy(out, &heads[column], sizeof *heads);
                out += head_sizes[column];
            }
            out = write_present(out, slots[column / 2 % 2], column / 4 * 2 + column % 2);
        }
    }
    return out;
}

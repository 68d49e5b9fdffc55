/* The primitives of primitives_avx512.h for AVX2. Include patches.h instead. */

INLINE uint64_t top_bits(Vec v) { return (uint32_t)_mm256_movemask_epi8(v); }
INLINE uint64_t occupied(Patches v) { return _mm256_movemask_pd((__m256d)(v == 0)) ^ 15; }

INLINE Patches count_bits(Patches v)
{
    const Vec counts =
        (Vec)(Patches){0x0302020102010100, 0x0403030203020201, 0x0302020102010100, 0x0403030203020201};
    Vec low = _mm256_shuffle_epi8(counts, (Vec)v & splat8(15));
    return (Patches)_mm256_sad_epu8(add8(low, _mm256_shuffle_epi8(counts, (Vec)(v >> 4) & splat8(15))),
                                    zeros());
}

/* A byte for each sample in one half of a patch: all ones where the slice has its bit. */
INLINE Vec expand_bits(const uint64_t *patch, int slice, int half)
{
    const Patches byte_of_sample = ((Patches){0, 1, 2, 3} + 4 * (uint64_t)half) * 0x0101010101010101;
    Vec bit = splat64(0x8040201008040201);
    return _mm256_cmpeq_epi8(
        _mm256_shuffle_epi8(splat64(symbol_bits(patch, slice)), (Vec)byte_of_sample) & bit, bit);
}

INLINE Vec expand_symbols(const uint64_t *patch, int present, Vec base, int context_bits, int half)
{
    Vec negated = zeros();
    unrolled_for (int k = context_bits - 1; k >= 0; k--)
        negated = add8(add8(negated, negated), expand_bits(patch, present + 2 + k, half));
    Vec decision = expand_bits(patch, present + 1, half) & splat8(DECISION);
    return (sub8(base, negated) | decision) & expand_bits(patch, present, half);
}

/* Words of symbols, and masks of the bytes that are present. */
typedef struct {
    uint64_t symbols[4], present[4];
} Slots;

INLINE void fill_slots(Slots *slots, Vec symbols)
{
    store(slots->symbols, symbols);
    store(slots->present, (Vec)((VecU8)symbols != NO_SYMBOL));
    __asm__("" : "+m"(*slots)); /* loading the words is quicker than extracting them */
}

INLINE uint8_t *write_present(uint8_t *out, const Slots *slots, int word)
{
    uint64_t packed = _pext_u64(slots->symbols[word], slots->present[word]);
    memcpy(out, &packed, sizeof packed);
    return out + (unsigned)__builtin_popcountll(slots->present[word]) / 8;
}

INLINE uint8_t *write_symbols(uint8_t *restrict out, const uint64_t *restrict patch, PassType type)
{
    unrolled_for (int half = 0; half < 2; half++) {
        Slots slots[2];
        Vec own = expand_symbols(patch, OWN_PRESENT, splat8(own_base(type)), own_context_bits(type), half);
        if (type == PASS_REFINEMENT) {
            fill_slots(slots, own);
            unrolled_for (int word = 0; word < 4; word++) out = write_present(out, slots, word);
            continue;
        }

        Vec signs = expand_symbols(patch, SIGN_PRESENT, splat8(CONTEXT_SIGN), 3, half);
        fill_slots(&slots[0], _mm256_unpacklo_epi8(own, signs));
        fill_slots(&slots[1], _mm256_unpackhi_epi8(own, signs));
        uint32_t heads[8], head_sizes[8];
        if (type == PASS_CLEANUP) {
            Vec v = expand_symbols(patch, HEAD_PRESENT, splat32(HEAD_CONTEXTS), 0, half);
            store(heads, v);
            store(head_sizes, (Vec)((VecU32)((VecI32)v > 0) & 1) | (Vec)((VecU32)((VecI32)v > 0xFF) & 2));
            __asm__("" : "+m"(heads), "+m"(head_sizes));
        }
        unrolled_for (int column = 0; column < 8; column++) {
            if (type == PASS_CLEANUP) {
                memcpy(out, &heads[column], sizeof *heads);
                out += head_sizes[column];
            }
            out = write_present(out, &slots[column / 2 % 2], column / 4 * 2 + column % 2);
        }
    }
    return out;
}

INLINE Vec load_pieces(const uint8_t *const *strings, int offset)
{
    return _mm256_loadu2_m128i((const void *)(strings[16] + offset), (const void *)(strings[0] + offset));
}

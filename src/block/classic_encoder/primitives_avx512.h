/* The primitives of primitives_portable.h for AVX-512, and those of the lanes. Include patches.h instead. */

INLINE uint64_t top_bits(Vec v) { return _mm512_movepi8_mask(v); }
INLINE uint64_t occupied(Patches v) { return _mm512_test_epi64_mask((Vec)v, (Vec)v); }
INLINE Patches count_bits(Patches v) { return (Patches)_mm512_popcnt_epi64((Vec)v); }

/* A byte for each sample: its symbol, or NO_SYMBOL. */
INLINE Vec expand_symbols(const uint64_t *patch, int present, Vec base, int context_bits)
{
    Vec v = _mm512_mask_blend_epi8(symbol_bits(patch, present + 1), base, base | splat8(DECISION));
    unrolled_for (int k = 0; k < context_bits; k++)
        v = _mm512_mask_add_epi8(v, symbol_bits(patch, present + 2 + k), v, splat8(1 << k));
    return _mm512_maskz_mov_epi8(symbol_bits(patch, present), v);
}

INLINE uint8_t *write_present(uint8_t *out, Vec symbols)
{
    __mmask64 present = _mm512_test_epi8_mask(symbols, symbols);
    store(out, _mm512_mask_compress_epi8(symbols, present, symbols));
    return out + __builtin_popcountll(present);
}

INLINE uint8_t *write_symbols(uint8_t *restrict out, const uint64_t *restrict patch, PassType type,
                              int columns)
{
    Vec own = expand_symbols(patch, OWN_PRESENT, splat8(own_base(type)), own_context_bits(type));
    if (type == PASS_REFINEMENT) return write_present(out, own);

    Vec signs = expand_symbols(patch, SIGN_PRESENT, splat8(CONTEXT_SIGN), 3);
    if (type == PASS_PROPAGATION) {
        Vec pairs[2];
        zip(own, signs, 1, pairs);
        out = write_present(out, pairs[0]);
        return columns > PATCH_COLUMNS / 2 ? write_present(out, pairs[1]) : out;
    }

    /* A column takes twelve slots: four of its head, and then four pairs. */
    Vec heads = expand_symbols(patch, HEAD_PRESENT, splat32(HEAD_CONTEXTS), 0);
    unrolled_for (int i = 0; i < (12 * columns + 63) / 64; i++) {
        static const uint64_t head_slots[3] = {0xF00F00F00F00F00F, 0x0F00F00F00F00F00, 0x00F00F00F00F00F0};
        VecU8 at = byte_positions() + (uint8_t)(64 * i), top = at / 12 * 4, slot = at % 12;
        Vec pairs = _mm512_permutex2var_epi8(own, (Vec)(top + slot / 2 - 2 + slot % 2 * 64), signs);
        out =
            write_present(out, _mm512_mask_permutexvar_epi8(pairs, head_slots[i], (Vec)(top + slot), heads));
    }
    return out;
}

/* Sixteen bytes from every sixteenth string. */
INLINE Vec load_pieces(const uint8_t *const *strings, int offset)
{
    Vec v = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(strings[0] + offset)));
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(strings[16] + offset)), 1);
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(strings[32] + offset)), 2);
    return _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(strings[48] + offset)), 3);
}

/* What the model needs beyond operators, in plain C. Include patches.h instead. */

/* The top bit of each byte. */
INLINE uint64_t top_bits(Vec v)
{
    VecU64 tops = (VecU64)v & 0x8080808080808080;
    return tops[0] * 0x0002040810204081 >> 56 | tops[1] * 0x0002040810204081 >> 56 << 8;
}

/* A bit for each patch that is not empty. */
INLINE uint64_t occupied(Patches v) { return (v[0] != 0) | (v[1] != 0) << 1; }

INLINE Patches count_bits(Patches v)
{
    v -= v >> 1 & 0x5555555555555555;
    v = (v & 0x3333333333333333) + (v >> 2 & 0x3333333333333333);
    v = (v + (v >> 4)) & 0x0F0F0F0F0F0F0F0F;
    v += v >> 8;
    v += v >> 16;
    return (v + (v >> 32)) & 0xFF;
}

INLINE uint8_t symbol_of(const uint64_t *patch, int present, int base, int context_bits, int sample)
{
    uint64_t symbol = base + (symbol_bits(patch, present + 1) >> sample & 1) * DECISION;
    unrolled_for (int k = 0; k < context_bits; k++)
        symbol += (symbol_bits(patch, present + 2 + k) >> sample & 1) << k;
    return (uint8_t)symbol;
}

/* Appends the symbols of one patch, which has none past its first `columns`. It may write SYMBOLS_SLACK
 * bytes. */
INLINE uint8_t *write_symbols(uint8_t *restrict out, const uint64_t *restrict patch, PassType type,
                              int columns)
{
    (void)columns;
    uint64_t own = symbol_bits(patch, OWN_PRESENT);
    uint64_t signs = type == PASS_REFINEMENT ? 0 : symbol_bits(patch, SIGN_PRESENT);
    uint64_t heads = type == PASS_CLEANUP ? symbol_bits(patch, HEAD_PRESENT) : 0;
    for (uint64_t due = own | signs | (heads & TOP_SAMPLES); due; due &= due - 1) {
        int sample = __builtin_ctzll(due);
        if ((heads & TOP_SAMPLES) >> sample & 1) {
            *out++ = symbol_of(patch, HEAD_PRESENT, CONTEXT_RUN, 0, sample);
            if (!(heads >> sample & 2)) continue;
            *out++ = symbol_of(patch, HEAD_PRESENT, CONTEXT_UNIFORM, 0, sample + 1);
            *out++ = symbol_of(patch, HEAD_PRESENT, CONTEXT_UNIFORM, 0, sample + 2);
        }
        *out = symbol_of(patch, OWN_PRESENT, own_base(type), own_context_bits(type), sample);
        out += type != PASS_CLEANUP || own >> sample & 1;
        if (type == PASS_REFINEMENT) continue;
        *out = symbol_of(patch, SIGN_PRESENT, CONTEXT_SIGN, 3, sample);
        out += signs >> sample & 1;
    }
    return out;
}

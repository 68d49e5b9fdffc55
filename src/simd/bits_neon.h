/* Bit operations with NEON. Include simd/bits.h instead. */

/* Each byte of the mask fetches its share of the bits, and places them two at a time. */
INLINE uint64_t deposit(uint64_t bits, uint64_t mask)
{
    if (!mask) return 0;
    const uint8x8_t places = vcreate_u8(mask), source = vcreate_u8(bits);
    const uint8x8_t starts = vcreate_u8(vget_lane_u64((uint64x1_t)vcnt_u8(places), 0) * (EACH_BYTE(1) << 8));
    const uint8x8_t byte = starts >> 3, skipped = starts & 7;
    uint8x8_t share = vshl_u8(vtbl1_u8(source, byte), (int8x8_t)-skipped) |
                      vshl_u8(vtbl1_u8(source, byte + 1), (int8x8_t)(8 - skipped));

    /* By two bits of the mask, over two of the share. */
    const uint8x16_t placed = {0, 0, 0, 0, 0, 1, 0, 1, 0, 2, 0, 2, 0, 1, 2, 3};
    uint8x8_t result = {0};
    unrolled_for (int at = 0; at < 8; at += 2) {
        const uint8x8_t pair = places >> at & 3;
        result |= vqtbl1_u8(placed << at, vsli_n_u8(share, pair, 2));
        share = vshl_u8(share, (int8x8_t)-vcnt_u8(pair));
    }
    return vget_lane_u64((uint64x1_t)result, 0);
}

/* Visits only the ones of the result, which are few wherever this is called often. */
INLINE uint64_t extract(uint64_t bits, uint64_t mask)
{
    uint64_t result = 0;
    for (bits &= mask; bits; bits &= bits - 1) result |= (uint64_t)1 << count_ones(mask & (bits - 1) & ~bits);
    return result;
}

#include "block/ht/codes.h"

#include "base/common.h"
#include "block/ht/cxtvlc.h"

_Alignas(CACHE_LINE) CodeTables jk_ht_codes;

/* Moves bit n of a nibble to bit 2n. */
static unsigned spread(unsigned nibble)
{
    nibble = (nibble | nibble << 2) & 0x33;
    return (nibble | nibble << 1) & 0x55;
}

static uint16_t entry_of(CxtVlcRow row)
{
    unsigned states = spread(row.rho) + spread(row.e_k) + spread(row.e_1);
    unsigned context = row.table ? 2 * (row.rho > 3) : (row.rho & 1) | row.rho >> 1;
    unsigned gamma = row.rho & (row.rho - 1) ? RECORD_GAMMA : 0;
    return (uint16_t)(states | gamma << 8 | context << ENTRY_CONTEXT_SHIFT | row.u_off << ENTRY_U_OFF_SHIFT |
                      row.length << ENTRY_LENGTH_SHIFT);
}

static UPrefixes prefixes_of(UMode mode, unsigned bits)
{
    int first = mode == U_NEITHER || mode == U_SECOND ? 0 : u_base(bits);
    bits >>= u_prefix_bits(first);
    bool one_bit = mode == U_BOTH_NOT_LARGE && first > 2;
    int second = mode < U_SECOND ? 0 : one_bit ? 1 + (int)(bits & 1) : u_base(bits);
    int length = u_prefix_bits(first) + (one_bit ? 1 : u_prefix_bits(second));
    int raised = mode == U_BOTH_LARGE ? 2 : 0;
    return (UPrefixes){
        .bits = length,
        .bits_with_suffixes = length + u_suffix_bits(first) + u_suffix_bits(second),
        .base = {first + raised, second + raised},
        .suffix_mask = {(1 << u_suffix_bits(first)) - 1, (1 << u_suffix_bits(second)) - 1},
        .first_suffix_bits = u_suffix_bits(first),
    };
}

void jk_ht_build_codes(void)
{
    for (size_t i = 0; i < COUNT_OF(cxtvlc_rows); i++) {
        CxtVlcRow row = cxtvlc_row(cxtvlc_rows[i]);
        uint16_t entry = entry_of(row);
        for (int bits = row.codeword; bits < 1 << CXTVLC_LONGEST; bits += 1 << row.length)
            jk_ht_codes.codewords[row.table][row.context << CXTVLC_LONGEST | bits] = entry;
    }
    for (UMode mode = 0; mode < U_MODES; mode++)
        for (unsigned bits = 0; bits < 64; bits++) jk_ht_codes.prefixes[mode][bits] = prefixes_of(mode, bits);
}

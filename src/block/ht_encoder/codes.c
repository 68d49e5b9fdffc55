#include "block/ht_encoder/codes.h"

#include "base/common.h"
#include "block/ht/cxtvlc.h"

_Alignas(CACHE_LINE) EncoderCodes jk_ht_encoder_codes;

static int nibble_weight(unsigned nibble) { return (int)(0x4332322132212110 >> 4 * (nibble & 15) & 15); }

/* Where several codewords fit a quad, the one that implies most bits is the cheapest. */
static void offer_codeword(CxtVlcRow row, unsigned at_bound)
{
    uint16_t *entry =
        jk_ht_encoder_codes.codewords + codeword_index(!row.table, row.context, at_bound, row.rho);
    if (nibble_weight(row.e_k) >= nibble_weight(*entry >> CODEWORD_KNOWN_SHIFT))
        *entry = row.length << CODEWORD_LENGTH_SHIFT | row.e_k << CODEWORD_KNOWN_SHIFT | row.codeword;
}

static void build_codewords(void)
{
    for (size_t i = 0; i < COUNT_OF(cxtvlc_rows); i++) {
        CxtVlcRow row = cxtvlc_row(cxtvlc_rows[i]);
        unsigned open = row.u_off ? row.rho & ~row.e_k : 0, subset = 0;
        do {
            if (!row.u_off || (row.e_1 | subset)) offer_codeword(row, row.e_1 | subset);
            subset = (subset - open) & open;
        } while (subset);
    }
}

static void build_residuals(EncoderCodes *codes)
{
    for (int u = 1; u <= U_ONE_BIT; u++) {
        int base = u < 3 ? u : u < 5 ? 3 : 5;
        codes->prefix[u] = base == 5 ? 0 : 1 << (base - 1);
        codes->prefix_length[u] = u_prefix_bits(base);
        codes->suffix[u] =
            u < U_FIRST_EXTENDED ? u - base : U_FIRST_EXTENDED_SUFFIX + (u - U_FIRST_EXTENDED) % 4;
        codes->suffix_length[u] = u_suffix_bits(base);
    }
    for (int u = 1; u <= 2; u++) {
        codes->prefix[U_ONE_BIT + u] = u - 1;
        codes->prefix_length[U_ONE_BIT + u] = 1;
    }
}

static uint32_t appended(uint32_t code, uint32_t bits, uint32_t length)
{
    return (code | bits << 8 << (code & 255)) + length;
}

static uint32_t with_extension(uint32_t code, uint32_t u)
{
    return u >= U_FIRST_EXTENDED && u <= U_ONE_BIT
               ? appended(code, (u - U_FIRST_EXTENDED) / 4, U_EXTENSION_BITS)
               : code;
}

static void build_pairs(EncoderCodes *codes)
{
    for (uint32_t a = 0; a < U_CODES; a++)
        for (uint32_t b = 0; b < U_CODES; b++) {
            uint32_t code = appended(0, codes->prefix[a], codes->prefix_length[a]);
            code = appended(code, codes->prefix[b], codes->prefix_length[b]);
            code = appended(code, codes->suffix[a], codes->suffix_length[a]);
            code = appended(code, codes->suffix[b], codes->suffix_length[b]);
            codes->pairs[a * U_CODES + b] = with_extension(with_extension(code, a), b);
        }
}

static void build_mel(MelRun *runs)
{
    for (int zeros = 0; zeros < MEL_TABLE_RUNS; zeros++) {
        for (int state = 0; state <= MEL_LAST_STATE; state++) {
            int exponent = mel_exponent(state);
            uint32_t bits = 0, length = 1 + exponent;
            uint64_t next = MAX(state - 1, 0);
            if (zeros >> exponent) { /* a 1, then a shorter run from the next state */
                const MelRun *rest = runs + zeros - (1 << exponent);
                int raised = MIN(state + 1, MEL_LAST_STATE);
                bits = rest->codes[raised] >> 8 << 1 | 1;
                length = (rest->codes[raised] & 255) + 1;
                next = rest->next_states >> (4 * raised + 2) & 15;
            } else { /* a 0, then the count from its top bit down */
                for (int bit = 0; bit < exponent; bit++)
                    bits |= (uint32_t)(zeros >> bit & 1) << (exponent - bit);
            }
            runs[zeros].codes[state] = bits << 8 | length;
            runs[zeros].next_states |= next << (4 * state + 2);
        }
    }
}

void jk_ht_build_encoder_codes(void)
{
    build_codewords();
    build_residuals(&jk_ht_encoder_codes);
    build_pairs(&jk_ht_encoder_codes);
    build_mel(jk_ht_encoder_codes.mel);
}

/* CxtVLC by a load for each quad, which is faster than gathers or shuffles of sixteen entries. */
#include "block/ht_encoder/steps.h"

void jk_ht_build_step_tables(void) {}

/* Indices, and then entries, wait where the results will be, in the order of an unpack. */
void jk_ht_find_codewords(Steps *steps)
{
    Step *const end = steps->step + steps->count;
    for (Step *step = steps->step; step < end; step++) {
        Vec pattern = step->rho | _mm256_slli_epi16(step->at_bound, 4);
        step->codeword = _mm256_unpacklo_epi8(pattern, step->context);
        step->info = _mm256_unpackhi_epi8(pattern, step->context);
    }
    for (Step *step = steps->step; step < end; step++) {
        /* Volatile keeps compilers from gathering the entries by inserts. */
        volatile __attribute__((may_alias)) uint16_t *entries =
            (void *)((uint8_t *)step + offsetof(Step, codeword));
        UNROLL for (int i = 0; i < STEP_QUADS; i++) entries[i] = jk_ht_encoder_codes.codewords[entries[i]];
    }
    for (Step *step = steps->step; step < end; step++) {
        Vec a = step->codeword, b = step->info;
        step->codeword = _mm256_packus_epi16(a & constant16(255), b & constant16(255));
        step->info = _mm256_packus_epi16(_mm256_srli_epi16(a, 8), _mm256_srli_epi16(b, 8));
    }
}

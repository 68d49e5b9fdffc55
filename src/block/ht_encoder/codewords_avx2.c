/* CxtVLC by a load for each quad. Shuffles reach only sixteen entries, and gathers are slow on many CPUs. */
#include "block/ht_encoder/steps.h"

typedef uint16_t EightEntries __attribute__((vector_size(16)));

/* The table of codes.h serves as it is. */
void jk_ht_build_step_tables(void) {}

INLINE uint16_t entry_at(const Vec *indices, int i)
{
    uint16_t index;
    memcpy(&index, (const uint8_t *)indices + i * sizeof index, sizeof index);
    return jk_ht_encoder_codes.codewords[index];
}

INLINE Vec look_up(const Vec *indices)
{
    __m128i low = _mm_cvtsi32_si128(entry_at(indices, 0)), high = _mm_cvtsi32_si128(entry_at(indices, 8));
    EightEntries first = (EightEntries)low, second = (EightEntries)high;
    unrolled_for (int i = 1; i < 8; i++) {
        first[i] = entry_at(indices, i);
        second[i] = entry_at(indices, 8 + i);
    }
    return _mm256_set_m128i((__m128i)second, (__m128i)first);
}

/* The indices wait where the results will be, so that they are loaded and not extracted. */
void jk_ht_find_codewords(Steps *steps)
{
    Step *const end = steps->step + steps->count;
    for (Step *step = steps->step; step < end; step++) {
        Vec pattern = step->rho | _mm256_slli_epi16(step->at_bound, 4);
        step->codeword = _mm256_unpacklo_epi8(pattern, step->context);
        step->info = _mm256_unpackhi_epi8(pattern, step->context);
    }
    for (Step *step = steps->step; step < end; step++) {
        Vec a = look_up(&step->codeword), b = look_up(&step->info);
        step->codeword = _mm256_packus_epi16(a & constant16(255), b & constant16(255));
        step->info = _mm256_packus_epi16(_mm256_srli_epi16(a, 8), _mm256_srli_epi16(b, 8));
    }
}

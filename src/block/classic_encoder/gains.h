/* How far a pass lowers the squared error. Let the plane weigh 1, and let f be what a magnitude has below it.
 * A sample that becomes significant gains 3f + 3/4. A refined one gains f - 1/4 if its bit is set, and
 * (1 - f) - 1/4 if not. These are linear in f, so counting the bits of a few slices gives their sum. */
#ifndef JK_CLASSIC_ENCODER_GAINS_H
#define JK_CLASSIC_ENCODER_GAINS_H

#include "block/classic_encoder/symbols.h"
#ifndef JK_DEVICE /* else the includer has defined its own patches */
#include "block/classic_encoder/patches.h"
#endif

/* Lower bits are taken at their mean, so f is right to 1/32. */
enum { GAIN_PLANES = 4 };

INLINE int sliced_planes(int planes, unsigned passes, bool measured)
{
    return MIN(planes_reached(passes) + (measured ? GAIN_PLANES : 0), planes);
}

/* A Tally has sums over a pass's samples, in three fields of each 64 bits. */
enum { TALLY_FIELD = 20 };

/* `bits` points into the plane's slice, which `below` slices follow. */
INLINE Tally tally_patches(Patches members, GLOBAL const PatchWord *bits, int pitch, int below)
{
    Patches set = plane_at(bits), fractions = {0};
    unrolled_for (int k = 0; k < GAIN_PLANES; k++) {
        if (k >= below) continue;
        bits += pitch;
        fractions += fractions + count_bits(members & ~(set ^ plane_at(bits)));
    }
    return fractions | (Tally)count_bits(members & set) << TALLY_FIELD |
           (Tally)count_bits(members & ~set) << 2 * TALLY_FIELD;
}

INLINE int32_t tallied_gain(uint64_t sums, PassType type, unsigned plane, bool exact)
{
    const int32_t one = 1 << GAIN_FRACTION_BITS, field = (1 << TALLY_FIELD) - 1;
    int32_t set = (int32_t)(sums >> TALLY_FIELD & field), clear = (int32_t)(sums >> 2 * TALLY_FIELD);
    if (exact && plane == 0) return (type == PASS_REFINEMENT ? clear : set) * one;

    int32_t step = one >> MIN(plane, (unsigned)GAIN_PLANES);
    int32_t unseen = step / 2 - (exact ? (int32_t)((int64_t)one / 2 >> plane) : 0);
    int32_t fractions = (int32_t)(sums & field) * step + set * unseen + clear * (step - unseen);
    return type == PASS_REFINEMENT ? fractions - (set + clear) * (one / 4)
                                   : 3 * (fractions + set * (one / 4));
}

#endif

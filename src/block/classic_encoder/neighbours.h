/* The contexts of T.800 annex D as word logic, for a vector of patches at a time, or on a device for one. */
#ifndef JK_CLASSIC_ENCODER_NEIGHBOURS_H
#define JK_CLASSIC_ENCODER_NEIGHBOURS_H

#include "block/classic_encoder/symbols.h"
#ifndef JK_DEVICE /* else the includer has defined its own patches */
#include "block/classic_encoder/patches.h"
#endif

/* Where a vector's patches lie in the block. The slices that it is used with have empty borders. */
typedef struct Place {
    Patches has_left, has_right; /* all or nothing */
    PatchWord sees_below;        /* the row whose contexts include the next stripe, if any */
    int across;                  /* patches in a stripe */
} Place;

typedef struct Neighbours {
    Patches up, down, left, right, up_left, up_right, down_left, down_right;
} Neighbours;

INLINE Patches merge(Patches which, Patches set, Patches clear) { return (which & set) | (~which & clear); }

/* Each of these gives a sample the bit of one neighbour. */
INLINE Patches from_left(PRIVATE const Place *place, LOCAL const PatchWord *slice)
{
    return patches_at(slice) << 4 | (patches_at(slice - 1) >> (4 * PATCH_COLUMNS - 4) & place->has_left);
}
INLINE Patches from_right(PRIVATE const Place *place, LOCAL const PatchWord *slice)
{
    return patches_at(slice) >> 4 | (patches_at(slice + 1) << (4 * PATCH_COLUMNS - 4) & place->has_right);
}
INLINE Patches from_above(Patches own, Patches above)
{
    return (own << 1 & ~TOP_SAMPLES) | (above >> 3 & TOP_SAMPLES);
}
INLINE Patches from_below(PRIVATE const Place *place, Patches own, Patches below)
{
    return (own >> 1 & ~BOTTOM_SAMPLES) | (below << 3 & place->sees_below);
}

/* A sample sees the state after the pass where a neighbour is coded first, and before it elsewhere. */
INLINE Neighbours neighbours_in_pass(PRIVATE const Place *place, LOCAL const PatchWord *before,
                                     LOCAL const PatchWord *after)
{
    LOCAL const PatchWord *above = after - place->across, *below = before + place->across;
    Patches left = from_left(place, after), right = from_right(place, before);
    Neighbours n;
    n.up = from_above(patches_at(after), patches_at(above));
    n.down = from_below(place, patches_at(before), patches_at(below));
    n.left = left;
    n.right = right;
    n.up_left = from_above(left, from_left(place, above));
    n.up_right = from_above(right, from_right(place, above));
    n.down_left = from_below(place, left, from_left(place, below));
    n.down_right = from_below(place, right, from_right(place, below));
    return n;
}

INLINE Patches any_neighbour(Neighbours n)
{
    return n.up | n.down | n.left | n.right | n.up_left | n.up_right | n.down_left | n.down_right;
}

/* Table D.1, as label / 3 and label % 3. A name that ends in a number means at least that many. */
INLINE void set_zero_contexts(PRIVATE PatchWord *symbols, Neighbours n, Orientation orientation)
{
    Patches horizontal1 = n.left | n.right, horizontal2 = n.left & n.right;
    Patches vertical1 = n.up | n.down, vertical2 = n.up & n.down;
    Patches upper1 = n.up_left | n.up_right, upper2 = n.up_left & n.up_right;
    Patches lower1 = n.down_left | n.down_right, lower2 = n.down_left & n.down_right;
    Patches diagonal1 = upper1 | lower1, diagonal2 = upper2 | lower2 | (upper1 & lower1);
    Patches straight1 = horizontal1 | vertical1, both_ways = horizontal1 & vertical1;

    Patches third1, third2, rest1, rest2;
    if (orientation == BAND_HH) {
        third1 = diagonal1;
        third2 = diagonal2;
        rest1 = straight1;
        rest2 = (upper2 & lower1) | (lower2 & upper1) | ((horizontal2 | vertical2 | both_ways) & ~diagonal2);
    } else {
        bool turned = orientation == BAND_HL;
        Patches along1 = turned ? vertical1 : horizontal1, along2 = turned ? vertical2 : horizontal2;
        Patches across1 = turned ? horizontal1 : vertical1, across2 = turned ? horizontal2 : vertical2;
        third1 = straight1;
        third2 = along2 | (along1 & (across1 | diagonal1));
        rest1 = merge(along1, across1, merge(across1, across2, diagonal1));
        rest2 = along2 | (along1 & ~(across1 | diagonal1)) | (diagonal2 & ~straight1);
    }
    set_symbol_bits(symbols, OWN_PLUS_1, rest1 & ~rest2);
    set_symbol_bits(symbols, OWN_PLUS_2, rest2);
    set_symbol_bits(symbols, OWN_PLUS_4, third1 & ~third2);
    set_symbol_bits(symbols, OWN_PLUS_8, third2);
}

/* Tables D.2 and D.3. The contexts are: no leaning, vertical, horizontal, both opposed, both alike. */
INLINE void set_signs(PRIVATE PatchWord *symbols, PRIVATE const Place *place, Neighbours n,
                      LOCAL const PatchWord *negative, bool raw)
{
    Patches own = patches_at(negative), left = from_left(place, negative),
            right = from_right(place, negative);
    Patches up = from_above(own, patches_at(negative - place->across));
    Patches down = from_below(place, own, patches_at(negative + place->across));

    Patches horizontal_minus = (n.left & left) | (n.right & right);
    Patches vertical_minus = (n.up & up) | (n.down & down);
    Patches horizontal = horizontal_minus ^ ((n.left & ~left) | (n.right & ~right));
    Patches vertical = vertical_minus ^ ((n.up & ~up) | (n.down & ~down));
    Patches alike = horizontal & vertical & ~(horizontal_minus ^ vertical_minus);

    Patches expected = merge(horizontal, horizontal_minus, vertical & vertical_minus);
    set_symbol_bits(symbols, SIGN_DECISION, own ^ (expected & (raw ? 0 : ~(PatchWord)0)));
    set_symbol_bits(symbols, SIGN_PLUS_1, vertical & ~alike);
    set_symbol_bits(symbols, SIGN_PLUS_2, horizontal & ~alike);
    set_symbol_bits(symbols, SIGN_PLUS_4, alike);
}

#endif

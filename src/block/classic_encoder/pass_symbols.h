/* The symbols of each pass, as word logic on patches. Shared with the devices, as neighbours.h is. */
#ifndef JK_CLASSIC_ENCODER_PASS_SYMBOLS_H
#define JK_CLASSIC_ENCODER_PASS_SYMBOLS_H

#include "block/classic_encoder/neighbours.h"

/* ---- Propagation ---- */

/* The neighbours in the same patch that are coded later. */
INLINE Patches later_in_patch(Patches samples)
{
    Patches below = samples << 1 & ~TOP_SAMPLES, above = samples >> 1 & ~BOTTOM_SAMPLES;
    return below | (samples | above | below) << 4;
}

/* What is significant after the pass even without chains. */
INLINE Patches start_chains(PRIVATE const Place *place, LOCAL const PatchWord *before, Patches set)
{
    return patches_at(before) | (set & any_neighbour(neighbours_in_pass(place, before, before)));
}

/* Takes significance a few links further along chains of set bits. */
INLINE Patches follow_chains(PRIVATE const Place *place, LOCAL const PatchWord *own, Patches set)
{
    LOCAL const PatchWord *above = own - place->across;
    Patches left = from_left(place, own);
    Patches over = patches_at(above) | from_left(place, above) | from_right(place, above);
    Patches reached =
        patches_at(own) | (set & (left | from_above(left, over) | (left >> 1 & ~BOTTOM_SAMPLES)));
    for (int link = 0; link < 3; link++) reached |= set & later_in_patch(reached);
    return reached;
}

INLINE void set_propagation_symbols(PRIVATE PatchWord *symbols, Neighbours neighbours, Patches members,
                                    Patches bits, Orientation orientation)
{
    set_symbol_bits(symbols, OWN_PRESENT, members);
    set_symbol_bits(symbols, OWN_DECISION, bits);
    set_symbol_bits(symbols, SIGN_PRESENT, members & bits);
    set_zero_contexts(symbols, neighbours, orientation);
}

/* ---- Refinement ---- */

/* `again` has the members that were refined before. */
INLINE void set_refinement_symbols(PRIVATE PatchWord *symbols, Neighbours neighbours, Patches members,
                                   Patches bits, Patches again)
{
    set_symbol_bits(symbols, OWN_PRESENT, members);
    set_symbol_bits(symbols, OWN_DECISION, bits);
    set_symbol_bits(symbols, OWN_PLUS_1, any_neighbour(neighbours) & ~again);
    set_symbol_bits(symbols, OWN_PLUS_2, again);
}

/* ---- Cleanup ---- */

/* The top row of the columns that have any of the samples, and the whole of the columns that have a top. */
INLINE Patches column_tops(Patches samples)
{
    samples |= samples >> 2;
    return (samples | samples >> 1) & TOP_SAMPLES;
}
INLINE Patches whole_columns(Patches tops) { return (tops << 4) - tops; }

/* Sets the heads of the columns that are in run mode, and returns the samples that their runs cover. */
INLINE Patches set_runs(PRIVATE PatchWord *symbols, Neighbours neighbours, Patches members, Patches bits)
{
    /* A column's own samples are not yet significant when its mode is chosen. */
    neighbours.up &= TOP_SAMPLES;
    Patches runs = column_tops(any_neighbour(neighbours) | ~members) ^ TOP_SAMPLES;
    Patches set = bits & whole_columns(runs), ended = column_tops(set);
    Patches covered = (set ^ (set - ended)) | whole_columns(runs & ~ended), first = set & covered;

    Patches in_lower_half = (first >> 1 | first >> 2) & TOP_SAMPLES << 1;
    Patches in_odd_row = (first << 1 | first >> 1) & TOP_SAMPLES << 2;
    set_symbol_bits(symbols, HEAD_PRESENT, runs | ended << 1 | ended << 2);
    set_symbol_bits(symbols, HEAD_DECISION, ended | in_lower_half | in_odd_row);
    return covered;
}

/* Returns the samples that runs cover. */
INLINE Patches set_cleanup_symbols(PRIVATE PatchWord *symbols, Neighbours neighbours, Patches members,
                                   Patches bits, Orientation orientation)
{
    Patches covered = set_runs(symbols, neighbours, members, bits);
    set_symbol_bits(symbols, OWN_PRESENT, members & ~covered);
    set_symbol_bits(symbols, OWN_DECISION, bits);
    set_symbol_bits(symbols, SIGN_PRESENT, members & bits);
    set_zero_contexts(symbols, neighbours, orientation);
    return covered;
}

#endif

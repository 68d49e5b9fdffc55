/* Contexts by table lookup, from the 3x3 samples around the one being coded. */
#ifndef JK_CLASSIC_CONTEXTS_H
#define JK_CLASSIC_CONTEXTS_H

#include "base/coding.h"

/* Indexed by orientation, then by significance: bit 3 * row + column. */
extern const uint8_t jk_classic_zero_contexts[4][512];

/* Bits 1, 3, 5 and 7 of the index are the significance of the samples above, left, right and below, and the
 * bit under each is its sign. An entry is 2 * context, plus 1 if the decision is the opposite of the sign. */
extern const uint8_t jk_classic_sign_contexts[256];

#endif

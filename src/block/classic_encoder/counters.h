/* What a profile counts in classic blocks, on request. Shared with the devices. */
#ifndef JK_CLASSIC_ENCODER_COUNTERS_H
#define JK_CLASSIC_ENCODER_COUNTERS_H

#include "block/classic_encoder/symbols.h"

/* In the order of their Figures. */
typedef enum {
    COUNTED_SAMPLES,
    COUNTED_SIGNIFICANT,
    COUNTED_PASSES,
    COUNTED_SEGMENTS,
    COUNTED_TOKENS,
    COUNTED_MQ_SYMBOLS,                           /* by PassType */
    COUNTED_RAW_SYMBOLS = COUNTED_MQ_SYMBOLS + 3, /* likewise, but a cleanup has none */
    CLASSIC_COUNTERS = COUNTED_RAW_SYMBOLS + 2
} ClassicCounter;

/* What a pass of so many symbols adds to a counter. */
INLINE uint32_t count_of_pass(unsigned counter, unsigned style, unsigned passes, unsigned pass,
                              uint32_t symbols)
{
    unsigned kind = pass_is_raw(style, pass) ? COUNTED_RAW_SYMBOLS : COUNTED_MQ_SYMBOLS;
    if (counter == COUNTED_TOKENS || counter == kind + PASS_TYPE(pass)) return symbols;
    return counter == COUNTED_PASSES || (counter == COUNTED_SEGMENTS && pass_is_flushed(style, passes, pass));
}

#endif

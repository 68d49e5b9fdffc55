/* From the source's headers and the options to those of the draft. */
#ifndef JK_RECODE_HEADERS_H
#define JK_RECODE_HEADERS_H

#include "recode/recoding.h"

jet2k_status jk_rewrite_main_header(Recoding *recoding, jet2k_report *report);

/* `tile` is new. */
jet2k_status jk_rewrite_tile_header(const Recoding *recoding, const Tile *source, Tile *tile,
                                    jet2k_report *report);

/* Gives every band one more plane, which changes no sample. */
jet2k_status jk_add_guard_bit(Draft *draft, jet2k_report *report);

/* tile_grid.c: the draft's canvas and tiles, and where they come from. */
jet2k_status jk_reduce_tile_grid(Recoding *recoding, jet2k_report *report);

#endif

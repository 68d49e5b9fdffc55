/* The boxes of a recoded file. */
#ifndef JK_RECODE_BOXES_H
#define JK_RECODE_BOXES_H

#include "plan/picture.h"

/* Gives the bytes that go before the header of the codestream's box, and those that go after the codestream:
 * none for a bare format. Both arrays start empty, and take the source's memory. `result` has its main
 * header. The report may already say JET2K_PARTIAL. */
jet2k_status jk_rewrite_boxes(const File *source, const Picture *picture, const Codestream *result,
                              jet2k_format format, uint32_t reduce, Bytes *before, Bytes *after,
                              jet2k_report *report);

#endif

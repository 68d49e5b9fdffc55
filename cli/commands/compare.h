/* `--verify`. */
#ifndef CLI_COMPARE_H
#define CLI_COMPARE_H

#include "app/output.h"
#include "picture/reader.h"

/* Decodes what was written to a seekable output while the input is read again. Fails the job if it does not
 * decode strictly, or if it should be lossless and differs. */
void compare_with_input(Output *output, Reader *reader, bool lossless);

/* The same for a file that was written before. */
void compare_source_with_input(const jet2k_source *result, Reader *reader, bool lossless);

#endif

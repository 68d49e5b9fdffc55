/* A header of a few bytes can declare any amount of work. These refuse what is over a limit, and what is out
 * of all proportion to the file's size. */
#ifndef JK_PROPORTION_H
#define JK_PROPORTION_H

#include "format/codestream.h"

/* The pixels, components and tiles. */
jet2k_status jk_check_declared_size(const Codestream *codestream, jet2k_report *report);

/* The packets that the main header gives all tiles together. Tiles that cut through precincts may have more.
 */
jet2k_status jk_check_declared_packets(const Codestream *codestream, jet2k_report *report);

/* Keeping track of precincts and blocks takes time and memory, even if they are empty. `bytes` are those of
 * such records. */
jet2k_status jk_check_bookkeeping(const Codestream *codestream, uint64_t bytes, jet2k_report *report);

/* What ordering a tile's packets counts for there: a component in a progression takes about as long as
 * clearing this many bytes. */
static inline uint64_t ordering_bookkeeping(const Parameters *parameters)
{
    enum { BYTES_FOR_A_COMPONENT = 64 };
    return parameters->volume_count * parameters->component_count * BYTES_FOR_A_COMPONENT;
}

/* A few damaged bytes can declare a picture that would fill a disk with gray. Huffman codes take a bit for
 * each block, so no sound JPEG file with them is this small. */
static inline bool is_out_of_proportion(const Source *source, uint64_t samples)
{
    enum { SAMPLES_ALWAYS_ALLOWED = 1 << 27, SAMPLES_ALLOWED_PER_BYTE = 1 << 12 };
    return samples > SAMPLES_ALWAYS_ALLOWED && samples / SAMPLES_ALLOWED_PER_BYTE > source->size;
}

#endif

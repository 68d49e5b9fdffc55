/* The other codecs, behind one interface. They read and write bare codestreams; OpenJPEG also reads JP2. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "file.h"
#include "picture.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *name;
    const char *time_heading;
    const char *(*version)(void);
    bool (*read_header)(Bytes codestream);
    /* False if the peer refuses the file, or finds another shape in it than the picture's. */
    bool (*decode)(Bytes codestream, uint32_t reduce, Picture *picture);
    /* As its tool does by default, but for the levels, tile, block and first precinct of `options`; OpenJPH's
     * `qstep`; and OpenJPEG's ratios and block style. No bytes if it refuses; they last until the next call.
     */
    Bytes (*encode)(const Picture *picture, const jet2k_encode_options *options);
    bool inexact_wavelet; /* its 9/7 has a constant that is slightly off */
} Peer;

extern const Peer openjpeg, openjph;

/* OpenJPEG can keep a single-tile file open for many windows at one reduction. */
typedef struct OpenjpegFile OpenjpegFile;
OpenjpegFile *openjpeg_open(Bytes codestream, uint32_t reduce); /* NULL if refused */
bool openjpeg_decode_window(OpenjpegFile *file, jet2k_region region, Picture *picture);
void openjpeg_close(OpenjpegFile *file);

#ifdef __cplusplus
}
#endif
#endif

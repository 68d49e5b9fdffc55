/* A stream as an opened image. One that can seek is read only where it is needed. */
#ifndef DROPIN_INPUT_H
#define DROPIN_INPUT_H

#include "stream.h"

typedef struct Input {
    Stream *stream;
    jet2k_image *image;
    uint8_t *copy;       /* of the whole stream, or NULL */
    uint64_t size;       /* falls if the stream ends before its length */
    struct Relay *relay; /* while other threads ask for bytes */
} Input;

bool open_input(Input *input, const Codec *codec, Stream *stream);
void close_input(Input *input);

/* As jet2k_decode, with every read on this thread. It may replace the image. */
void decode_input(Input *input, const Codec *codec, const jet2k_decode_options *options,
                  const jet2k_surface *surface, jet2k_report *report);

#endif

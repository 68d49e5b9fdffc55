/* A picture made of the input's bytes, with chosen options, most of which are valid. */
#ifndef FUZZ_ENCODING_H
#define FUZZ_ENCODING_H

#include "support/canvas.h"

enum { MOST_LAYERS = 4, MOST_PRECINCT_SIZES = 3 };

/* It points into itself, so it must not move. */
typedef struct Settings {
    jet2k_encode_options options;
    double layer_goals[MOST_LAYERS];
    jet2k_size precincts[MOST_PRECINCT_SIZES];
} Settings;

/* Those that recoding takes too. */
void choose_syntax(Settings *settings);

typedef struct Encoding {
    jet2k_picture picture;
    Canvas canvas;
    Settings settings;
    bool lossless;
} Encoding;

/* The caller frees the canvas. */
void choose_encoding(Encoding *encoding, const uint8_t *data, size_t size, uint32_t longest_side);

typedef struct Encoded {
    jet2k_output output;
    jet2k_report report;
} Encoded;

jet2k_status encode(Encoded *encoded, jet2k_context *context, const Encoding *encoding);
void expect_same_file(const Encoded *a, const Encoded *b);

#endif

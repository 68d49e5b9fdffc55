/* A file in memory, and our decoding of it. */
#ifndef BENCH_INPUT_H
#define BENCH_INPUT_H

#include "bench.h"
#include "peer.h"

typedef struct {
    Bytes file, codestream;
    bool is_ht, reversible;
    Picture picture; /* room for all its components */
} Input;

/* False if we refuse the file; the input must be freed either way. */
bool input_load(Input *input, const Bench *bench, const char *path, jet2k_report *report);
bool input_adopt(Input *input, const Bench *bench, Bytes file, jet2k_report *report);
Input input_or_die(const Bench *bench, const char *path);
void input_free(Input *input);

/* The fastest open decoder of the input's block coder. */
const Peer *input_peer(const Input *input);

/* How far a sample may be from the peer's, given what a 9/7 file allows between any two decoders. */
int64_t input_tolerance(const Input *input, const Peer *peer, int64_t lossy_peak);

/* Opens, decodes and closes. Returns false for a failure other than a partial picture. */
bool decode_whole(jet2k_context *context, const Input *input, const Picture *picture, jet2k_report *report);

/* The same as a contender. */
typedef struct {
    jet2k_context *context;
    const Input *input;
    const Picture *picture;
} WholeJob;
void run_whole(void *job);

/* Exits unless each context gives the peer's picture. */
void check_contexts(const Bench *bench, const char *name, const Input *input, jet2k_context *const *contexts,
                    size_t count);

#endif

/* The three streams of a cleanup pass, as a warp writes them. Lanes OR their bits into shared memory, and the
 * warp then stuffs 128 bytes at a time, four in each lane. */
#ifndef JK_KERNELS_HT_STREAMS_H
#define JK_KERNELS_HT_STREAMS_H

#include "block/ht_encoder/rules.h"
#include "gpu/kernels/tables.h"
#include "gpu/kernels/warp.h"

typedef enum { STREAM_MAGSGN, STREAM_MEL, STREAM_VLC } HtStream;

enum {
    STUFFED_BYTES = 4 * WARP_LANES,
    STUFFED_BITS = 8 * STUFFED_BYTES,
    /* A ring for the longest step, of 128 samples with MAX_PLANES + 1 bits, and for what is left before it.
     */
    MAGSGN_WORDS = 512,
    /* These are whole, and end in a word that stays zero. */
    MEL_WORDS = MOST_QUAD_MEL_BITS * MOST_QUADS / 32 + 2,
    VLC_WORDS = MOST_QUAD_VLC_BITS * MOST_QUADS / 32 + 2,
    RAW_WORDS = MAGSGN_WORDS + MEL_WORDS + VLC_WORDS,
    WAITING_ONES = 128, /* a ring for what one step adds to an unfinished warp's worth */
};

typedef struct HtStreams {
    uint32_t raw[RAW_WORDS];         /* bits that are not yet stuffed */
    uint16_t mel_ones[WAITING_ONES]; /* which of MEL's events are ones */
} HtStreams;

INLINE LOCAL uint32_t *raw_word(LOCAL HtStreams *streams, HtStream stream, uint32_t index)
{
    if (stream == STREAM_MAGSGN) return &streams->raw[index % MAGSGN_WORDS];
    return &streams->raw[MAGSGN_WORDS + (stream == STREAM_VLC ? MEL_WORDS : 0) + index];
}

/* The others must wait for a warp_sync. */
INLINE void clear_streams(Warp w, LOCAL HtStreams *streams)
{
    unrolled_for (uint32_t first = 0; first < RAW_WORDS; first += WARP_LANES) {
        uint32_t i = first + w.lane;
        if (i < RAW_WORDS) streams->raw[i] = i == MAGSGN_WORDS + MEL_WORDS ? (uint32_t)VLC_START : 0;
    }
}

INLINE void put_raw(LOCAL HtStreams *streams, HtStream stream, uint32_t at, uint32_t bits)
{
    uint64_t placed = (uint64_t)bits << at % 32;
    if ((uint32_t)placed) local_or(raw_word(streams, stream, at / 32), (uint32_t)placed);
    if (placed >> 32) local_or(raw_word(streams, stream, at / 32 + 1), (uint32_t)(placed >> 32));
}

INLINE void put_long_raw(LOCAL HtStreams *streams, HtStream stream, uint32_t at, uint64_t bits)
{
    put_raw(streams, stream, at, (uint32_t)bits);
    if (bits >> 32) put_raw(streams, stream, at + 32, (uint32_t)(bits >> 32));
}

/* Gives each lane the value of the one before it, and the first lane the last one's `earlier`. */
INLINE uint32_t from_lane_before(Warp w, uint32_t value, uint32_t earlier)
{
    return warp_shuffle(w, w.lane == WARP_LANES - 1 ? earlier : value, (w.lane - 1) % WARP_LANES);
}

/* ---- MEL. All lanes have the same MelCoder. */

typedef struct MelCoder {
    uint32_t events, ones, coded_ones;
    uint32_t state, bits;
} MelCoder;

/* Up to two events from each lane, each a bit of `present` and of `ones`. */
INLINE void put_mel_events(Warp w, LOCAL HtStreams *streams, PRIVATE MelCoder *mel, uint32_t present,
                           uint32_t ones)
{
    uint32_t own = (present - present / 2) | (ones - ones / 2) << 16, sums = warp_scan(w, own);
    uint32_t totals = warp_shuffle(w, sums, WARP_LANES - 1);
    uint32_t event = mel->events + ((sums - own) & 0xFFFF), one = mel->ones + ((sums - own) >> 16);
    if (ones & 1) streams->mel_ones[one % WAITING_ONES] = (uint16_t)event;
    if (ones & 2) streams->mel_ones[(one + (ones & 1)) % WAITING_ONES] = (uint16_t)(event + (present & 1));
    mel->events += totals & 0xFFFF, mel->ones += totals >> 16;
    warp_sync();
}

INLINE uint32_t start_of_mel_run(LOCAL const HtStreams *streams, uint32_t one)
{
    return one ? streams->mel_ones[(one - 1) % WAITING_ONES] + 1U : 0;
}

/* Codes a run of zeros and its one in each lane. Each guesses its state, until none is contradicted by the
 * lane before; wrong guesses soon lead to the same states as right ones. */
INLINE void code_mel_runs(Warp w, LOCAL HtStreams *streams, PRIVATE MelCoder *mel)
{
    const uint32_t one = mel->coded_ones + w.lane,
                   count = MIN(mel->ones - mel->coded_ones, (uint32_t)WARP_LANES);
    const bool has_run = w.lane < count;
    uint32_t zeros = has_run ? streams->mel_ones[one % WAITING_ONES] - start_of_mel_run(streams, one) : 0;
    uint32_t whole_runs = whole_mel_runs(zeros), state = mel->state, after;
    GLOBAL const MelRun *run = TABLES_OF(w)->ht_encoder.mel + (zeros - whole_runs * MEL_LONGEST_RUN);
    const uint64_t next_states = run->next_states >> 2;
    for (;;) {
        after = (uint32_t)(next_states >> 4 * state) & 15;
        uint32_t given = from_lane_before(w, after, mel->state);
        if (!warp_ballot(w, has_run && given != state)) break;
        state = given;
    }
    uint32_t code = has_run ? run->codes[state] : 0, length = whole_runs + (code & 255);
    uint32_t end = mel->bits + warp_scan(w, length);
    put_long_raw(streams, STREAM_MEL, end - length, (((uint64_t)(code >> 8) + 1) << whole_runs) - 1);
    uint32_t last = warp_shuffle(w, end << 4 | after, count - 1);
    mel->bits = last >> 4, mel->state = last & 15, mel->coded_ones += count;
}

/* Once all runs are coded. */
INLINE void close_mel(Warp w, LOCAL HtStreams *streams, PRIVATE MelCoder *mel)
{
    uint32_t ones =
        closing_mel_ones((int)mel->state, (int)(mel->events - start_of_mel_run(streams, mel->ones)));
    if (w.lane == 0) put_long_raw(streams, STREAM_MEL, mel->bits, ((uint64_t)1 << ones) - 1);
    mel->bits += ones;
}

/* ---- Stuffing */

/* The latest window of a stream. It is stored only once more follows, since the last bytes may yet change. */
typedef struct Stuffer {
    uint32_t at, size;     /* the raw bits and the bytes up to its end */
    uint32_t word, before; /* the lane's four bytes, and the four before them */
} Stuffer;

INLINE Stuffer new_stuffer(HtStream stream)
{
    Stuffer stuffer = {0, 0, stream == STREAM_VLC ? ~0U : 0, 0};
    return stuffer;
}

/* The bits of a word where a zero must be put in. MEL's bytes are yet to be mirrored. */
INLINE uint32_t stuffing_places(HtStream stream, uint32_t word, uint32_t before)
{
    const uint32_t each = 0x01010101, previous = word << 8 | before >> 24, low = previous & 0x7F * each;
    if (stream == STREAM_VLC)
        return ((word & 0x7F * each) + each) & previous & (low + 0x70 * each) & 0x80 * each;
    return (previous & (low + each) & 0x80 * each) >> (stream == STREAM_MEL ? 7 : 0);
}

INLINE uint32_t with_bytes_mirrored(uint32_t x)
{
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return (x & 0x0F0F0F0F) << 4 | (x >> 4 & 0x0F0F0F0F);
}

/* The first place in the window gets its zero, and all that follows moves up, until there is no other. */
INLINE void stuff_window(Warp w, LOCAL HtStreams *streams, HtStream stream, PRIVATE Stuffer *s)
{
    const uint32_t last = stream == STREAM_MEL ? MEL_WORDS - 2 : VLC_WORDS - 2, index = s->at / 32 + w.lane;
    uint64_t raw = 0;
    if (stream == STREAM_MAGSGN || index <= last)
        raw = *raw_word(streams, stream, index) | (uint64_t)*raw_word(streams, stream, index + 1) << 32;
    uint32_t word = (uint32_t)(raw >> s->at % 32), open = ~0U;
    for (s->at += STUFFED_BITS;; s->at--) {
        s->before = from_lane_before(w, word, s->word);
        uint32_t places = stuffing_places(stream, word, s->before) & open,
                 lanes = warp_ballot(w, places != 0);
        if (!lanes) break;
        uint32_t from_place = places | (0U - places);
        if (lanes & ((1U << w.lane) - 1))
            word = word << 1 | s->before >> 31;
        else if (places)
            word += word & from_place, open = from_place << 1;
    }
    s->word = stream == STREAM_MEL ? with_bytes_mirrored(word) : word;
    s->size += STUFFED_BYTES;
    if (stream != STREAM_MAGSGN) return;
    warp_sync();
    if (index < s->at / 32) *raw_word(streams, stream, index) = 0;
    warp_sync();
}

/* Those of the window's bytes that come before `end`. VLC runs backward, and its first is left to Scup. */
INLINE void store_window(Warp w, HtStream stream, Stuffer s, GLOBAL uint8_t *out, uint32_t end)
{
    const uint32_t first = s.size - STUFFED_BYTES + 4 * w.lane;
    if (stream == STREAM_MAGSGN && first + 4 <= end) {
        *(GLOBAL uint32_t *)(out + first) = s.word;
        return;
    }
    unrolled_for (uint32_t i = 0; i < 4; i++)
        if (first + i < end && (stream != STREAM_VLC || first + i))
            *(stream == STREAM_VLC ? out - (first + i) : out + (first + i)) = (uint8_t)(s.word >> 8 * i);
}

/* Where bytes go, if anywhere. */
typedef struct HtSink {
    GLOBAL uint8_t *bytes;
    bool writes;
} HtSink;

/* Goes on until a window reaches raw bit `end`. */
INLINE void stuff_up_to(Warp w, LOCAL HtStreams *streams, HtStream stream, PRIVATE Stuffer *s, uint32_t end,
                        HtSink sink)
{
    warp_sync();
    while (s->at < end) {
        if (sink.writes && s->size) store_window(w, stream, *s, sink.bytes, s->size);
        stuff_window(w, streams, stream, s);
    }
}

/* How a stream ends in its last window. */
typedef struct StreamEnd {
    uint32_t size, spare;
    uint32_t last, before; /* bytes; they mean nothing if the window has none of the stream's */
} StreamEnd;

INLINE StreamEnd end_of_stream(Warp w, Stuffer s, uint32_t bits)
{
    const uint32_t size = s.size - (s.at - bits) / 8, last = size - 1;
    const uint64_t bytes = (uint64_t)s.word << 8 | s.before >> 24;
    uint32_t pair = warp_shuffle(w, (uint32_t)(bytes >> last % 4 * 8), last / 4 % WARP_LANES);
    StreamEnd end = {size, (s.at - bits) % 8, pair >> 8 & 0xFF, pair & 0xFF};
    return end;
}

INLINE void add_to_last_byte(Warp w, PRIVATE Stuffer *s, StreamEnd end, uint32_t bits)
{
    if (w.lane == (end.size - 1) / 4 % WARP_LANES) s->word |= bits << (end.size - 1) % 4 * 8;
}

/* ---- Joining. No byte is written twice, since nothing orders the stores of different lanes. */

/* Returns its size. */
INLINE uint32_t close_magsgn(Warp w, Stuffer s, uint32_t bits, HtSink sink)
{
    StreamEnd end = end_of_stream(w, s, bits);
    uint32_t last = filled_magsgn_byte(end.before, end.last, end.spare);
    uint32_t size = end.size - dropped_magsgn_bytes(end.before, last, end.spare);
    add_to_last_byte(w, &s, end, last);
    if (sink.writes) store_window(w, STREAM_MAGSGN, s, sink.bytes, size);
    return size;
}

/* Returns the size of MEL and VLC. Stuffing VLC twice is cheaper than having room to turn it round. */
INLINE uint32_t write_ht_suffix(Warp w, LOCAL HtStreams *streams, uint32_t mel_bits, uint32_t vlc_bits,
                                HtSink sink)
{
    const HtSink nowhere = {sink.bytes, false};
    Stuffer mel = new_stuffer(STREAM_MEL), vlc = new_stuffer(STREAM_VLC);
    stuff_up_to(w, streams, STREAM_MEL, &mel, mel_bits + 1, sink); /* a byte follows a last 0xFF */
    stuff_up_to(w, streams, STREAM_VLC, &vlc, vlc_bits, nowhere);
    const StreamEnd mel_end = end_of_stream(w, mel, mel_bits), vlc_end = end_of_stream(w, vlc, vlc_bits);
    bool shares =
        vlc_end.size > 1 && may_share_a_byte(mel_end.last, mel_end.spare, vlc_end.last, vlc_end.spare);
    const uint32_t vlc_size = vlc_end.size - shares, size = mel_end.size + vlc_size + 1;
    if (!sink.writes) return size;

    if (shares) add_to_last_byte(w, &mel, mel_end, vlc_end.last);
    store_window(w, STREAM_MEL, mel, sink.bytes, mel_end.size);
    sink.bytes += size - 2;
    vlc = new_stuffer(STREAM_VLC);
    stuff_up_to(w, streams, STREAM_VLC, &vlc, vlc_bits, sink);
    store_window(w, STREAM_VLC, vlc, sink.bytes, vlc_size);
    if (w.lane == 0) {
        uint32_t first = *raw_word(streams, STREAM_VLC, 0);
        sink.bytes[0] = (uint8_t)((first & (is_stuffed_backward(0xFF, first) ? 0x70 : 0xF0)) | (size & 15));
        sink.bytes[1] = (uint8_t)(size >> 4);
    }
    return size;
}

#endif

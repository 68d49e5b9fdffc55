/* Codes MEL, and stuffs and joins the streams of a segment. */
#include "block/ht_encoder/refinement.h"
#include "block/ht_encoder/rules.h"

typedef enum { MAGSGN, MEL, VLC } Stream;

#ifdef JK_ISA_PORTABLE
#include "block/ht_encoder/window_portable.h"
#else
#include "block/ht_encoder/window_vectors.h"
#endif

/* One lookup for each one event. Returns the number of bits. */
INLINE size_t code_mel(Streams *streams)
{
    BitWriter writer = {.next = streams->mel};
    size_t nibble_at = 0, run_start = 0; /* the first is four times the state */
    for (const uint16_t *one = streams->mel_ones, *end = one + streams->mel_one_count; one < end; one++) {
        size_t zeros = *one - run_start;
        run_start = *one + 1;
        if (UNLIKELY(zeros >= MEL_TABLE_RUNS)) {
            size_t whole_runs = whole_mel_runs((unsigned)zeros);
            put_bits(&writer, ((uint64_t)1 << whole_runs) - 1, whole_runs);
            zeros -= whole_runs * MEL_LONGEST_RUN;
        }
        const MelRun *run = jk_ht_encoder_codes.mel + zeros;
        uint32_t code = run->codes[nibble_at / 4];
        put_bits(&writer, code >> 8, code & 255);
        nibble_at = run->next_states >> nibble_at & 4 * 15;
    }
    unsigned ones = closing_mel_ones((int)nibble_at / 4, (int)(streams->mel_events - run_start));
    put_bits(&writer, ((uint64_t)1 << ones) - 1, ones);
    return close_bits(&writer, streams->mel);
}

typedef struct Stuffed {
    size_t size;
    unsigned spare; /* unused bits of the last byte */
} Stuffed;

/* Copies a window from any bit position, and starts again after the first byte that calls for stuffing. */
INLINE Stuffed stuff(Stream stream, const uint8_t *raw, size_t bits, uint8_t *out)
{
    size_t at = 0, size = 0;
    uint64_t after_high = 1; /* VLC: the byte before is above 0x8F */
    while (at < bits) {
        Window window = copy_window(raw, at, out + size, stream == VLC ? 0x80 : 0);
        uint64_t hits = stream == VLC ? window.full & (window.high << FLAG_BITS | after_high) : window.full;
        if (!hits) {
            size += WINDOW_BYTES;
            at += 8 * WINDOW_BYTES;
            after_high = window.high >> (WINDOW_BYTES - 1) * FLAG_BITS;
            continue;
        }
        size_t hit = (size_t)__builtin_ctzll(hits) / FLAG_BITS;
        if (stream == VLC) {
            out[size + hit] = 0x7F;
            size += hit + 1;
            at += 8 * hit + 7;
            after_high = 0;
        } else {
            /* MEL's bytes are yet to be mirrored. */
            out[size + hit + 1] = (load_le64(raw + at / 8 + hit + 1) >> at % 8 & 0x7F) << (stream == MEL);
            size += hit + 2;
            at += 8 * hit + 15;
        }
    }
    return (Stuffed){size - (at - bits) / 8, (at - bits) % 8};
}

INLINE size_t write_magsgn(const Streams *streams, uint8_t *out)
{
    Stuffed magsgn = stuff(MAGSGN, streams->magsgn, streams->magsgn_bits, out);
    uint8_t *last = out + magsgn.size - 1;
    unsigned before = magsgn.size > 1 ? last[-1] : 0;
    *last = (uint8_t)filled_magsgn_byte(before, *last, magsgn.spare);
    return magsgn.size - dropped_magsgn_bytes(before, *last, magsgn.spare);
}

size_t FOR_THIS_ISA(jk_ht_write_segment)(Streams *streams, uint8_t *out)
{
    /* In this order, no stream is loaded right after it was stored. */
    uint8_t *vlc_bytes = streams->stuffed + CACHE_LINE;
    Stuffed vlc = stuff(VLC, streams->vlc, streams->vlc_bits, vlc_bytes);
    size_t mel_bits = code_mel(streams);
    uint8_t *suffix = out + write_magsgn(streams, out);
    Stuffed mel = stuff(MEL, streams->mel, mel_bits, suffix);
    for (size_t i = 0; i < mel.size; i += WINDOW_BYTES) mirror_bits(suffix + i);

    uint8_t *end = suffix + mel.size;
    if (mel.spare && vlc.size > 1) {
        unsigned last_vlc = vlc_bytes[vlc.size - 1];
        bool shared = may_share_a_byte(end[-1], mel.spare, last_vlc, vlc.spare);
        end[-1] |= shared ? last_vlc : 0;
        vlc.size -= shared;
    }
    for (size_t i = 0; i < vlc.size; i += WINDOW_BYTES) copy_reversed(vlc_bytes + vlc.size - i, end + i);
    end += vlc.size + 1;

    size_t suffix_size = (size_t)(end - suffix);
    end[-1] = (uint8_t)(suffix_size >> 4);
    end[-2] = (vlc_bytes[0] & 0xF0) | (suffix_size & 15);
    return (size_t)(end - out);
}

size_t jk_ht_write_refinement(Streams *streams, uint8_t *out)
{
    uint8_t *magref = streams->stuffed + CACHE_LINE;
    size_t magref_size = stuff(VLC, streams->vlc, streams->vlc_bits, magref).size;
    size_t size = stuff(MAGSGN, streams->magsgn, streams->magsgn_bits, out).size;
    for (size_t i = 0; i < magref_size; i += WINDOW_BYTES)
        copy_reversed(magref + magref_size - i, out + size + i);
    size += magref_size;
    if (!size) out[size++] = 0; /* without a byte, the passes would not count */
    return size;
}

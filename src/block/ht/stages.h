/* The stages of the HT decoder, each of which is compiled once per instruction set. */
#ifndef JK_HT_STAGES_H
#define JK_HT_STAGES_H

#include "block/ht/kernels.h"
#include "simd/bits.h"

#define jk_ht_unstuff_magsgn FOR_THIS_ISA(jk_ht_unstuff_magsgn)
#define jk_ht_unstuff_sigprop FOR_THIS_ISA(jk_ht_unstuff_sigprop)
#define jk_ht_unstuff_backward FOR_THIS_ISA(jk_ht_unstuff_backward)
#define jk_ht_scalar_records FOR_THIS_ISA(jk_ht_scalar_records)
#define jk_ht_lane_records FOR_THIS_ISA(jk_ht_lane_records)
#define jk_ht_build_lane_tables FOR_THIS_ISA(jk_ht_build_lane_tables)
#define jk_ht_refine_blocks FOR_THIS_ISA(jk_ht_refine_blocks)
#define jk_ht_magsgn_rows FOR_THIS_ISA(jk_ht_magsgn_rows)
#define jk_ht_decode_buffered FOR_THIS_ISA(jk_ht_decode_buffered)

/* A cleanup segment, taken apart. A malformed one has no bytes and no quads. */
typedef struct Cleanup {
    const uint8_t *data;
    uint32_t magsgn_size;
    uint16_t suffix_size; /* MEL and VLC, less the last byte, which only holds their length */
    uint16_t quad_columns, quad_rows;
} Cleanup;

/* Unstuffing gives plain bit strings, lowest bit first, so that every later read is a shift. Each function
 * returns the number of bits, follows them with at least UNSTUFFED_FILL bytes of what the stream gives past
 * its end, and may write up to UNSTUFFED_SLACK bytes past them. */
enum { UNSTUFFED_FILL = 16, UNSTUFFED_SLACK = 128 };
size_t jk_ht_unstuff_magsgn(uint8_t *out, const uint8_t *in, size_t size);
size_t jk_ht_unstuff_sigprop(uint8_t *out, const uint8_t *in, size_t size);
/* VLC and MagRef, from the byte before `end`, in which the bits of `forced` count as set. */
size_t jk_ht_unstuff_backward(uint8_t *out, const uint8_t *end, size_t size, unsigned forced);

/* Ones in the first `count` bytes, which may be more than there are. */
INLINE Vec first_bytes(size_t count)
{
    _Alignas(2 * CACHE_LINE) static const int64_t ramp[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return load((const uint8_t *)ramp + CACHE_LINE - MIN(count, VECTOR_BYTES));
}

/* At least 57 bits. */
INLINE uint64_t bits_at(const uint8_t *bits, size_t position)
{
    return load_le64(bits + position / 8) >> position % 8;
}

void jk_ht_scalar_records(const Cleanup *block, uint8_t *records, size_t pitch, uint8_t *scratch);

/* The same for a group of blocks at once, one in each lane; not in portable code. Lanes read no U-VLC
 * extensions, which only blocks of more than LANE_PLANES need: they give a u of at least FIRST_EXTENDED_U
 * there, and nonsense from then on. */
enum { LANE_PLANES = 31, FIRST_EXTENDED_U = 5 + U_FIRST_EXTENDED_SUFFIX };
void jk_ht_build_lane_tables(void);
void jk_ht_lane_records(const Cleanup *blocks, int count, RecordLayout layout, uint8_t *records,
                        void *memory);

void jk_ht_refine_blocks(const CodedBlock *blocks, int count, HtPrepared *prepared, void *storage,
                         void *scratch);

bool jk_ht_magsgn_rows(HtCursor *cursors, int count, SampleFormat format, int quad_rows, size_t offset,
                       size_t pitch);

void jk_ht_decode_buffered(const HtPrepared *prepared, int count, DecodedBlock *out, void *scratch);

#endif

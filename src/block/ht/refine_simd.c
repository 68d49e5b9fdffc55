/* Bitmaps give SigProp its members and MagRef its samples, so neither pass visits samples one by one. */
#include "block/ht/refine.h"

enum { GROUP_COLUMNS = 4 };

typedef struct Stripe {
    _Alignas(CACHE_LINE) uint8_t significant[MAX_BLOCK_SIDE]; /* after the cleanup pass */
    uint8_t vacant[MAX_BLOCK_SIDE];                           /* in the block, and not significant */
    uint8_t members[MAX_BLOCK_SIDE];                          /* vacant, and next to something significant */
    uint8_t coded[MAX_BLOCK_SIDE];   /* magnitude bits, and above them the signs of new samples */
    uint8_t refined[MAX_BLOCK_SIDE]; /* MagRef's bits */
    uint8_t spread[CACHE_LINE + MAX_BLOCK_SIDE + CACHE_LINE]; /* has something significant above or below */
} Stripe;

/* Puts the low bits of `bits` in the places that `mask` has set. */
INLINE uint64_t deposit(uint64_t bits, uint64_t mask)
{
#ifdef __BMI2__
    return __builtin_ia32_pdep_di(bits, mask);
#else
    uint64_t result = 0;
    for (; mask; mask &= mask - 1, bits >>= 1) result |= mask & -mask & -(bits & 1);
    return result;
#endif
}

/* Of a bitmap with at most the low four bits of each byte set. */
INLINE unsigned count_samples(uint64_t bitmap)
{
#ifdef __POPCNT__
    return __builtin_popcountll(bitmap);
#else
    bitmap -= bitmap >> 1 & EACH_BYTE(5);
    bitmap = (bitmap & EACH_BYTE(3)) + (bitmap >> 2 & EACH_BYTE(3));
    return (unsigned)(bitmap * EACH_BYTE(1) >> 56);
#endif
}

INLINE uint32_t load_group(const uint8_t *bitmap)
{
    uint32_t group;
    memcpy(&group, bitmap, sizeof group);
    return group;
}

/* So that reading needs no checks. */
static void pad_with_zeros(uint8_t *stream, size_t bits, size_t most_bits)
{
    size_t filled = ceil_div(bits, 8), needed = most_bits / 8 + sizeof(uint64_t);
    if (needed > filled) memset(stream + filled, 0, needed - filled);
}

void jk_ht_start_refining(Refiner *refiner, const CodedBlock *block)
{
    const uint8_t *data = block->data + block->segment_lengths[0];
    size_t size = block->size - block->segment_lengths[0], area = (size_t)block->width * block->height;
    refiner->sigprop_position = refiner->magref_position = 0;
    refiner->causal = block->style & STYLE_CAUSAL;
    refiner->has_magref = block->passes > 2;
    memset(refiner->above, 0, align_up(block->width, VECTOR_BYTES));
    pad_with_zeros(refiner->sigprop,
                   jk_ht_unstuff_sigprop(refiner->sigprop, data, MIN(size, SIGPROP_LONGEST)), 2 * area);
    if (refiner->has_magref)
        pad_with_zeros(refiner->magref,
                       jk_ht_unstuff_backward(refiner->magref, data + size, MIN(size, MAGREF_LONGEST), 0),
                       area);
}

/* Bits 0 and 1 of each column. */
INLINE VecU16 significance_of(const HtPrepared *block, int x, int y)
{
    if (y >= block->height) return (VecU16)zeros();
    VecU16 states = (VecU16)load(block->records + (size_t)(y / 2) * block->record_pitch + x);
    states = (states | states >> 1) & 0x55;
    states = (states | states >> 1) & 0x33;
    return (states | states << 4) & 0x0303;
}

INLINE void find_members(Stripe *stripe, const Refiner *refiner, const HtPrepared *block, int y)
{
    uint8_t *spread = stripe->spread + CACHE_LINE;
    uint16_t rows = (uint16_t)(low_bits(0xF, MIN(block->height - y, STRIPE_ROWS)) * 0x0101);
    int x = 0;
    for (; x < block->width; x += VECTOR_BYTES) {
        VecU16 inside = (VecU16)first_bytes(block->width - x) & rows;
        VecU16 significant = (significance_of(block, x, y) | significance_of(block, x, y + 2) << 2) & inside;
        VecU16 near = significant | significant << 1 | significant >> 1 |
                      ((VecU16)load(refiner->above + x) >> 3 & 0x0101);
        if (!refiner->causal) near |= (significance_of(block, x, y + STRIPE_ROWS) & 0x0101) << 3;
        store(stripe->significant + x, (Vec)significant);
        store(stripe->vacant + x, (Vec)(inside & ~significant));
        store(spread + x, (Vec)(near & inside));
    }
    spread[-1] = spread[x] = 0;
    for (x = 0; x < block->width; x += VECTOR_BYTES) {
        store(stripe->members + x,
              (load(spread + x - 1) | load(spread + x) | load(spread + x + 1)) & load(stripe->vacant + x));
        store(stripe->coded + x, zeros());
    }
}

/* Inlined among vector code, its counters end up in vector registers. */
static NOINLINE void read_sigprop(Stripe *stripe, Refiner *refiner, int width)
{
    size_t position = refiner->sigprop_position;
    uint64_t reached = 0; /* by new samples; the next group's first column is in the high half */
    for (int x = 0; x < width; x += GROUP_COLUMNS) {
        uint32_t vacant = load_group(stripe->vacant + x);
        uint32_t certain = load_group(stripe->members + x) | ((uint32_t)(reached >> 32) & vacant);
        reached = 0;
        if (!certain) continue;

        /* New samples make more members, which moves the bits of later ones. Each round gets at least one
         * more member right, and the first usually has them all. */
        uint64_t bits = bits_at(refiner->sigprop, position);
        uint32_t members, found, implied = certain;
        do {
            members = implied;
            found = (uint32_t)deposit(bits, members);
            reached = later_neighbours(found);
            implied = certain | ((uint32_t)reached & vacant);
        } while (implied != members);

        uint32_t coded = found | (uint32_t)deposit(bits >> count_samples(members), found)
                                     << REFINED_SIGN_SHIFT;
        memcpy(stripe->coded + x, &coded, sizeof coded);
        position += count_samples(members) + count_samples(found);
    }
    refiner->sigprop_position = position;
}

INLINE void read_magref(Stripe *stripe, Refiner *refiner, int width)
{
    size_t position = refiner->magref_position;
    for (int x = 0; x < width; x += 2 * GROUP_COLUMNS) {
        uint64_t significant = load_le64(stripe->significant + x);
        uint64_t coded = deposit(bits_at(refiner->magref, position), significant);
        position += count_samples(significant);
        memcpy(stripe->refined + x, &coded, sizeof coded);
    }
    refiner->magref_position = position;
}

/* Defines the function that writes a row of samples of one width. A sample from the cleanup pass doubles, and
 * MagRef moves it one half in or out; a new one is three halves. */
#define DEFINE_REFINE_ROW(bits)                                                                     \
    INLINE void refine_row##bits(const uint8_t *in, const uint8_t *coded, int row, bool has_magref, \
                                 int width, uint8_t *out)                                           \
    {                                                                                               \
        typedef VECTOR_OF(uint##bits##_t) Samples;                                                  \
        typedef uint8_t Columns __attribute__((vector_size(VECTOR_BYTES * 8 / (bits))));            \
        const Samples refinable = (Samples)splat8(-has_magref);                                     \
        for (size_t x = 0; x < (size_t)width; x += sizeof(Columns)) {                               \
            Columns columns;                                                                        \
            memcpy(&columns, coded + x, sizeof columns);                                            \
            Samples code = __builtin_convertvector(columns, Samples) >> row, bit = code & 1;        \
            Samples old = (Samples)load(in + x * (bits) / 8), vacant = (Samples)(old == 0);         \
            Samples negative = -((old >> ((bits)-1) | code >> REFINED_SIGN_SHIFT) & 1);             \
            Samples step = (vacant & -bit & 3) | (~vacant & (bit + bit - 1) & refinable);           \
            store(out + x * (bits) / 8, (Vec)(old + old + ((step ^ negative) - negative)));         \
        }                                                                                           \
    }
DEFINE_REFINE_ROW(16)
DEFINE_REFINE_ROW(32)
DEFINE_REFINE_ROW(64)

void jk_ht_refine_stripe(Refiner *refiner, const HtPrepared *block, int y, const uint8_t *in, size_t in_pitch,
                         const DecodedBlock *out)
{
    Stripe stripe;
    int width = block->width;
    find_members(&stripe, refiner, block, y);
    read_sigprop(&stripe, refiner, width);
    if (refiner->has_magref) read_magref(&stripe, refiner, width);
    for (int x = 0; x < width; x += VECTOR_BYTES) {
        store(refiner->above + x, load(stripe.significant + x) | load(stripe.coded + x));
        if (refiner->has_magref) store(stripe.coded + x, load(stripe.coded + x) | load(stripe.refined + x));
    }

    /* In order, since a row's last vector reaches into the next row. */
    for (int row = 0; row < MIN(block->height - y, STRIPE_ROWS); row++, in += in_pitch) {
        uint8_t *to = (uint8_t *)out->samples + (size_t)(y + row) * out->pitch;
        switch (out->sample_size) {
        case 2: refine_row16(in, stripe.coded, row, refiner->has_magref, width, to); break;
        case 4: refine_row32(in, stripe.coded, row, refiner->has_magref, width, to); break;
        default: refine_row64(in, stripe.coded, row, refiner->has_magref, width, to);
        }
    }
}

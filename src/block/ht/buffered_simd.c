/* Decodes blocks into buffers. A few blocks lie side by side as in a band, so that the MagSgn
 * kernels can overlap them, and each stripe is copied out while it is in the first-level cache. */
#include "block/ht/stages.h"
#include "block/ht/tiles.h"

enum { BATCH_BLOCKS = 4, BATCH_CURSORS = MAX_BLOCK_SIDE / CURSOR_COLUMNS };

typedef struct Member {
    const HtPrepared *block;
    DecodedBlock *out;
    const Reader *reader;
} Member;

typedef struct Batch {
    HtCursor cursors[BATCH_CURSORS];
    uint8_t stripe[STRIPE_ROWS * (MAX_BLOCK_SIDE * sizeof(int64_t))];
    Member members[BATCH_BLOCKS];
    int count, cursor_count, sample_size;
} Batch;

_Static_assert(sizeof(Batch) <= SCRATCH_SIZE, "a batch lives in the scratch");

static SampleFormat format_of(int sample_size)
{
    return sample_size == 2 ? SAMPLES_HALVES16 : sample_size == 4 ? SAMPLES_HALVES32 : SAMPLES_HALVES64;
}

static void copy_stripe(const HtPrepared *block, int y, const uint8_t *in, size_t in_pitch,
                        const DecodedBlock *out)
{
    size_t size = (size_t)block->width * out->sample_size, pitch = out->pitch;
    uint8_t *to = (uint8_t *)out->samples + y * pitch;
    for (int rows = MIN(block->height - y, STRIPE_ROWS); rows; rows--, in += in_pitch, to += pitch)
        for (size_t at = 0; at < size; at += VECTOR_BYTES) store(to + at, load(in + at));
}

static void run_batch(Batch *batch)
{
    size_t pitch = (size_t)batch->cursor_count * CURSOR_COLUMNS * batch->sample_size;
    Member *end = batch->members + batch->count;
    int height = 0;
    for (Member *member = batch->members; member < end; member++) height = MAX(height, member->block->height);

    for (int y = 0; y < height; y += STRIPE_ROWS) {
        jk_ht_magsgn_rows(batch->cursors, batch->cursor_count, format_of(batch->sample_size), STRIPE_ROWS / 2,
                          0, pitch);
        for (Member *member = batch->members; member < end; member++) {
            const Reader *reader = member->reader;
            if (y >= member->block->height) continue;
            member->out->damaged = reader->position > reader->end;
            copy_stripe(member->block, y, reader->rows, pitch, member->out);
        }
    }
    batch->count = batch->cursor_count = 0;
}

static void add_to_batch(Batch *batch, const HtPrepared *block, DecodedBlock *out)
{
    Member *member = &batch->members[batch->count++];
    HtCursor *cursors = batch->cursors + batch->cursor_count;
    uint8_t *rows = batch->stripe + (size_t)batch->cursor_count * CURSOR_COLUMNS * out->sample_size;
    batch->sample_size = out->sample_size;
    batch->cursor_count += jk_ht_open_reader(cursors, block, format_of(out->sample_size), rows, 0);
    member->block = block;
    member->out = out;
    member->reader = (const Reader *)cursors;
}

void jk_ht_decode_buffered(const HtPrepared *prepared, int count, DecodedBlock *out, void *scratch)
{
    Batch *batch = scratch;
    batch->count = batch->cursor_count = 0;
    for (int sample_size = 2; sample_size <= 8; sample_size *= 2) {
        for (int i = 0; i < count; i++) {
            if (!out[i].samples || out[i].sample_size != sample_size) continue;
            if (batch->count == BATCH_BLOCKS ||
                batch->cursor_count + cursors_for(prepared[i].width) > BATCH_CURSORS)
                run_batch(batch);
            add_to_batch(batch, &prepared[i], &out[i]);
        }
        if (batch->count) run_batch(batch);
    }
}

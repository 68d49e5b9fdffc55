/* What becomes of a quantised block: coded at once, or kept. */
#include "encode/encoder.h"

jet2k_status jk_code_ht_block(Encoder *encoder, EncodeWorker *worker, DraftBlock *block,
                              const BlockSamples *samples)
{
    enter_stage(&worker->watch, TIME_HT_ENCODE);
    void *scratch = jk_scratch(&worker->coder, &encoder->engine->memory, HT_ENCODER_SCRATCH, &worker->report);
    uint8_t *out =
        scratch ? spool_room(&encoder->draft.coded, &worker->coded, HT_ENCODED_ROOM, &worker->report) : NULL;
    if (!out) return failure_of(&worker->report);
    int planes;
    size_t size = jk_ht_encode(encoder->engine->ht_encoder, samples, out, &planes, scratch);
    block->coded = spool_commit(&worker->coded, size);
    record_ht_coding(block, (uint32_t)size, planes, block->shift);
    return JET2K_OK;
}

static jet2k_status keep_block(Encoder *encoder, EncodeWorker *worker, DraftBlock *block,
                               const BlockSamples *samples)
{
    size_t row = (size_t)block->width * samples->sample_size,
           size = align_up(row * block->height, CACHE_LINE);
    uint8_t *to = spool_room(&encoder->kept, &worker->kept, size + CACHE_LINE, &worker->report);
    if (!to) return failure_of(&worker->report);
    const uint8_t *from = samples->samples;
    /* Whole lines, which need no call; the next row overwrites the excess. */
    for (unsigned y = block->height; y--; from += samples->pitch, to += row)
        for (size_t at = 0; at < row; at += CACHE_LINE) memcpy(to + at, from + at, CACHE_LINE);
    block->kept = spool_commit(&worker->kept, size);
    block->sample_size = samples->sample_size;
    return JET2K_OK;
}

jet2k_status jk_take_block(Encoder *encoder, EncodeWorker *worker, DraftBlock *block,
                           const BlockSamples *samples)
{
    bool ht = uses_ht(&encoder->draft.codestream), estimates = !ht && encoder->goal.budget.file_size;
    if (ht && !encoder->keeps_all) return jk_code_ht_block(encoder, worker, block, samples);
    enter_stage(&worker->watch, TIME_QUANTISE);
    uint16_t counts[MAX_PLANES];
    uint32_t area = (uint32_t)block->width * block->height;
    block->planes = block->kept_planes =
        (uint8_t)encoder->engine->analysis->count_planes(samples, estimates ? counts : NULL);
    if (!block->planes) return JET2K_OK;
    if (estimates) jk_estimate_bits(counts, block->planes, area, worker->estimated_bits);
    if (!ht) {
        encoder->waiting.items[encoder->waiting_count++] = (uint32_t)(block - encoder->draft.blocks);
        encoder->waiting_samples += area;
    }
    return keep_block(encoder, worker, block, samples);
}

jet2k_status jk_load_block(const Encoder *encoder, const DraftBlock *block, uint8_t *buffer,
                           BlockSamples *samples, jet2k_report *report)
{
    const DraftBand *band = &encoder->draft.bands[block->band];
    *samples =
        (BlockSamples){spool_bytes(&encoder->kept, block->kept), (uint32_t)block->width * block->sample_size,
                       block->width, block->height, block->sample_size};
    if (!samples->samples) {
        TRY(jk_spool_read(&encoder->kept, block->kept, buffer, (size_t)samples->pitch * block->height,
                          report));
        samples->samples = buffer;
    }
    if (!rect_is_empty(band->interest)) jk_shift_interest(&encoder->draft, block, samples, buffer);
    return JET2K_OK;
}

static jet2k_status visit_block(Encoder *encoder, EncodeWorker *worker, void *visitor, size_t index)
{
    DraftBlock *block = &encoder->draft.blocks[index];
    if (!block->kept_planes) return JET2K_OK;
    enter_stage(&worker->watch, TIME_QUANTISE);
    uint8_t *buffer =
        jk_scratch(&worker->samples, &encoder->engine->memory, BLOCK_BUFFER_SIZE, &worker->report);
    if (!buffer) return failure_of(&worker->report);
    BlockSamples samples;
    TRY(jk_load_block(encoder, block, buffer, &samples, &worker->report));
    return (*(BlockVisitor **)visitor)(encoder, worker, block, &samples);
}

jet2k_status jk_visit_kept_blocks(Encoder *encoder, const char *name, BlockVisitor *visitor,
                                  jet2k_report *report)
{
    return jk_run_steps(encoder, name, encoder->draft.block_count, visit_block, &visitor, report);
}

void jk_discard_coding(Encoder *encoder)
{
    jk_spool_clear(&encoder->draft.coded);
    for (EncodeWorker *worker = encoder->workers; worker < encoder->workers + encoder->threads; worker++) {
        worker->coded = (SpoolWriter){0};
        jk_arena_free(&worker->truncations);
    }
}

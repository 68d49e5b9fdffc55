/* Both coders' last passes visit the same samples: a classic block that ends in propagation or refinement is
 * an HT cleanup of the planes above, with SigProp and MagRef. So a block is decoded, and coded to the same
 * pass. */
#include "block/recoder/recoder.h"

#include "simd/lanewise.h"

/* ---- Scratch ---- */

static int sample_size_of(const RecodingJob *job, const CodedBlock *block)
{
    return decoded_sample_size(job->to_ht ? classic_coded_planes(block) : ht_decoded_planes(block));
}

static size_t samples_room(const RecodingJob *job, const CodedBlock *block)
{
    size_t size = (size_t)block->width * block->height * sample_size_of(job, block);
    return align_up(size + DECODED_BLOCK_SLACK, CACHE_LINE);
}

/* The job for an HT block whose magnitudes have `planes` bits, the refined one included. */
static ClassicJob classic_job(const RecodingJob *job, const CodedBlock *block, BlockSamples samples,
                              int planes)
{
    int cleanup_planes = planes - (block->passes > 1);
    return (ClassicJob){.in = samples,
                        .orientation = block->orientation,
                        .style = job->style,
                        .planes = (uint8_t)planes,
                        .passes = (uint8_t)(3 * (cleanup_planes - 1) + block->passes),
                        .measured = job->measured};
}

/* Offsets into the scratch, which starts with the samples. The encoder works where the decoder has. */
typedef struct Layout {
    size_t ends, prepared, work, size;
} Layout;

static size_t classic_encoder_room(const Recoders *coders, const RecodingJob *job)
{
    ClassicJob deepest[GROUP_BLOCKS];
    for (int i = 0; i < job->count; i++) {
        const CodedBlock *block = &job->blocks[i];
        deepest[i] = classic_job(job, block, (BlockSamples){.width = block->width, .height = block->height},
                                 MIN(ht_decoded_planes(block), MAX_PLANES));
    }
    return jk_classic_encoder_scratch_size(coders->classic_encoder, deepest, job->count);
}

static Layout lay_out(const Recoders *coders, const RecodingJob *job)
{
    size_t count = job->count, decoder, encoder;
    Layout layout = {.ends = SAMPLES_SLACK};
    for (size_t i = 0; i < count; i++) layout.ends += samples_room(job, &job->blocks[i]);
    layout.work = layout.prepared =
        layout.ends + align_up(count * MAX_CLASSIC_PASSES * sizeof(uint32_t), CACHE_LINE);
    if (job->to_ht) {
        decoder = jk_classic_scratch_size(coders->classic, job->blocks, job->count);
        encoder = HT_ENCODER_SCRATCH + (count + 1) * HT_ENCODED_ROOM;
    } else {
        layout.work +=
            jk_ht_storage_size(job->blocks, job->count) + jk_ht_refinement_size(job->blocks, job->count);
        decoder = jk_ht_scratch_size(job->blocks, job->count);
        encoder = classic_encoder_room(coders, job);
    }
    layout.size = layout.work + MAX(decoder, encoder);
    return layout;
}

size_t jk_recoder_scratch_size(const Recoders *coders, const RecodingJob *job)
{
    return lay_out(coders, job).size;
}

/* ---- Samples ---- */

static BlockSamples samples_of(const CodedBlock *block, const DecodedBlock *decoded)
{
    return (BlockSamples){decoded->samples, decoded->pitch, block->width, block->height,
                          decoded->sample_size};
}

INLINE uint64_t shift_vectors(uint8_t *samples, size_t bytes, int shift, int size, bool measured)
{
    const Vec round_up = splat((1 << shift) - 1, size);
    Vec all = zeros();
    for (size_t at = 0; at < bytes; at += VECTOR_BYTES) {
        Vec x = load(samples + at), negative = shift_lanes_right(x, 8 * size - 1, size);
        x = shift_lanes_right(add_lanes(x, negative & round_up, size), shift, size);
        store(samples + at, x);
        if (measured) all |= absolute_lanes(x, size);
    }
    return merged_lanes(all, size);
}

/* Drops the low bits of every magnitude. Returns the bit length of the largest, if it is `measured`. */
INLINE int shift_magnitudes(const CodedBlock *block, const DecodedBlock *decoded, int shift, bool measured)
{
    size_t bytes = (size_t)decoded->pitch * block->height;
    store((uint8_t *)decoded->samples + bytes, zeros());
    if (decoded->sample_size == 2)
        return bit_length(shift_vectors(decoded->samples, bytes, shift, 2, measured));
    if (decoded->sample_size == 4)
        return bit_length(shift_vectors(decoded->samples, bytes, shift, 4, measured));
    uint64_t all = 0;
    for (int64_t *x = decoded->samples, *end = x + bytes / sizeof *x; x < end; x++) {
        int64_t magnitude = MAX(*x, -*x) >> shift;
        *x = *x < 0 ? -magnitude : magnitude;
        all |= magnitude;
    }
    return bit_length(all);
}

/* ---- Classic to HT ---- */

/* Writes the block at `data`, and returns its size. */
static size_t encode_ht(const Recoders *coders, const CodedBlock *block, const DecodedBlock *decoded,
                        RecodedBlock *out, uint8_t *data, uint32_t *ends, void *scratch)
{
    int kept_passes = block->passes - decoded->dropped_passes;
    if (!kept_passes) return 0;
    int passes = (kept_passes - 1) % 3 + 1, planes;
    int dropped_planes = classic_coded_planes(block) - planes_reached(kept_passes);
    if (dropped_planes) shift_magnitudes(block, decoded, dropped_planes, false);

    /* The refinement comes first, since it needs the bits that the cleanup must be rid of. */
    BlockSamples samples = samples_of(block, decoded);
    uint8_t *refinement = data + HT_ENCODED_ROOM;
    size_t refinement_size = passes > 1
                                 ? jk_ht_encode_refinement(coders->ht_encoder, &samples, passes,
                                                           block->style & STYLE_CAUSAL, refinement, scratch)
                                 : 0;
    shift_magnitudes(block, decoded, 1 + (passes > 1), false);
    size_t size = jk_ht_encode(coders->ht_encoder, &samples, data, &planes, scratch);
    if (!size) return 0; /* and so SigProp has had no members */
    memmove(data + size, refinement, refinement_size);
    ends[0] = (uint32_t)size;
    ends[1] = ends[2] = (uint32_t)(size + refinement_size);
    out->data = data;
    out->passes = (uint8_t)passes;
    out->planes = (uint8_t)planes;
    return ends[2];
}

static void recode_to_ht(const Recoders *coders, const RecodingJob *job, DecodedBlock *decoded,
                         RecodedBlock *out, uint32_t *ends, uint8_t *work)
{
    jk_classic_decode(coders->classic, job->blocks, job->count, decoded, work);
    uint8_t *data = work + HT_ENCODER_SCRATCH;
    for (int i = 0; i < job->count; i++, ends += 3) {
        out[i] = (RecodedBlock){
            .ends = ends, .dropped_passes = decoded[i].dropped_passes, .damaged = decoded[i].damaged};
        data += encode_ht(coders, &job->blocks[i], &decoded[i], &out[i], data, ends, work);
    }
}

/* ---- HT to classic ---- */

static void recode_to_classic(const Recoders *coders, const RecodingJob *job, DecodedBlock *decoded,
                              RecodedBlock *out, uint32_t *ends, uint8_t *storage, uint8_t *work)
{
    HtPrepared prepared[GROUP_BLOCKS];
    jk_ht_prepare(coders->ht, job->blocks, job->count, prepared, storage, work);
    jk_ht_refine(coders->ht, job->blocks, job->count, prepared,
                 storage + jk_ht_storage_size(job->blocks, job->count), work);
    jk_ht_decode(coders->ht, prepared, job->count, decoded, work);

    ClassicJob jobs[GROUP_BLOCKS];
    RecodedBlock *results[GROUP_BLOCKS];
    int count = 0;
    for (int i = 0; i < job->count; i++) {
        const CodedBlock *block = &job->blocks[i];
        int planes = shift_magnitudes(block, &decoded[i], 1, true);
        out[i] = (RecodedBlock){.planes = (uint8_t)MAX(planes - (block->passes > 1), 0),
                                .damaged = decoded[i].damaged || prepared[i].damaged,
                                .too_deep = planes > MAX_PLANES};
        if (!out[i].planes || out[i].too_deep) continue;
        results[count] = &out[i];
        jobs[count++] = classic_job(job, block, samples_of(block, &decoded[i]), planes);
    }
    if (count) jk_classic_encode(coders->classic_encoder, jobs, count, work);
    for (int i = 0; i < count; i++) {
        results[i]->data = jobs[i].data;
        results[i]->passes = jobs[i].passes;
        results[i]->ends = ends;
        for (int pass = 0; pass < jobs[i].passes; pass++) *ends++ = jobs[i].coded_passes[pass].end;
    }
}

void jk_recode_blocks(const Recoders *coders, const RecodingJob *job, RecodedBlock *out, void *scratch)
{
    Layout layout = lay_out(coders, job);
    uint8_t *base = scratch, *samples = base;
    DecodedBlock decoded[GROUP_BLOCKS];
    for (int i = 0; i < job->count; samples += samples_room(job, &job->blocks[i++])) {
        const CodedBlock *block = &job->blocks[i];
        int size = sample_size_of(job, block);
        decoded[i] = (DecodedBlock){
            samples, job->to_ht ? jk_classic_pitch(block, size) : jk_ht_pitch(block, size), (uint8_t)size};
    }
    uint32_t *ends = (uint32_t *)(base + layout.ends);
    if (job->to_ht)
        recode_to_ht(coders, job, decoded, out, ends, base + layout.work);
    else
        recode_to_classic(coders, job, decoded, out, ends, base + layout.prepared, base + layout.work);
}

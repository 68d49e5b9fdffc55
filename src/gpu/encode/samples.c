/* The SampleOps of a device: a region of interest, the true error, and the finished file. */
#include "gpu/encode/steps.h"

static jet2k_status shift_interest(Encoder *encoder, jet2k_report *report)
{
    (void)report;
    const Draft *draft = &encoder->draft;
    DeviceEncoder *e = device_encoder_of(draft);
    for (size_t i = 0; i < draft->band_count; i++) {
        const DraftBand *band = &draft->bands[i];
        const Rect rect = band->interest;
        if (rect_is_empty(rect)) continue;
        ShiftJob job = {0,
                        (uint32_t)rect_width(rect),
                        (uint32_t)rect_height(rect),
                        e->bands[i].pitch,
                        draft->codestream.parameters.components[band->resolution->component].roi_shift,
                        .first = e->bands[i].first + (uint64_t)(rect.y0 - band->rect.y0) * e->bands[i].pitch +
                                 (uint64_t)(rect.x0 - band->rect.x0) * sizeof(int64_t)};
        jk_queue(&e->device, (Errand){KERNEL_shift_interest, TIME_QUANTISE}, &job, sizeof job,
                 ceil_div(job.height, WARP_ROWS));
    }
    jk_queue_counting(e, false);
    return JET2K_OK;
}

/* ---- The file */

/* Its bytes last until the next jk_await. */
static jet2k_status receive_file(DeviceEncoder *e, const uint8_t **bytes, jet2k_report *report)
{
    uint64_t place = jk_claim_reply(&e->device, e->encoder.draft.file_size);
    TRY(jk_queue_assembly(e, &jk_replies_as_surface, (int64_t)place, report));
    TRY(jk_await(&e->device, report));
    *bytes = jk_reply(&e->device, place);
    return JET2K_OK;
}

enum { HANDOVER_PIECE = 512 << 10 };

typedef struct Handover {
    const Cohort *cohort;
    Writer *writer;
    const uint8_t *bytes;
    uint64_t size;
} Handover;

static void copy_piece(void *argument, unsigned slot, size_t index)
{
    (void)slot;
    const Handover *handover = argument;
    const uint64_t first = index * HANDOVER_PIECE;
    memcpy(handover->writer->buffer + first, handover->bytes + first,
           MIN(handover->size - first, HANDOVER_PIECE));
}

/* One thread copies more slowly than the bus, and the cohort's queue is idle meanwhile. */
static void hand_over(void *argument)
{
    const Handover *handover = argument;
    if (handover->writer->write) {
        jk_put_bytes(handover->writer, handover->bytes, handover->size);
        jk_flush(handover->writer);
        return;
    }
    jk_parallel_for(&handover->cohort->engine->pool, handover->cohort->threads,
                    ceil_div(handover->size, HANDOVER_PIECE), copy_piece, argument);
}

static void write_file(Encoder *encoder, Writer *writer)
{
    DeviceEncoder *e = device_encoder_of(&encoder->draft);
    const jet2k_output *output = &e->item->output;
    if (names_a_gpu(output->residency)) {
        int64_t offset = (int64_t)output->offset;
        void *surface = jk_reach(&e->device, output->data, &offset);
        jk_follow(&e->device, output->stream);
        writer->status = jk_queue_assembly(e, surface, offset, writer->report);
        if (!writer->status) writer->status = jk_await(&e->device, writer->report);
        return;
    }
    Handover handover = {e->device.cohort, writer, .size = encoder->draft.file_size};
    writer->status = receive_file(e, &handover.bytes, writer->report);
    enter_stage(e->device.watch, TIME_COPY_ROWS);
    if (!writer->status) jk_call_outside(&e->device, hand_over, &handover);
}

/* ---- The true error. The file is parsed on the host, and decoded on the device. */

typedef struct Decoding {
    DeviceEncoder *e;
    const uint8_t *bytes;
    jet2k_report *report;
} Decoding;

static void decode_into_work(Request *request, void *argument)
{
    const DeviceEncoder *e = argument;
    const Cohort *cohort = e->device.cohort;
    jet2k_surface planes = {cohort->workspace->work.memory,
                            cohort->work_size,
                            JET2K_SAMPLE_I32,
                            JET2K_PLANAR,
                            .offset = e->decoded,
                            .residency = JET2K_BACKEND_CUDA /* any GPU */};
    if (!jk_bind_surface(request, &planes))
        jk_run_requests_on_gpu(cohort->engine, cohort->gpu, BLOCKS_ON_DEVICE, request, 1, cohort->threads,
                               NULL);
}

static void decode_file(void *argument)
{
    const Decoding *d = argument;
    jk_decode_own_file(&d->e->encoder, d->bytes, decode_into_work, d->e, d->report);
}

static jet2k_status sum_squares(Encoder *encoder, __uint128_t *squares, jet2k_report *report)
{
    DeviceEncoder *e = device_encoder_of(&encoder->draft);
    Decoding decoding = {e, .report = report};
    TRY(receive_file(e, &decoding.bytes, report));
    jk_call_outside(&e->device, decode_file, &decoding);
    TRY(report->status);

    const uint32_t count = encoder->needs.channel_count;
    const DeviceSource *sources = jk_reach_source(e);
    const uint64_t sums = jk_claim_reply(&e->device, count * sizeof(WideSum));
    for (uint64_t c = 0, decoded = e->decoded; sources && c < count; c++) {
        const Rect rect = encoder->input.rasters[c].rect;
        SquaresJob job = {0,
                          (uint32_t)rect_width(rect),
                          (uint32_t)rect_height(rect),
                          jk_source_format(e),
                          {sources[c].first, sources[c].pitch},
                          decoded,
                          sums + c * sizeof(WideSum)};
        jk_queue(&e->device, (Errand){KERNEL_sum_squares, TIME_RATE, .surface = sources[c].surface}, &job,
                 sizeof job, ceil_div(job.height, WARP_ROWS));
        decoded += rect_area(rect) * sizeof(int32_t);
    }
    TRY(jk_await(&e->device, report));
    for (uint32_t c = 0; c < count; c++)
        squares[c] = value_of_sum((const WideSum *)jk_reply(&e->device, sums) + c);
    return JET2K_OK;
}

const SampleOps jk_device_sample_ops = {shift_interest, sum_squares, write_file};

/* nvJPEG2000's decoder. */
#include "peer_lanes.h"

static void open_lane(Lane *lane)
{
    MUST(calls, nvjpeg2kDecodeStateCreate, lane->handle, &lane->decoder.state);
    MUST(calls, nvjpeg2kStreamCreate, &lane->decoder.parsed);
    MUST(calls, nvjpeg2kDecodeParamsCreate, &lane->decoder.params);
    MUST(calls, nvjpeg2kDecodeParamsSetOutputFormat, lane->decoder.params, NVJPEG2K_FORMAT_INTERLEAVED);
}

static void close_lane(Lane *lane)
{
    calls.nvjpeg2kDecodeParamsDestroy(lane->decoder.params);
    calls.nvjpeg2kStreamDestroy(lane->decoder.parsed);
    calls.nvjpeg2kDecodeStateDestroy(lane->decoder.state);
}

static nvjpeg2kStatus_t queue(const Lane *lane, nvjpeg2kImage_t *samples, size_t item)
{
    Bytes file = coded_of(lane->batch, item)->file;
    nvjpeg2kStatus_t status =
        calls.nvjpeg2kStreamParse(lane->handle, file.data, file.size, 0, 0, lane->decoder.parsed);
    return status ? status
                  : calls.nvjpeg2kDecodeImage(lane->handle, lane->decoder.state, lane->decoder.parsed,
                                              lane->decoder.params, samples, lane->stream);
}

static void judge(Batch *batch, jet2k_context *cpu)
{
    (void)cpu;
    samples_are_right(batch, ON_CARD, 1, "nvJPEG2000");
}

const PeerTask peer_decoding = {open_lane, close_lane, .queue = queue, .judge = judge};

/* The encoder's steps on a device. Each runs in a picture's fiber. */
#ifndef JK_GPU_ENCODE_STEPS_H
#define JK_GPU_ENCODE_STEPS_H

#include "encode/encoder.h"
#include "gpu/encode/round.h"
#include "gpu/kernels/analysis_jobs.h"
#include "gpu/kernels/packet_jobs.h"

/* A picture in a cohort. Its draft's `on_device` points at `device`. */
typedef struct DeviceEncoder {
    DevicePicture device;
    Encoder encoder;
    jet2k_encode_item *item;
    DevicePackets packets;
    DeviceBand *bands; /* as they are on the device */
    uint64_t decoded;  /* for a PSNR: room for the picture as int32_t planes */
} DeviceEncoder;

static inline DeviceEncoder *device_encoder_of(const Draft *draft)
{
    return (DeviceEncoder *)draft->on_device;
}

/* cohorts.c: for an encoder that is open, and has collected its rows. The report is its item's. */
void jk_finish_on_gpu(DeviceEncoder *encoder, Gpu *gpu, Figures *figures);

/* source.c: where a channel's samples are in this round. */
typedef struct DeviceSource {
    void *surface;
    int64_t first;
    uint64_t pitch;
} DeviceSource;

/* By channel, or NULL. Host samples are uploaded. */
DeviceSource *jk_reach_source(DeviceEncoder *encoder);
SourceFormat jk_source_format(const DeviceEncoder *encoder);

/* analysis.c: from the samples to kept blocks, with their planes. */
jet2k_status jk_analyse_on_device(DeviceEncoder *encoder, jet2k_report *report);
/* Sets the blocks' planes. Gives the place of the estimates, as in a CountJob. */
uint64_t jk_queue_counting(DeviceEncoder *encoder, bool estimates);

/* samples.c */
extern const SampleOps jk_device_sample_ops;

/* ht.c */
extern const HtOps jk_device_ht_ops;
uint32_t jk_ht_room_on_device(const DraftBlock *block, const DeviceBand *band);

/* classic.c */
extern const ClassicOps jk_device_classic_ops;
jet2k_status jk_code_classic_on_device(DevicePicture *picture, ClassicCoding coding, uint64_t *bytes,
                                       jet2k_report *report);
uint32_t jk_classic_room_on_device(const DraftBlock *block, const DeviceBand *band);

/* rate.c */
extern const RateOps jk_device_rate_ops;

/* packets.c. The first comes before any jk_await. */
jet2k_status jk_prepare_packets_on_device(DeviceEncoder *encoder, jet2k_report *report);
jet2k_status jk_size_packets_on_device(Draft *draft, jet2k_report *report);
/* Queues the jobs that write the file, whose packets are formed, at `offset` in a job's surface. */
jet2k_status jk_queue_assembly(DeviceEncoder *encoder, void *surface, int64_t offset, jet2k_report *report);

#endif

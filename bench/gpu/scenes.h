/* Generated pictures that code much as photographs do: smooth areas, edges, patches of texture, and grain. */
#ifndef BENCH_GPU_SCENES_H
#define BENCH_GPU_SCENES_H

#include "file.h"

/* Planar 32-bit samples, for the caller to free. Each seed gives another scene. */
jet2k_surface draw_scene(const jet2k_picture *picture, uint32_t seed);

Bytes encode_scene(jet2k_context *context, const jet2k_picture *picture, const jet2k_surface *scene,
                   const jet2k_encode_options *options);

#endif

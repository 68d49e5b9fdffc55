/* Generated pictures that code much as photographs do: smooth areas, edges, patches of texture, and grain. */
#ifndef BENCH_GPU_SCENES_H
#define BENCH_GPU_SCENES_H

#include "picture.h"

/* Each seed gives another scene. */
Picture draw_scene(jet2k_context *context, const jet2k_picture *picture, uint32_t seed);

#endif

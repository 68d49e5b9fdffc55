#include "gpu/encode/steps.h"

uint32_t jk_classic_room_on_device(const DraftBlock *block, const DeviceBand *band)
{
    return (uint32_t)block->width * block->height * band->most_planes;
}

#include "gpu/kernels/tables.h"

#include "gpu/gpu.h"

void jk_fill_device_tables(DeviceTables *tables) { tables->ht = jk_ht_codes; }

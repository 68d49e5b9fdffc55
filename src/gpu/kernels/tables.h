/* The lookup tables of the kernels, which the host copies from the CPU's own once for each device. */
#ifndef JK_TABLES_H
#define JK_TABLES_H

#include "block/ht_encoder/codes.h"
#include "gpu/kernels/classic_encode_jobs.h"
#include "gpu/kernels/classic_tables.h"

typedef struct DeviceTables {
    CodeTables ht;
    EncoderCodes ht_encoder;
    ClassicTables classic;
    EncodingTables classic_encoding;
} DeviceTables;

#define TABLES_OF(w) ((GLOBAL const DeviceTables *)(w).tables)

#endif

/* The jobs of the kernels that make packets and files. Shared by the hosts and the devices. */
#ifndef JK_PACKET_JOBS_H
#define JK_PACKET_JOBS_H

#include "format/packet_parts.h"
#include "gpu/kernels/draft.h"

enum { PRECINCT_GRIDS = 3 };

/* The blocks of one band in a precinct; there may be none. */
typedef struct DeviceGrid {
    uint32_t band, first_block, columns, rows, first_node;
} DeviceGrid;

typedef struct PlacedAddition {
    Addition addition;
    uint32_t packet, offset; /* in its body */
} PlacedAddition;

/* Places in the work buffer. Precincts go by tile and resolution, and packets by precinct and layer. */
typedef struct DevicePackets {
    uint64_t grids;     /* PRECINCT_GRIDS for each precinct */
    uint64_t nodes;     /* TreeNodes */
    uint64_t additions; /* `block_additions` PlacedAdditions for each block */
    uint64_t filled;    /* a bit for each packet that is not empty */
    uint32_t precinct_count, layers, block_additions, unused;
} DevicePackets;

typedef struct PacketSizes {
    uint32_t header, body; /* the second saturates */
} PacketSizes;

/* One job serves the three kernels that size packets. */
typedef struct SizingJob {
    uint32_t first_warp, unused;
    DeviceDraft draft;
    DevicePackets packets;
    uint64_t slopes, band_planes; /* in the upload: a uint32_t for each layer, and an int for each band */
    uint64_t sizes;               /* in the replies: PacketSizes */
} SizingJob;

typedef struct PacketPlace {
    uint64_t body; /* in the file */
    uint32_t header_size, sequence;
} PacketPlace;

/* For a warp for each packet's header, and then a warp for each block's bytes. */
typedef struct AssemblyJob {
    uint32_t first_warp;
    uint16_t sop_size, eph_size; /* 0 without such markers */
    uint64_t sop, eph;           /* their bytes as numbers; the first lacks the packet's sequence */
    DeviceDraft draft;
    DevicePackets packets;
    uint64_t places; /* in the upload: PacketPlaces */
    int64_t file;    /* in the surface */
} AssemblyJob;

enum { MARKERS_WARP_BYTES = 4096 };

/* From the upload to the surface. */
typedef struct MarkersJob {
    uint32_t first_warp, size;
    uint64_t from;
    int64_t to;
} MarkersJob;

#endif

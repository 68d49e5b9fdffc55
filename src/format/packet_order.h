/* The order of a tile's packets. */
#ifndef JK_PACKET_ORDER_H
#define JK_PACKET_ORDER_H

#include "format/tile.h"

typedef struct Packet {
    Resolution *resolution;
    uint32_t x, y; /* the precinct's cell */
    uint32_t layer;
} Packet;

jet2k_status jk_start_packet_order(Tile *tile, jet2k_report *report);

/* Returns false after the last packet. */
bool jk_next_packet(Tile *tile, Packet *packet);

#endif

/* One packet's header: which blocks it includes, with how many passes and bytes. */
#ifndef JK_PACKET_HEADER_H
#define JK_PACKET_HEADER_H

#include "format/packet_order.h"

typedef struct PacketHeader {
    Contribution *first; /* in the order of their bytes, chained by `older`, and not yet in their blocks */
    uint64_t start, end; /* the second is past the limit if the header did not end */
    const char *fault;   /* NULL unless it says something impossible */
} PacketHeader;

/* Reads the header that starts at `position` and may run to `limit`. Fails only for want of memory or input.
 */
jet2k_status jk_read_packet_header(Tile *tile, const Packet *packet, Reader *reader, uint64_t position,
                                   uint64_t limit, PacketHeader *header, jet2k_report *report);

#endif

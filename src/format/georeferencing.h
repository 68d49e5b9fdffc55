/* Keeping georeferencing true of a picture that is cropped or reduced. */
#ifndef JK_GEOREFERENCING_H
#define JK_GEOREFERENCING_H

#include "format/writer.h"

/* For coordinates in which a pixel's centre is a whole number, rather than its corner. */
static inline jet2k_placement between_centres(jet2k_placement at)
{
    at.x += (at.step_x - 1) / 2, at.y += (at.step_y - 1) / 2;
    return at;
}

/* geojp2.c: changes the small GeoTIFF file of a GeoJP2 box in place. False if it is malformed. */
bool jk_move_geojp2(uint8_t *tiff, size_t size, jet2k_placement at);

/* gmljp2.c: writes an XML document with its GML grids moved, and of the given size. False if it has a grid
 * that cannot be. Numbers are read and written in the thread's locale. */
bool jk_move_gml(const char *xml, size_t size, jet2k_placement at, jet2k_size pixels, Writer *writer);

#endif

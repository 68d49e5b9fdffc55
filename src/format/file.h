/* An opened file: its headers, and the tiles parsed so far. Any number of threads may use it. */
#ifndef JK_FILE_H
#define JK_FILE_H

#include "format/jpeg_header.h"
#include "format/tile.h"

typedef struct File {
    Memory *memory;
    Source source;
    Boxes boxes;
    Codestream codestream;
    JpegHeader *jpeg; /* NULL for JPEG 2000, to which all that concerns tiles is limited */
    atomic_uint_least64_t packets, bookkeeping; /* of all the tiles read so far; see jk_check_bookkeeping */

    Monitor monitor;         /* guards the rest */
    Arena arena, scan_arena; /* the second is for `scanned` */
    Directory scanned, listed;
    bool tried_listing;
    struct TileSlot *slots;
    uint64_t kept_bytes;
} File;

/* Reads the boxes and the main header. Close the file whether or not that succeeds. */
jet2k_status jk_open_file(File *file, const jet2k_source *source, Memory *memory, const Limits *limits,
                          jet2k_report *report);
void jk_close_file(File *file);
void jk_file_after_fork(File *file);

/* Refuses at once a part of the reference grid whose tiles would be refused one by one. */
jet2k_status jk_check_tiles_within(const File *file, Rect grid, jet2k_report *report);

/* Adds a tile's packets to a sum over the tiles. */
jet2k_status jk_count_packets(const Tile *tile, atomic_uint_least64_t *sum, jet2k_report *report);

/* Finds the tile-parts, and adds what is irregular about them to the report. Unless `thorough`, it may take
 * TLM's word, so as to touch less of the file. */
jet2k_status jk_locate_tiles(File *file, bool thorough, jet2k_report *report);

/* Marks, with want_precincts, what a visitor needs of a tile. It may be called twice. */
typedef jet2k_status TileNeeds(void *visitor, Tile *tile, jet2k_report *report);

/* Gives the calling thread sole use of a tile whose wanted packets are read, and adds the tile's findings to
 * the report. jk_locate_tiles comes first. */
jet2k_status jk_borrow_tile(File *file, uint32_t index, uint32_t layers, TileNeeds *needs, void *visitor,
                            Reader *reader, Tile **tile, jet2k_report *report);

/* The tile is forgotten once the file holds many; if it is `worth_keeping`, once they take a share of the
 * memory limit, or many times the file's size. */
void jk_return_tile(File *file, Tile *tile, bool worth_keeping);

/* Reads every packet header. */
jet2k_status jk_survey_file(File *file, jet2k_structure *structure, jet2k_report *report);

#endif

#include "picture/deflater.h"

#include "app/library.h"

#include <isa-l/igzip_lib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    PIECE_SIZE = 256 << 10,
    ROOM_TO_GROW = PIECE_SIZE / 4, /* Huffman codes take at most nine bits a byte, and their tables */
    MOST_THREADS = 8,              /* one thread can feed no more */
    /* Filtered samples seldom repeat except in runs, and a far match costs more bits than it saves. */
    LOG2_WINDOW = 2,
};

#define ISAL_CALLS(X) X(adler32) X(deflate) X(deflate_init) X(write_zlib_header)
#define DECLARE(name) __typeof__(isal_##name) *(name);
#define NAME(name) "isal_" #name,

static struct {
    ISAL_CALLS(DECLARE)
} isal;

typedef struct Piece {
    enum { FILLING, ON_THREAD, COMPRESSED } state;
    pthread_t thread;
    bool is_first, is_last;
    uint32_t size, checksum;
    struct isal_zstream stream;
    _Alignas(16) uint8_t workspace[ISAL_DEF_LVL1_MEDIUM];
    uint8_t input[PIECE_SIZE], output[PIECE_SIZE + ROOM_TO_GROW];
} Piece;

struct Deflater {
    DeflatedConsumer consume;
    void *user;
    uint32_t threads, checksum;
    uint64_t current; /* the number of the piece that is being filled */
    Piece *ring[MOST_THREADS];
};

static void compress_next(struct isal_zstream *stream, uint32_t size, uint16_t flush)
{
    stream->avail_in = size;
    stream->flush = flush;
    if (isal.deflate(stream) != COMP_OK || !stream->avail_out)
        abort(); /* only wrong settings or too little room can fail */
}

static void *compress_piece(void *argument)
{
    Piece *piece = argument;
    struct isal_zstream *stream = &piece->stream;
    isal.deflate_init(stream);
    stream->level = 1;
    stream->level_buf = piece->workspace;
    stream->level_buf_size = sizeof piece->workspace;
    stream->hist_bits = LOG2_WINDOW;
    stream->next_in = piece->input;
    stream->next_out = piece->output;
    stream->avail_out = sizeof piece->output - sizeof piece->checksum;
    if (piece->is_first) isal.write_zlib_header(stream, &(struct isal_zlib_header){.info = MAX_WBITS - 8});
    /* Where ISA-L 2.30 starts a long input without history, its matches depend on the address of `stream`. */
    compress_next(stream, 1, SYNC_FLUSH);
    stream->end_of_stream = piece->is_last;
    compress_next(stream, piece->size - 1, FULL_FLUSH);
    piece->checksum = isal.adler32(1, piece->input, piece->size);
    return NULL;
}

static Piece *piece_numbered(Deflater *deflater, uint64_t number)
{
    Piece **place = &deflater->ring[number % deflater->threads];
    if (!*place) {
        *place = allocated(malloc(sizeof **place));
        (*place)->state = FILLING;
        (*place)->size = 0;
    }
    return *place;
}

static void submit(Deflater *deflater, bool is_last)
{
    Piece *piece = piece_numbered(deflater, deflater->current);
    piece->is_first = deflater->current++ == 0;
    piece->is_last = is_last;
    bool on_thread =
        deflater->threads > 1 && !is_last && pthread_create(&piece->thread, NULL, compress_piece, piece) == 0;
    if (!on_thread) compress_piece(piece);
    piece->state = on_thread ? ON_THREAD : COMPRESSED;
}

/* Hands over what a place in the ring holds, if anything, so that it can be filled again. */
static bool drain(Deflater *deflater, uint64_t number)
{
    Piece *piece = deflater->ring[number % deflater->threads];
    if (!piece || piece->state == FILLING) return true;
    if (piece->state == ON_THREAD) pthread_join(piece->thread, NULL);
    deflater->checksum = (uint32_t)adler32_combine(deflater->checksum, piece->checksum, piece->size);
    piece->state = FILLING;
    piece->size = 0;
    uint8_t *end = piece->stream.next_out;
    for (int shift = 24; piece->is_last && shift >= 0; shift -= 8)
        *end++ = (uint8_t)(deflater->checksum >> shift);
    return deflater->consume(deflater->user, piece->output, (size_t)(end - piece->output));
}

Deflater *deflater_create(Job *job, DeflatedConsumer consume, void *user)
{
    static const char *const names[] = {ISAL_CALLS(NAME) NULL};
    static Library library = {ISAL_FILE, names, &isal};
    if (!library_load(&library, job)) return NULL;
    uint32_t threads = job->threads < MOST_THREADS ? job->threads : MOST_THREADS;
    Deflater *deflater = allocated(malloc(sizeof *deflater));
    *deflater = (Deflater){consume, user, threads, .checksum = 1};
    return deflater;
}

bool deflater_write(Deflater *deflater, const uint8_t *data, size_t size)
{
    while (size) {
        Piece *piece = piece_numbered(deflater, deflater->current);
        size_t room = PIECE_SIZE - piece->size, taken = size < room ? size : room;
        memcpy(piece->input + piece->size, data, taken);
        piece->size += (uint32_t)taken;
        data += taken, size -= taken;
        if (!size) break; /* a full piece may yet be the last */
        submit(deflater, false);
        if (!drain(deflater, deflater->current)) return false;
    }
    return true;
}

bool deflater_finish(Deflater *deflater)
{
    submit(deflater, true);
    for (uint32_t i = 0; i < deflater->threads; i++)
        if (!drain(deflater, deflater->current + i)) return false;
    return true;
}

void deflater_destroy(Deflater *deflater)
{
    if (!deflater) return;
    for (uint32_t i = 0; i < deflater->threads; i++) {
        Piece *piece = deflater->ring[i];
        if (piece && piece->state == ON_THREAD) pthread_join(piece->thread, NULL);
        free(piece);
    }
    free(deflater);
}

/* Gives libjpeg its bytes from our source, and whole pictures from our memory, which has a limit. */
#include "jpeg/turbo/state.h"

enum { READ_SIZE = 64 << 10, MOST_GIVEN = 128 << 10 };

static boolean fill_input(j_decompress_ptr jpeg)
{
    static const uint8_t end_marker[] = {0xFF, JPEG_EOI};
    JpegDecoder *decoder = decoder_of(jpeg);
    struct jpeg_source_mgr *input = &decoder->input;
    if (decoder->in_tables || decoder->position >= decoder->end) {
        decoder->ran_out = !decoder->in_tables;
        input->next_input_byte = end_marker, input->bytes_in_buffer = sizeof end_marker;
        return TRUE;
    }
    /* libjpeg reports no progress while it skips rows, so it is made to come back for bytes. */
    jk_abandon_jpeg_if_cancelled(decoder);
    Reader *reader = &decoder->reader;
    input->next_input_byte =
        peek(reader, decoder->position, MIN(decoder->end - decoder->position, READ_SIZE), &decoder->failure);
    if (!input->next_input_byte) jk_abandon_jpeg(decoder);
    input->bytes_in_buffer = MIN(MIN(reader->end, decoder->end) - decoder->position, MOST_GIVEN);
    decoder->position += input->bytes_in_buffer;
    return TRUE;
}

static void skip_input(j_decompress_ptr jpeg, long count)
{
    JpegDecoder *decoder = decoder_of(jpeg);
    size_t wanted = (size_t)MAX(count, 0), at_hand = MIN(wanted, decoder->input.bytes_in_buffer);
    decoder->input.next_input_byte += at_hand, decoder->input.bytes_in_buffer -= at_hand;
    if (!decoder->in_tables) decoder->position = MIN(decoder->position + wanted - at_hand, decoder->end);
}

static void leave_input(j_decompress_ptr jpeg) { (void)jpeg; }

void *jk_take_for_jpeg(JpegDecoder *decoder, uint64_t size)
{
    uint8_t *data = arena_take(&decoder->arena, size + CACHE_LINE, &decoder->failure);
    if (!data) jk_abandon_jpeg(decoder);
    return data + (-(uintptr_t)data & (CACHE_LINE - 1));
}

/* A "virtual array" of ours is just the list of its rows. */
static void *allocate_rows(j_common_ptr jpeg, size_t row_size, size_t count)
{
    size_t pitch = align_up(row_size, CACHE_LINE);
    uint8_t *data = jk_take_for_jpeg(decoder_of(jpeg), pitch * count);
    void **rows = jk_take_for_jpeg(decoder_of(jpeg), count * sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        jk_abandon_jpeg_if_cancelled(decoder_of(jpeg));
        rows[i] = memset(data + i * pitch, 0, pitch);
    }
    return rows;
}

static jvirt_barray_ptr request_blocks(j_common_ptr jpeg, int pool, boolean cleared, JDIMENSION width,
                                       JDIMENSION height, JDIMENSION rows_at_once)
{
    (void)pool, (void)cleared, (void)rows_at_once;
    return allocate_rows(jpeg, width * sizeof(JBLOCK), height);
}

static jvirt_sarray_ptr request_samples(j_common_ptr jpeg, int pool, boolean cleared, JDIMENSION width,
                                        JDIMENSION height, JDIMENSION rows_at_once)
{
    (void)pool, (void)cleared, (void)rows_at_once;
    return allocate_rows(jpeg, (size_t)width * (size_t)decoder_of(jpeg)->sample_size, height);
}

static JBLOCKARRAY access_blocks(j_common_ptr jpeg, jvirt_barray_ptr rows, JDIMENSION first, JDIMENSION count,
                                 boolean writes)
{
    (void)jpeg, (void)count, (void)writes;
    return (JBLOCKARRAY)rows + first;
}

static JSAMPARRAY access_samples(j_common_ptr jpeg, jvirt_sarray_ptr rows, JDIMENSION first, JDIMENSION count,
                                 boolean writes)
{
    (void)jpeg, (void)count, (void)writes;
    return (JSAMPARRAY)rows + first;
}

void jk_supply_jpeg(JpegDecoder *decoder)
{
    struct jpeg_memory_mgr *memory = decoder->jpeg.mem;
    memory->request_virt_barray = request_blocks, memory->access_virt_barray = access_blocks;
    memory->request_virt_sarray = request_samples, memory->access_virt_sarray = access_samples;
    decoder->input = (struct jpeg_source_mgr){.init_source = leave_input,
                                              .fill_input_buffer = fill_input,
                                              .skip_input_data = skip_input,
                                              .resync_to_restart = jpeg_resync_to_restart,
                                              .term_source = leave_input};
    decoder->jpeg.src = &decoder->input;
    decoder->position = 0, decoder->ran_out = false;
}

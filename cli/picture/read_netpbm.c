/* PBM, PGM and PPM, in text or binary, and PAM. */
#include "picture/reader.h"
#include "picture/samples.h"

#include <ctype.h>
#include <string.h>

enum { WORD_SIZE = 32 };

typedef struct Netpbm {
    uint64_t start; /* of the samples */
    uint32_t maximum;
    bool is_bitmap; /* 1 is black */
} Netpbm;

/* A comment counts as the end of its line. */
static int next_character(FILE *stream)
{
    int character = getc_unlocked(stream);
    if (character == '#')
        while (character != '\n' && character != '\r' && character != EOF) character = getc_unlocked(stream);
    return character;
}

/* Takes up to `limit` characters; a shorter word also takes the one space after it. */
static bool read_word(FILE *stream, char word[WORD_SIZE], size_t limit)
{
    size_t length = 0;
    for (int character; length < limit && (character = next_character(stream)) != EOF;)
        if (!isspace(character))
            word[length++] = (char)character;
        else if (length)
            break;
    word[length] = 0;
    return length;
}

static bool read_number(FILE *stream, uint32_t *number)
{
    char word[WORD_SIZE];
    return read_word(stream, word, WORD_SIZE - 1) && parse_number(word, 0, UINT32_MAX, number);
}

static bool read_text_rows(Reader *reader, uint32_t plane, uint32_t first_row, uint32_t row_count,
                           void *samples)
{
    (void)plane;
    const Netpbm *file = reader->state;
    if (!first_row) fseeko(reader->stream, (off_t)file->start, SEEK_SET);
    size_t per_row = samples_per_row(&reader->shape);
    for (size_t i = 0; i < per_row * row_count; i++) {
        char word[WORD_SIZE];
        uint32_t value;
        if (!read_word(reader->stream, word, file->is_bitmap ? 1 : WORD_SIZE - 1))
            return job_fail(reader->job, "it is cut short in row %zu", first_row + i / per_row);
        if (!parse_number(word, 0, file->maximum, &value))
            return job_fail(reader->job, "'%s' in row %zu is not a number from 0 to %u", word,
                            first_row + i / per_row, file->maximum);
        store_sample(samples, i, jet2k_sample_size(reader->shape.type), value ^ file->is_bitmap);
    }
    return true;
}

static bool read_bitmap_rows(Reader *reader, uint32_t plane, uint32_t first_row, uint32_t row_count,
                             void *samples)
{
    (void)plane;
    const Netpbm *file = reader->state;
    size_t width = reader->shape.width, size = divide_up(reader->shape.width, 8);
    for (size_t y = 0; y < row_count; y++) {
        uint8_t *row = (uint8_t *)samples + y * width, *packed = row + width - size;
        if (!read_exactly(reader->job, &reader->input, file->start + (first_row + y) * size, packed, size))
            return false;
        flip_bits(packed, size, 1, 1, UINT8_MAX);
        unpack_samples(row, width, 1, packed, 1, false);
    }
    return true;
}

static bool read_binary_rows(Reader *reader, uint32_t plane, uint32_t first_row, uint32_t row_count,
                             void *samples)
{
    const Netpbm *file = reader->state;
    size_t row_size = reader_row_size(reader, plane), size = jet2k_sample_size(reader->shape.type);
    if (!read_exactly(reader->job, &reader->input, file->start + first_row * row_size, samples,
                      row_count * row_size))
        return false;
    make_big_endian(samples, row_count * row_size / size, size, size);
    return true;
}

static void apply_tuple_type(jet2k_shape *shape, const char *type)
{
    if (strncmp(type, "RGB", 3) == 0) shape->colour = JET2K_COLOUR_RGB;
    if (strncmp(type, "CMYK", 4) == 0) shape->colour = JET2K_COLOUR_CMYK;
    if (strncmp(type, "GRAYSCALE", 9) == 0 || strncmp(type, "BLACKANDWHITE", 13) == 0)
        shape->colour = JET2K_COLOUR_GRAY;
    shape->has_alpha |= strstr(type, "_ALPHA") != NULL;
}

/* Any word but a number's name and its value belongs to the tuple type. */
static bool read_pam_header(FILE *stream, jet2k_shape *shape, uint32_t *maximum)
{
    static const char *const names[] = {"WIDTH", "HEIGHT", "DEPTH", "MAXVAL", NULL};
    uint32_t *numbers[] = {&shape->width, &shape->height, &shape->channel_count, maximum}, index;
    for (char word[WORD_SIZE]; read_word(stream, word, WORD_SIZE - 1);) {
        if (strcmp(word, "ENDHDR") == 0)
            return colour_channel_count(shape) + shape->has_alpha <= shape->channel_count;
        if (!parse_word(word, names, &index))
            apply_tuple_type(shape, word);
        else if (!read_number(stream, numbers[index]))
            break;
    }
    return false;
}

bool open_netpbm(Reader *reader)
{
    FILE *stream = reader->stream;
    Netpbm *file = reader->state = allocated(calloc(1, sizeof *file));
    char magic[WORD_SIZE] = "";
    read_word(stream, magic, 2);
    int kind = magic[1] - '0';
    file->is_bitmap = kind == 1 || kind == 4;
    file->maximum = file->is_bitmap;

    jet2k_shape shape = {.channel_count = kind == 7 ? 0 : kind % 3 ? 1 : 3};
    if (kind != 7) shape.colour = kind % 3 ? JET2K_COLOUR_GRAY : JET2K_COLOUR_RGB;
    bool ok = kind == 7 ? read_pam_header(stream, &shape, &file->maximum)
                        : read_number(stream, &shape.width) && read_number(stream, &shape.height) &&
                              (file->is_bitmap || read_number(stream, &file->maximum));
    if (!ok || !file->maximum || file->maximum > UINT16_MAX)
        return job_fail(reader->job, "the %s header is damaged", kind == 7 ? "PAM" : "PNM");
    file->start = (uint64_t)ftello(stream);
    shape.bits = 32 - (uint32_t)__builtin_clz(file->maximum);
    if (!reader_set_shape(reader, shape)) return false;
    if (file->maximum & (file->maximum + 1))
        job_warn(reader->job, "the samples are kept unscaled in %u bits, where white is %u rather than %u",
                 shape.bits, (1U << shape.bits) - 1, file->maximum);

    reader->read = kind <= 3 ? read_text_rows : file->is_bitmap ? read_bitmap_rows : read_binary_rows;
    size_t row_size = file->is_bitmap ? divide_up(shape.width, 8) : reader_row_size(reader, 0);
    return kind <= 3 || check_length(reader->job, &reader->input, file->start, shape.height, row_size);
}

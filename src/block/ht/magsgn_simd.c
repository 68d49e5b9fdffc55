/* Turns records and MagSgn bits into samples, a quad row at a time. */
#include "block/ht/magsgn_scalar.h"

#if defined JK_ISA_AVX512
#include "block/ht/span_avx512.h"
#elif defined JK_ISA_AVX2
#include "block/ht/span_avx2.h"
#endif

/* Calls `function` with `format` as a constant, in its last argument. */
#define RETURN_FOR_FORMAT(format, function, ...)                           \
    switch (format) {                                                      \
    case SAMPLES_I16: return function(__VA_ARGS__, SAMPLES_I16);           \
    case SAMPLES_I32: return function(__VA_ARGS__, SAMPLES_I32);           \
    case SAMPLES_F32: return function(__VA_ARGS__, SAMPLES_F32);           \
    case SAMPLES_I64: return function(__VA_ARGS__, SAMPLES_I64);           \
    case SAMPLES_HALVES16: return function(__VA_ARGS__, SAMPLES_HALVES16); \
    case SAMPLES_HALVES32: return function(__VA_ARGS__, SAMPLES_HALVES32); \
    default: return function(__VA_ARGS__, SAMPLES_HALVES64);               \
    }

static NOINLINE bool scalar_row(Reader *reader, size_t offset, size_t pitch, SampleFormat format)
{
    RETURN_FOR_FORMAT(format, read_scalar_row, reader, offset, pitch);
}

INLINE Reader *reader_after(Reader *reader, int width)
{
    return (Reader *)((HtCursor *)reader + cursors_for(width));
}

#ifndef JK_ISA_PORTABLE

/* Only floats can be too deep for 32-bit lanes and still have samples of that size. */
INLINE bool suits_vectors(const Reader *reader, SampleFormat format)
{
    enum { DWORD_FLOAT_LIMIT = 30 };
    return format == SAMPLES_F32 ? reader->limit <= DWORD_FLOAT_LIMIT : format_size(format) < sizeof(int64_t);
}

/* Appends the spans of a block's next quad row, and returns the next block. */
INLINE Reader *measure_row(Span **spans, Reader *reader, int width, SampleFormat format)
{
    const uint8_t *records = next_records(reader);
    int x = 0;
    for (; width - x > SPAN_COLUMNS; x += SPAN_COLUMNS)
        measure_span((*spans)++, reader, records, x, SPAN_COLUMNS, false, format);
    measure_span((*spans)++, reader, records, x, width - x, true, format);
    return reader_after(reader, width);
}

INLINE bool read_spans(const Span *span, const Span *end, size_t offset, size_t pitch, SampleFormat format)
{
    bool intact = true;
    for (; span < end; span++) {
        Reader *reader = span->reader;
        SpanTarget target = {reader->rows + offset + span->x * format_size(format), pitch,
                             reader->kappas + span->x, reader->half_step, span->narrow};
        size_t position = reader->position;
        if (span->kind == SPAN_BYTES)
            position = read_bytes(span, reader->magsgn, position, &target, format);
        else if (LIKELY(span->kind == SPAN_WORDS))
            position = read_words(span, reader->magsgn, position, &target, format);
        else if (span->kind == SPAN_EMPTY)
            store_empty_span(&target, format);
        else if (span->kind == SPAN_DWORDS && format_size(format) == sizeof(int32_t))
            position = read_dwords(span, reader->magsgn, position, &target, format);
        else
            position = SIZE_MAX;

        reader->position = (uint32_t)position;
        if (UNLIKELY(position > reader->end)) {
            store_empty_span(&target, format);
            abandon(reader);
            intact = false;
        }
    }
    return intact;
}

/* Reads a quad row of some of the blocks from *next on, and moves past them. The work on a span is one long
 * chain of dependencies. Cut in two, and with neighbours from other blocks, enough of it overlaps to keep the
 * processor busy. */
INLINE bool read_vector_rows(Reader **next, const Reader *end, size_t offset, size_t pitch,
                             SampleFormat format)
{
    enum { BATCH_SPANS = 16 };
    Span spans[BATCH_SPANS + MAX_BLOCK_SIDE / SPAN_COLUMNS], *span = spans;
    Reader *reader = *next;
    while (reader < end && span < spans + BATCH_SPANS && suits_vectors(reader, format)) {
        int width = reader->width;
        /* The usual widths get code of their own, free of loops and masks. */
        if (UNLIKELY(!reader->quad_rows_left)) {
            reader = reader_after(reader, width);
        } else if (LIKELY(width == 64)) {
            reader = measure_row(&span, reader, 64, format);
        } else if (width == 32) {
            reader = measure_row(&span, reader, 32, format);
        } else {
            reader = measure_row(&span, reader, width, format);
        }
    }
    *next = reader;
    return read_spans(spans, span, offset, pitch, format);
}

#endif

INLINE bool read_rows(HtCursor *cursors, int count, int quad_rows, size_t offset, size_t pitch,
                      SampleFormat format)
{
    bool intact = true;
    for (; quad_rows > 0; quad_rows--, offset += 2 * pitch) {
        for (Reader *reader = (Reader *)cursors, *end = (Reader *)(cursors + count); reader < end;) {
#ifndef JK_ISA_PORTABLE
            if (LIKELY(suits_vectors(reader, format))) {
                intact &= read_vector_rows(&reader, end, offset, pitch, format);
                continue;
            }
#endif
            if (reader->quad_rows_left) intact &= scalar_row(reader, offset, pitch, format);
            reader = reader_after(reader, reader->width);
        }
    }
    return intact;
}

bool jk_ht_magsgn_rows(HtCursor *cursors, int count, SampleFormat format, int quad_rows, size_t offset,
                       size_t pitch)
{
    RETURN_FOR_FORMAT(format, read_rows, cursors, count, quad_rows, offset, pitch);
}

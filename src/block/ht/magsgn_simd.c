/* Turns records and MagSgn bits into samples, a quad row at a time. */
#include "block/ht/magsgn_scalar.h"

#if defined JK_ISA_AVX512
#include "block/ht/span_avx512.h"
#elif !defined JK_ISA_PORTABLE
#include "block/ht/span_avx2_neon.h"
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

INLINE bool is_refined(const Reader *reader, SampleFormat format)
{
    return counts_halves(format) && reader->refined_base;
}

INLINE bool scalar_row_as(Reader *reader, size_t offset, size_t pitch, SampleFormat format)
{
    return is_refined(reader, format) ? read_scalar_row(reader, offset, pitch, true, format)
                                      : read_scalar_row(reader, offset, pitch, false, format);
}

static NOINLINE bool scalar_row(Reader *reader, size_t offset, size_t pitch, SampleFormat format)
{
    RETURN_FOR_FORMAT(format, scalar_row_as, reader, offset, pitch);
}

INLINE Reader *reader_after(Reader *reader, int width)
{
    return (Reader *)((HtCursor *)reader + cursors_for(width));
}

#ifndef JK_ISA_PORTABLE

/* Whether a sound block may have spans that are too deep for 32-bit lanes. In any other, they are damage. */
INLINE bool is_deep(const Reader *reader, SampleFormat format)
{
    if (format != SAMPLES_F32) return format_size(format) == sizeof(int64_t);
    return UNLIKELY(reader->limit > dword_limit(reader));
}

/* A span's chain of dependencies takes longer than scalar code does for this many columns. */
enum { SCALAR_COLUMNS = 2 };

/* Appends the spans of a block's next quad row, and returns the next block. */
INLINE Reader *measure_spans(Span **spans, Reader *reader, int width, const RefinementRow *refinement,
                             SampleFormat format)
{
    const uint8_t *records = next_records(reader);
    int x = 0;
    for (; width - x > SPAN_COLUMNS; x += SPAN_COLUMNS)
        measure_span((*spans)++, reader, records, x, SPAN_COLUMNS, false, refinement, format);
    measure_span((*spans)++, reader, records, x, width - x, true, refinement, format);
    return reader_after(reader, width);
}

INLINE Reader *measure_row(Span **spans, Reader *reader, int width, SampleFormat format)
{
    if (!is_refined(reader, format)) return measure_spans(spans, reader, width, NULL, format);
    RefinementRow refinement = next_refinement(reader);
    return measure_spans(spans, reader, width, &refinement, format);
}

/* Returns the position after the span. */
INLINE size_t read_span(const Span *span, int kind, const SpanTarget *target, SampleFormat format)
{
    const Reader *reader = span->reader;
    size_t position = reader->position;
    if (format_size(format) == sizeof(int64_t) && kind < SPAN_DWORDS) kind = SPAN_DWORDS;
    if (kind == SPAN_BYTES) return read_bytes(span, reader->magsgn, position, target, format);
    if (LIKELY(kind == SPAN_WORDS)) return read_words(span, reader->magsgn, position, target, format);
    if (kind == SPAN_DWORDS && format_size(format) >= sizeof(int32_t))
        return read_dwords(span, reader->magsgn, position, target, format);
    if (kind != SPAN_EMPTY) return SIZE_MAX;
    store_empty_span(target, format);
    return position;
}

INLINE bool read_spans(const Span *span, const Span *end, size_t offset, size_t pitch, SampleFormat format)
{
    bool intact = true;
    for (; span < end; span++) {
        Reader *reader = span->reader;
        SpanTarget target = {reader->rows + offset + span->x * format_size(format), pitch,
                             reader->kappas + span->x, reader->half_step, span->narrow};
        size_t position;
        if (counts_halves(format) && span->kind >= SPAN_REFINED) {
            target.refined = true;
            position = read_span(span, span->kind - SPAN_REFINED, &target, format);
        } else {
            position = read_span(span, span->kind, &target, format);
        }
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
    while (reader < end && span < spans + BATCH_SPANS && !is_deep(reader, format)) {
        int width = reader->width;
        /* The usual widths get code of their own, free of loops and masks. */
        if (UNLIKELY(!reader->quad_rows_left)) {
            reader = reader_after(reader, width);
        } else if (LIKELY(width == 64)) {
            reader = measure_row(&span, reader, 64, format);
        } else if (width == 32) {
            reader = measure_row(&span, reader, 32, format);
        } else if (width > SCALAR_COLUMNS) {
            reader = measure_row(&span, reader, width, format);
        } else {
            break;
        }
    }
    *next = reader;
    return read_spans(spans, span, offset, pitch, format);
}

/* Few rows of a deep block use its depth, and only those are left to scalar code. */
INLINE bool deep_row_as(Reader *reader, size_t offset, size_t pitch, SampleFormat format)
{
    Span spans[MAX_BLOCK_SIDE / SPAN_COLUMNS], *end = spans;
    const Reader unmeasured = *reader;
    measure_row(&end, reader, reader->width, format);
    for (const Span *span = spans; span < end; span++)
        if (span->kind % SPAN_REFINED == SPAN_TOO_DEEP) {
            *reader = unmeasured;
            return scalar_row(reader, offset, pitch, format);
        }
    return read_spans(spans, end, offset, pitch, format);
}

static NOINLINE bool deep_row(Reader *reader, size_t offset, size_t pitch, SampleFormat format)
{
    if (format == SAMPLES_F32) return deep_row_as(reader, offset, pitch, SAMPLES_F32);
    if (format == SAMPLES_I64) return deep_row_as(reader, offset, pitch, SAMPLES_I64);
    return deep_row_as(reader, offset, pitch, SAMPLES_HALVES64);
}

#endif

INLINE bool read_rows(HtCursor *cursors, int count, int quad_rows, size_t offset, size_t pitch,
                      SampleFormat format)
{
    bool intact = true;
    for (; quad_rows > 0; quad_rows--, offset += 2 * pitch) {
        for (Reader *reader = (Reader *)cursors, *end = (Reader *)(cursors + count); reader < end;) {
#ifndef JK_ISA_PORTABLE
            if (LIKELY(!is_deep(reader, format) && reader->width > SCALAR_COLUMNS)) {
                intact &= read_vector_rows(&reader, end, offset, pitch, format);
                continue;
            }
            if (reader->quad_rows_left && reader->width > SCALAR_COLUMNS) {
                intact &= deep_row(reader, offset, pitch, format);
                reader = reader_after(reader, reader->width);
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

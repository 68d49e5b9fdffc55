/* Turns records and MagSgn bits into samples, a quad row at a time. */
#if defined JK_ISA_AVX512
#include "block/ht/span_avx512.h"
#elif defined JK_ISA_AVX2
#include "block/ht/span_avx2.h"
#else
#include "block/ht/span.h"
#endif

INLINE void store_sample(const Span *span, SampleFormat format, int x, int y, int64_t value)
{
    uint8_t *row = span->out + y * span->pitch;
    if (format == SAMPLES_F32)
        ((float *)row)[x] = (float)value * span->half_step;
    else
        store_integer(row, x, (int)format_size(format), value);
}

/* Reads the four samples of the quad at column x, whose exponents are at most `bound`. */
INLINE void read_quad(Span *span, SampleFormat format, int x, unsigned states, unsigned bound,
                      bool one_window)
{
    uint64_t window = bits_at(span->magsgn, span->position);
    UNROLL for (int n = 0; n < 4; n++)
    {
        unsigned state = states >> 2 * n & 3;
        uint64_t significant = -(uint64_t)(state != SAMPLE_ZERO);
        unsigned count = (bound - (state >> 1)) & significant;
        if (!one_window)
            window = low_bits(bits_at(span->magsgn, span->position), 32) |
                     bits_at(span->magsgn, span->position + 32) << 32;
        uint64_t v = low_bits(window, count) | (uint64_t)(state == SAMPLE_IMPLIED_1) << count;
        window >>= count;
        span->position += count;

        uint64_t magnitude = (counts_halves(format) ? (v | 1) + 2 : (v >> 1) + 1) & significant, sign = v & 1;
        store_sample(span, format, x + n / 2, n % 2, (int64_t)((magnitude ^ -sign) + sign));
        if (n % 2) span->kappas[x + n / 2] = (uint8_t)(KAPPA_BIAS + bit_length(v | 2) - 1);
    }
}

INLINE size_t scalar_span_as(Span span, unsigned limit, SampleFormat format)
{
    enum { ONE_WINDOW_LIMIT = 57 / 4 };
    unsigned left = span.kappa_left;
    for (int x = 0; x < span.columns; x += 2) {
        unsigned states = span.records[x], u = span.records[x + 1], before = left;
        left = span.kappas[x + 1];
        if (!states) {
            UNROLL for (int n = 0; n < 4; n++) store_sample(&span, format, x + n / 2, n % 2, 0);
            memset(span.kappas + x, LOWEST_KAPPA, 2);
            continue;
        }
        unsigned after = x + 2 < span.columns ? span.kappas[x + 2] : span.kappa_right;
        unsigned kappa = MAX(MAX(before, span.kappas[x]), MAX(left, after));
        unsigned bound = MIN(u, (u + kappa) & 0xFF);
        if (UNLIKELY(bound > limit)) return OUT_OF_RANGE;
        if (LIKELY(bound <= ONE_WINDOW_LIMIT))
            read_quad(&span, format, x, states, bound, true);
        else
            read_quad(&span, format, x, states, bound, false);
    }
    return span.position;
}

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

static NOINLINE size_t scalar_span(const Span *span, unsigned limit, SampleFormat format){
    RETURN_FOR_FORMAT(format, scalar_span_as, *span, limit)}

INLINE size_t read_span(const Span *span, const Reader *reader, SampleFormat format)
{
#ifndef JK_ISA_PORTABLE
    if (format_size(format) < sizeof(int64_t)) {
        size_t position = vector_span(span, reader, format);
        if (LIKELY(position != OUT_OF_RANGE) || reader->limit <= vector_limit(format)) return position;
    }
#endif
    Span in_memory = *span; /* so that the original can stay in registers */
    return scalar_span(&in_memory, reader->limit, format);
}

static NOINLINE void abandon_row(Reader *reader, uint8_t *out, size_t pitch, size_t sample_size)
{
    for (size_t y = 0; y < 2; y++) memset(out + y * pitch, 0, align_up(reader->width, 2) * sample_size);
    jk_ht_abandon(reader);
}

INLINE bool read_quad_row(Reader *reader, int width, size_t offset, size_t pitch, SampleFormat format)
{
    if (UNLIKELY(!reader->quad_rows_left)) return true;
    reader->quad_rows_left--;
    uint8_t *out = reader->rows + offset;
    size_t position = reader->position;
    unsigned left = 0;
    for (int x = 0; x < width; x += SPAN_COLUMNS) {
        bool last = width - x <= SPAN_COLUMNS;
        Span span = {
            .records = reader->records + x,
            .magsgn = reader->magsgn,
            .kappas = reader->kappas + x,
            .kappa_left = left,
            .kappa_right = last ? 0 : reader->kappas[x + SPAN_COLUMNS],
            .out = out + x * format_size(format),
            .pitch = pitch,
            .position = position,
            .half_step = reader->half_step,
            .columns = last ? width - x : SPAN_COLUMNS,
        };
        left = span.kappas[SPAN_COLUMNS - 1];
        position = read_span(&span, reader, format);
        if (UNLIKELY(position > reader->end)) {
            abandon_row(reader, out, pitch, format_size(format));
            return false;
        }
    }
    reader->position = (uint32_t)position;
    reader->records += reader->record_pitch;
    return true;
}

/* Neighbouring iterations are different blocks, so their long chains of dependencies overlap. */
INLINE bool read_rows(HtCursor *cursors, int count, int quad_rows, size_t offset, size_t pitch,
                      SampleFormat format)
{
    bool intact = true;
    for (int y = 0; y < quad_rows; y++, offset += 2 * pitch) {
        for (HtCursor *cursor = cursors; cursor < cursors + count;) {
            Reader *reader = (Reader *)cursor;
            int width = reader->width;
            cursor++;
            /* The usual widths get code of their own, free of loops and masks. */
            if (LIKELY(width == 64)) {
                intact &= read_quad_row(reader, 64, offset, pitch, format);
            } else if (width <= 32) {
                intact &= read_quad_row(reader, width, offset, pitch, format);
            } else {
                intact &= read_quad_row(reader, width, offset, pitch, format);
                cursor += cursors_for(width) - 1;
            }
        }
    }
    return intact;
}

bool jk_ht_magsgn_rows(HtCursor *cursors, int count, SampleFormat format, int quad_rows, size_t offset,
                       size_t pitch)
{
    RETURN_FOR_FORMAT(format, read_rows, cursors, count, quad_rows, offset, pitch)
}

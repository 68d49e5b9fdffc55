/* Half-open rectangles. Coordinates fit 32 bits; 64 leave room for margins and products. */
#ifndef JK_RECT_H
#define JK_RECT_H

#include "base/common.h"

typedef struct Rect {
    int64_t x0, y0, x1, y1;
} Rect;

static inline int64_t rect_width(Rect r) { return r.x1 - r.x0; }
static inline int64_t rect_height(Rect r) { return r.y1 - r.y0; }
static inline bool rect_is_empty(Rect r) { return r.x1 <= r.x0 || r.y1 <= r.y0; }

static inline uint64_t rect_area(Rect r)
{
    return rect_is_empty(r) ? 0 : (uint64_t)rect_width(r) * (uint64_t)rect_height(r);
}

static inline bool rect_contains(Rect r, int64_t x, int64_t y)
{
    return x >= r.x0 && x < r.x1 && y >= r.y0 && y < r.y1;
}

static inline Rect rect_intersection(Rect a, Rect b)
{
    return (Rect){MAX(a.x0, b.x0), MAX(a.y0, b.y0), MIN(a.x1, b.x1), MIN(a.y1, b.y1)};
}

static inline Rect rect_union(Rect a, Rect b)
{
    if (rect_is_empty(a) || rect_is_empty(b)) return rect_is_empty(a) ? b : a;
    return (Rect){MIN(a.x0, b.x0), MIN(a.y0, b.y0), MAX(a.x1, b.x1), MAX(a.y1, b.y1)};
}

static inline int64_t shift_up(int64_t x, unsigned n) { return (x + ((int64_t)1 << n) - 1) >> n; }
static inline int64_t divide_up(int64_t x, int64_t step) { return step == 1 ? x : (x + step - 1) / step; }

/* As the standard scales everything: all four edges round up. */
static inline Rect rect_reduced(Rect r, unsigned n)
{
    return (Rect){shift_up(r.x0, n), shift_up(r.y0, n), shift_up(r.x1, n), shift_up(r.y1, n)};
}

static inline Rect rect_subsampled(Rect r, int64_t step_x, int64_t step_y)
{
    return (Rect){divide_up(r.x0, step_x), divide_up(r.y0, step_y), divide_up(r.x1, step_x),
                  divide_up(r.y1, step_y)};
}

/* The indices of the cells, 2^log2 on a side, that `r` touches. */
static inline Rect rect_cells(Rect r, unsigned log2_width, unsigned log2_height)
{
    if (rect_is_empty(r)) return (Rect){0};
    return (Rect){r.x0 >> log2_width, r.y0 >> log2_height, shift_up(r.x1, log2_width),
                  shift_up(r.y1, log2_height)};
}

static inline Rect cell_rect(int64_t x, int64_t y, unsigned log2_width, unsigned log2_height)
{
    return (Rect){x << log2_width, y << log2_height, (x + 1) << log2_width, (y + 1) << log2_height};
}

#endif

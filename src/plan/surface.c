#include "plan/surface.h"

#include <inttypes.h>

size_t jet2k_sample_size(jet2k_sample_type type)
{
    switch (type) {
    case JET2K_SAMPLE_U8:
    case JET2K_SAMPLE_I8: return 1;
    case JET2K_SAMPLE_U16:
    case JET2K_SAMPLE_I16: return 2;
    case JET2K_SAMPLE_I32: return 4;
    default: return 0;
    }
}

static bool type_holds(jet2k_sample_type type, const SampleNeeds *needs)
{
    size_t bits = 8 * jet2k_sample_size(type);
    return is_signed_type(type) ? needs->signed_bits <= bits : !needs->is_signed && needs->bits <= bits;
}

jet2k_sample_type jk_smallest_type(const SampleNeeds *needs)
{
    jet2k_sample_type type = JET2K_SAMPLE_U8;
    while (type < JET2K_SAMPLE_I32 && !type_holds(type, needs)) type++;
    return type;
}

jet2k_status jk_choose_packing(Packing *packing, const SampleNeeds *needs, jet2k_sample_type type,
                               jet2k_layout layout, jet2k_report *report)
{
    static const char *const names[] = {"", "uint8", "int8", "uint16", "int16", "int32"};
    type = type ? type : jk_smallest_type(needs);
    size_t size = jet2k_sample_size(type);
    REQUIRE_ARGUMENT(size, report, "unknown sample type %d", (int)type);
    REQUIRE_ARGUMENT((unsigned)layout <= JET2K_PLANAR, report, "unknown layout %d", (int)layout);
    REQUIRE_ARGUMENT(type_holds(type, needs), report, "%s cannot hold %s %u-bit samples; use %s", names[type],
                     needs->is_signed ? "signed" : "unsigned", needs->bits, names[jk_smallest_type(needs)]);
    bool interleaved = layout == JET2K_INTERLEAVED && !needs->subsampled;
    *packing = (Packing){(int)size, interleaved, size * (interleaved ? needs->channel_count : 1)};
    return JET2K_OK;
}

static uint64_t row_size(const Raster *raster, Packing packing)
{
    return (uint64_t)rect_width(raster->rect) * packing.stride;
}

/* From its first sample to its last. */
static uint64_t extent_of(const Raster *raster, Packing packing)
{
    if (rect_is_empty(raster->rect)) return 0;
    return saturating_sum(saturating_product(raster->pitch, (uint64_t)rect_height(raster->rect) - 1),
                          row_size(raster, packing));
}

/* Checks one plane, or the whole of an interleaved picture. */
static jet2k_status bind_plane(Raster *raster, Packing packing, const jet2k_plane *plane, uint64_t start,
                               jet2k_report *report)
{
    uint64_t row = row_size(raster, packing);
    raster->data = NULL;
    raster->pitch = plane->row_pitch ? plane->row_pitch : row;
    if (rect_is_empty(raster->rect)) return JET2K_OK;
    REQUIRE_ARGUMENT(plane->data, report, "the surface has no memory");
    REQUIRE_ARGUMENT(raster->pitch >= row, report, "the row pitch of %zu bytes is less than a row's %" PRIu64,
                     raster->pitch, row);
    REQUIRE_ARGUMENT(((uintptr_t)plane->data | start | raster->pitch) % (size_t)packing.sample_size == 0,
                     report, "the surface's address and pitches must be multiples of the sample size");
    uint64_t end = saturating_sum(start, extent_of(raster, packing));
    REQUIRE_ARGUMENT(end <= plane->size, report,
                     "the surface is too small: it has %zu bytes and needs at least %" PRIu64, plane->size,
                     end);
    raster->data = (uint8_t *)plane->data + start;
    return JET2K_OK;
}

static void interleave_rasters(Raster *rasters, uint32_t count, Packing packing)
{
    for (uint32_t i = 1; i < count && packing.interleaved; i++) {
        rasters[i] = rasters[0];
        if (rasters[0].data) rasters[i].data += i * (size_t)packing.sample_size;
    }
}

jet2k_status jk_bind_rasters(Raster *rasters, uint32_t count, Packing packing, const jet2k_surface *surface,
                             jet2k_report *report)
{
    jet2k_plane whole = {surface->data, surface->size, surface->row_pitch};
    uint64_t start = surface->planes ? 0 : surface->offset;
    for (uint32_t i = 0; i < raster_count(packing, count); i++) {
        Raster *raster = &rasters[i];
        TRY(bind_plane(raster, packing, surface->planes ? &surface->planes[i] : &whole, start, report));
        if (surface->planes || packing.interleaved) continue;
        REQUIRE_ARGUMENT(!surface->plane_pitch || surface->plane_pitch >= extent_of(raster, packing), report,
                         "the plane pitch of %zu bytes is less than a plane", surface->plane_pitch);
        uint64_t size = saturating_product(raster->pitch, (uint64_t)rect_height(raster->rect));
        start = saturating_sum(start, surface->plane_pitch ? surface->plane_pitch : size);
    }
    interleave_rasters(rasters, count, packing);
    return JET2K_OK;
}

jet2k_status jk_allocate_rasters(Raster *rasters, uint32_t count, Packing packing, Arena *arena,
                                 jet2k_report *report)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < raster_count(packing, count); i++)
        size = saturating_sum(size, saturating_product(rect_area(rasters[i].rect), packing.stride));
    uint8_t *data = arena_take(arena, saturating_sum(size, 2 * (size_t)CACHE_LINE), report);
    if (!data) return failure_of(report);
    jet2k_surface surface = {data + (-(uintptr_t)data & (CACHE_LINE - 1)), .size = size};
    return jk_bind_rasters(rasters, count, packing, &surface, report);
}

#include "format/georeferencing.h"
#include "api/objects.h"

jet2k_status jet2k_move_geojp2(void *geotiff, size_t size, const jet2k_placement *placement,
                               jet2k_report *report)
{
    jet2k_report own;
    report = begin_report(report, &own);
    REQUIRE_ARGUMENT(geotiff && placement, report, "the GeoJP2 box or the placement is NULL");
    REQUIRE_ARGUMENT(placement->step_x > 0 && placement->step_y > 0, report, "the steps must be above 0");
    REQUIRE_VALID(jk_move_geojp2(geotiff, size, *placement), report, "the GeoJP2 box is malformed");
    return JET2K_OK;
}

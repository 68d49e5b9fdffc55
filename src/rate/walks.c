/* The RateOps of the CPU. */
#include "rate/walks.h"

static jet2k_status find_planes(Draft *draft, jet2k_report *report)
{
    (void)report;
    for (DraftBand *band = draft->bands; band < draft->bands + draft->band_count; band++) {
        band->planes = 0;
        for (size_t i = 0; i < rect_area(band->cells); i++)
            band->planes = MAX(band->planes, band->blocks[i].planes);
    }
    return JET2K_OK;
}

const RateOps jk_cpu_rate_ops = {find_planes};

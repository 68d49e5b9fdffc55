/* The calls of lcms2: lcms.CloseProfile is cmsCloseProfile, and so on. */
#ifndef CLI_LCMS_LIBRARY_H
#define CLI_LCMS_LIBRARY_H

#include "app/job.h"

#include <lcms2.h>

/* clang-format off */
#define LCMS_CALLS(X) \
    X(CloseProfile) X(CreateTransform) X(Create_sRGBProfile) X(DeleteTransform) X(DoTransform) \
    X(DoTransformLineStride) X(FormatterForColorspaceOfProfile) X(GetColorSpace) X(OpenProfileFromMem) X(Plugin)
/* clang-format on */

#define DECLARE(name) __typeof__(cms##name) *(name);
extern struct LcmsCalls {
    LCMS_CALLS(DECLARE)
} lcms;
#undef DECLARE

/* Fills `lcms`, or fails the job. */
bool load_lcms(Job *job);

#endif

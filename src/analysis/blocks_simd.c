/* This instruction set's table. */
#include "analysis/plain.h"
#include "simd/simd.h"

const AnalysisKernels FOR_THIS_ISA(jk_analysis_kernels) = {
    jk_analyse_plain,
    jk_convert_plain,
    jk_count_planes_plain,
    jk_requantise_plain,
    jk_requantisation_error_plain,
};

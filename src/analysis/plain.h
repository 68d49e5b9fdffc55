/* The plain kernels. */
#ifndef JK_ANALYSIS_PLAIN_H
#define JK_ANALYSIS_PLAIN_H

#include "analysis/analysis.h"
#include "analysis/arithmetic.h"

bool jk_analyse_plain(const Analysis *job);
bool jk_convert_plain(const Analysis *job);
int jk_count_planes_plain(const BlockSamples *block, uint16_t *counts);
void jk_requantise_plain(const Requantisation *job);
uint64_t jk_requantisation_error_plain(const Requantisation *job);

#endif

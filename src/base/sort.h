#ifndef JK_SORT_H
#define JK_SORT_H

#include "base/common.h"

/* A stable sort by the bits from `key_shift` up, a multiple of 8, largest first. `spare` is as long as
 * `items`. */
void jk_sort_falling(uint64_t *items, uint64_t *spare, size_t count, int key_shift);

#endif

#include "base/sort.h"

static void insertion_sort(uint64_t *items, size_t count, int key_shift)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t item = items[i];
        size_t at = i;
        for (; at && items[at - 1] >> key_shift < item >> key_shift; at--) items[at] = items[at - 1];
        items[at] = item;
    }
}

void jk_sort_falling(uint64_t *items, uint64_t *spare, size_t count, int key_shift)
{
    if (count < 32) {
        insertion_sort(items, count, key_shift);
        return;
    }
    uint64_t *from = items, *to = spare, varying = 0;
    for (size_t i = 0; i < count; i++) varying |= items[i] ^ items[0];
    for (int shift = key_shift; shift < 64; shift += 8) {
        if (!(varying >> shift & 0xFF)) continue;
        size_t ends[256] = {0};
        for (size_t i = 0; i < count; i++) ends[from[i] >> shift & 0xFF]++;
        for (int digit = 254; digit >= 0; digit--) ends[digit] += ends[digit + 1];
        for (size_t i = count; i--;) to[--ends[from[i] >> shift & 0xFF]] = from[i];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items) memcpy(items, from, count * sizeof *items);
}

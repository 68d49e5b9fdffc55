/* What `info` finds out about a file, for its two ways of printing it. */
#ifndef CLI_INFO_H
#define CLI_INFO_H

#include "app/job.h"

enum { MAX_NAMES = 32 };

typedef struct Names {
    const char *items[MAX_NAMES];
    uint32_t count;
} Names;

typedef struct Facts {
    const char *name;
    const jet2k_info *info;
    const char *container, *coder, *colour, *wavelet, *progression;
    Names block_styles, markers, warnings;
    bool has_picture; /* the boxes describe one */
    jet2k_shape picture;
    bool has_structure; /* the packets could be walked */
    jet2k_structure structure;
    const char *damage; /* or NULL */
} Facts;

static inline const char *jpeg_process(const jet2k_info *info)
{
    return info->reversible ? "lossless" : info->progressive ? "progressive" : "sequential";
}

void print_facts_as_text(const Facts *facts);
void print_facts_as_json(const Facts *facts);
void print_failure_as_json(const Job *job);

#endif

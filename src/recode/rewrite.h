/* What the files that rewrite boxes share. */
#ifndef JK_REWRITE_H
#define JK_REWRITE_H

#include "format/box_writer.h"
#include "plan/picture.h"

typedef struct Rewrite {
    const File *source;
    const Picture *picture;
    const Codestream *result;
    uint32_t reduce;
    Brand brand;
    bool rebranded; /* or else the source's brand holds */
    Reader reader;
    jet2k_report *report;
} Rewrite;

/* Writes a box's new contents, or returns false if it cannot be made true. It is called twice, the first time
 * with a writer that only counts. */
typedef bool BoxRule(const Rewrite *rewrite, Segment contents, Writer *writer);

/* box_rules.c: NULL if a box of this type stays as it is. */
BoxRule *jk_box_rule(const Rewrite *rewrite, const char *type);

#endif

#include "app/console.h"
#include "commands/info.h"
#include "picture/picture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void start_row(const char *label) { printf("  %-12s", label); }

static void print_escaped_latin1(const void *bytes, size_t size)
{
    size_t length;
    char *text = text_from_latin1(bytes, size, &length), *escaped = text_escape(text, length);
    fputs(escaped, stdout);
    free(escaped);
    free(text);
}

static void print_names(const char *before, const Names *names)
{
    for (uint32_t i = 0; i < names->count; i++) printf("%s%s", i ? ", " : before, names->items[i]);
}

static bool are_alike(const jet2k_channel *a, const jet2k_channel *b)
{
    return a->bits == b->bits && a->is_signed == b->is_signed && a->step_x == b->step_x &&
           a->step_y == b->step_y;
}

/* A run of like components takes one row. */
static void print_components(const jet2k_info *info)
{
    for (uint32_t first = 0, end = 0; first < info->component_count; first = end) {
        const jet2k_channel *component = &info->components[first];
        while (end < info->component_count && are_alike(component, &info->components[end])) end++;
        start_row(first ? "" : "Components");
        printf("%u x %u-bit %s", end - first, component->bits, component->is_signed ? "signed" : "unsigned");
        if (component->step_x > 1 || component->step_y > 1)
            printf(", subsampled %ux%u to %ux%u", component->step_x, component->step_y, component->width,
                   component->height);
        putchar('\n');
    }
}

static void print_picture(const Facts *facts)
{
    const jet2k_info *info = facts->info;
    start_row("Size");
    printf("%ux%u", info->width, info->height);
    if (info->origin_x || info->origin_y) printf(", origin at %u,%u", info->origin_x, info->origin_y);
    putchar('\n');
    print_components(info);

    start_row("Colour");
    fputs(facts->colour, stdout);
    if (facts->has_picture && facts->picture.has_alpha)
        printf(" with %salpha", facts->picture.premultiplied ? "premultiplied " : "");
    if (info->palette_entries) printf(", from a palette of %u", info->palette_entries);
    if (info->icc_profile) printf(", ICC profile of %zu bytes", info->icc_profile_size);
    putchar('\n');

    if (info->pixels_per_metre_x > 0) {
        start_row("Resolution");
        printf("%.5g x %.5g pixels per inch\n", info->pixels_per_metre_x * METRES_PER_INCH,
               info->pixels_per_metre_y * METRES_PER_INCH);
    }
}

static const char *fidelity(const Facts *facts)
{
    if (!facts->info->reversible) return "lossy";
    if (facts->damage) return "reversible, but damaged";
    return facts->structure.lossless ? "lossless" : "lossy (reversible, with bit-planes left out)";
}

static void print_coding(const Facts *facts)
{
    const jet2k_info *info = facts->info;
    start_row("Coding");
    printf("%s, %s\n", facts->coder, fidelity(facts));
    start_row("Wavelet");
    printf("%s, %u level%s%s\n", facts->wavelet, info->levels, plural(info->levels),
           info->component_transform ? ", with component transform" : "");
    start_row("Tiles");
    uint32_t tiles = info->tiles_across * info->tiles_down;
    printf("%u", tiles);
    if (tiles > 1)
        printf(" of %ux%u (%u across, %u down)", info->tile_width, info->tile_height, info->tiles_across,
               info->tiles_down);
    if (facts->has_structure && facts->structure.tile_parts != tiles)
        printf(", in %" PRIu64 " tile-part%s", facts->structure.tile_parts,
               plural(facts->structure.tile_parts));
    putchar('\n');
    start_row("Layers");
    printf("%u, in %s order%s", info->layers, facts->progression, info->precincts ? ", with precincts" : "");
    print_names("; markers ", &facts->markers);
    putchar('\n');
    start_row("Blocks");
    printf("%ux%u", info->block_width, info->block_height);
    print_names(", ", &facts->block_styles);
    putchar('\n');
    if (info->capabilities) {
        start_row("Rsiz");
        printf("0x%04x\n", info->capabilities);
    }
}

static void print_jpeg_coding(const Facts *facts)
{
    start_row("Coding");
    printf("%s, %s", jpeg_process(facts->info), facts->coder);
    if (facts->info->reversible && !facts->damage && !facts->structure.lossless)
        fputs(", with low bits left out", stdout);
    if (facts->structure.scans > 1) printf(", in %" PRIu64 " scans", facts->structure.scans);
    if (facts->info->restart_interval) printf(", restart interval %u", facts->info->restart_interval);
    putchar('\n');
}

/* As a tree on one line: jp2h(ihdr colr) jp2c */
static void print_boxes(const jet2k_info *info)
{
    if (!info->box_count) return;
    start_row(info->container == JET2K_CONTAINER_JPEG ? "Segments" : "Boxes");
    unsigned depth = 0;
    for (uint32_t i = 0; i < info->box_count; i++) {
        const jet2k_box *box = &info->boxes[i];
        for (; depth > box->depth; depth--) putchar(')');
        if (i && depth == box->depth) putchar(' ');
        for (; depth < box->depth; depth++) putchar('(');
        size_t length = sizeof box->type - 1;
        while (length > 1 && box->type[length - 1] == ' ') length--;
        print_escaped_latin1(box->type, length);
    }
    for (; depth; depth--) putchar(')');
    putchar('\n');
}

static void print_remarks(const Facts *facts)
{
    for (uint32_t i = 0; i < facts->info->comment_count; i++) {
        const jet2k_comment *comment = &facts->info->comments[i];
        start_row("Comment");
        if (comment->is_text)
            print_escaped_latin1(comment->data, comment->size);
        else
            printf("(%u byte%s of binary data)", comment->size, plural(comment->size));
        putchar('\n');
    }
    for (uint32_t i = 0; i < facts->warnings.count; i++) {
        start_row("Irregular");
        puts(facts->warnings.items[i]);
    }
    if (facts->damage) {
        start_row("Damaged");
        puts(facts->damage);
    }
}

void print_facts_as_text(const Facts *facts)
{
    const jet2k_info *info = facts->info;
    print_line("%s", facts->name);
    start_row("Format");
    printf("%s%s, %" PRIu64 " bytes, %.3g bits per pixel\n",
           info->container == JET2K_CONTAINER_NONE ? "bare " : "", facts->container, info->file_size,
           8 * (double)info->file_size / info->width / info->height);
    print_picture(facts);
    (info->container == JET2K_CONTAINER_JPEG ? print_jpeg_coding : print_coding)(facts);
    print_boxes(info);
    print_remarks(facts);
}

#include "input.h"

#include <stdlib.h>
#include <string.h>

static const jet2k_decode_options COMPONENTS = {.view = JET2K_VIEW_COMPONENTS};

static Bytes find_codestream(Bytes file, const jet2k_info *info)
{
    for (const jet2k_box *box = info->boxes; box != info->boxes + info->box_count; box++)
        if (!strcmp(box->type, "jp2c")) {
            size_t rest = file.size - box->offset;
            return (Bytes){file.data + box->offset, box->size < rest ? box->size : rest};
        }
    return file;
}

bool input_adopt(Input *input, const Bench *bench, Bytes file, jet2k_report *report)
{
    *input = (Input){.file = file};
    jet2k_source source = source_of(input->file);
    jet2k_image *image;
    if (jet2k_open(bench->contexts[0], &source, &image, report) > JET2K_PARTIAL) return false;
    const jet2k_info *info = jet2k_get_info(image);
    input->codestream = find_codestream(input->file, info);
    input->is_ht = info->coder == JET2K_CODER_HT;
    input->reversible = info->reversible;
    jet2k_status status = picture_create(&input->picture, image, &COMPONENTS, report);
    jet2k_close(image);
    return status <= JET2K_PARTIAL;
}

bool input_load(Input *input, const Bench *bench, const char *path, jet2k_report *report)
{
    return input_adopt(input, bench, load_file(path), report);
}

Input input_or_die(const Bench *bench, const char *path)
{
    Input input;
    jet2k_report report;
    if (!input_load(&input, bench, path, &report)) die("%s: %s", path, report.message);
    return input;
}

void input_free(Input *input)
{
    free((void *)input->file.data);
    picture_free(&input->picture);
}

const Peer *input_peer(const Input *input) { return input->is_ht ? &openjph : &openjpeg; }

int64_t input_tolerance(const Input *input, const Peer *peer, int64_t lossy_peak)
{
    if (input->reversible) return 0;
    return lossy_peak + (peer->inexact_wavelet ? ((int64_t)1 << input->picture.shape.bits) >> 13 : 0);
}

bool decode_whole(jet2k_context *context, const Input *input, const Picture *picture, jet2k_report *report)
{
    jet2k_source source = source_of(input->file);
    jet2k_surface surface = picture_surface(picture);
    jet2k_image *image;
    if (jet2k_open(context, &source, &image, report) > JET2K_PARTIAL) return false;
    jet2k_status status = jet2k_decode(image, &COMPONENTS, &surface, report);
    jet2k_close(image);
    return status <= JET2K_PARTIAL;
}

void run_whole(void *job)
{
    const WholeJob *whole = job;
    jet2k_report report;
    if (!decode_whole(whole->context, whole->input, whole->picture, &report)) die("%s", report.message);
}

void check_contexts(const Bench *bench, const char *name, const Input *input, jet2k_context *const *contexts,
                    size_t count)
{
    if (bench->alone) return;
    const Peer *peer = input_peer(input);
    Picture expected = picture_like(&input->picture);
    if (!peer->decode(input->codestream, 0, &expected)) die("%s: %s refuses it", name, peer->name);
    for (size_t i = 0; i < count; i++) {
        picture_clear(&input->picture);
        run_whole(&(WholeJob){contexts[i], input, &input->picture});
        if (picture_peak_difference(&input->picture, &expected) > input_tolerance(input, peer, 1))
            die("%s: %s differs from %s", name, jet2k_context_instruction_set(contexts[i]), peer->name);
    }
    picture_free(&expected);
}

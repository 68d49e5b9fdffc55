/* The CUDA host code and the kernels, on the stand-in driver, against the CPU. */
#include "standin/standin.h"
#include "support/encoding.h"

enum { LONGEST_SIDE = 40, MOST_GPU_SAMPLES = 1 << 14 };

static void compare_decoding(jet2k_context *context, File *file)
{
    jet2k_image *image = open_image(context, file);
    if (!image) return;
    const jet2k_info *info = jet2k_get_info(image);
    Request request;
    choose_request(&request, info);
    Canvas on_cpu, on_gpu = {0};
    decode(&on_cpu, image, &request.options);
    if (on_cpu.planes && is_small(info, MOST_GPU_SAMPLES)) {
        request.options.backend = JET2K_BACKEND_CUDA;
        if (decode(&on_gpu, image, &request.options) != JET2K_ERROR_UNSUPPORTED)
            expect_same_result(&on_cpu, &on_gpu);
    }
    canvas_free(&on_cpu), canvas_free(&on_gpu);
    jet2k_close(image);
}

static void compare_encoding(jet2k_context *context, const File *file)
{
    Encoding encoding;
    choose_encoding(&encoding, file->data, file->size, LONGEST_SIDE);
    Encoded on_cpu, on_gpu;
    encode(&on_cpu, context, &encoding);
    encoding.settings.options.backend = JET2K_BACKEND_CUDA;
    if (encode(&on_gpu, context, &encoding) != JET2K_ERROR_UNSUPPORTED) expect_same_file(&on_cpu, &on_gpu);
    free(on_cpu.output.data), free(on_gpu.output.data);
    canvas_free(&encoding.canvas);
}

void fuzz(const uint8_t *data, size_t size)
{
    /* One for all runs, since the known-answer test costs more than they do. */
    static jet2k_context *context;
    EXPECT(context || !jet2k_context_create(&small_limits, &context, NULL), "there is no context");
    standin_set("reverse_lanes", maybe());
    File file = {data, size};
    if (choose(4) == 3)
        compare_encoding(context, &file);
    else
        compare_decoding(context, &file);
}

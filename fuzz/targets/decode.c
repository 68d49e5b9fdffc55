/* One request in two contexts, which may differ in instruction set, threads, source and surface. */
#include "support/canvas.h"

void fuzz(const uint8_t *data, size_t size)
{
    File file = {data, size};
    Request request;
    Canvas canvases[2] = {0};
    for (int i = 0; i < 2; i++) {
        jet2k_context *context = choose_context();
        jet2k_image *image = open_image(context, &file);
        jet2k_context_destroy(context);
        if (!image) break;
        if (!i) choose_request(&request, jet2k_get_info(image));
        (maybe() ? decode_by_rows : decode)(&canvases[i], image, &request.options);
        jet2k_close(image);
        if (i) expect_same_result(&canvases[0], &canvases[1]);
        if (!canvases[i].planes) break;
    }
    canvas_free(&canvases[0]);
    canvas_free(&canvases[1]);
}

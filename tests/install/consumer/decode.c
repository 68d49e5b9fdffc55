/* Decodes a file to standard output, as the header's example does. */
#include <jet2k.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    jet2k_context *context = NULL;
    jet2k_image *image = NULL;
    jet2k_shape shape;
    jet2k_report report;
    void *pixels = NULL;
    if (jet2k_context_create(NULL, &context, &report) ||
        jet2k_open(context, &(jet2k_source){.path = arguments[count - 1]}, &image, &report) ||
        jet2k_get_shape(image, NULL, &shape, &report) ||
        jet2k_decode(image, NULL, &(jet2k_surface){.data = pixels = malloc(shape.size), .size = shape.size},
                     &report))
        fprintf(stderr, "%s\n", report.message);
    else
        fwrite(pixels, 1, shape.size, stdout);
    free(pixels);
    jet2k_close(image);
    jet2k_context_destroy(context);
    return report.status;
}

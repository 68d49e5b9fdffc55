#include "file.h"

#include "bench.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

Bytes load_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    struct stat status;
    if (!file || fstat(fileno(file), &status)) die("%s: %s", path, strerror(errno));
    size_t size = (size_t)status.st_size;
    uint8_t *data = allocate(size);
    if (fread(data, 1, size, file) != size) die("%s: %s", path, strerror(errno));
    fclose(file);
    return (Bytes){data, size};
}

jet2k_source source_of(Bytes file) { return (jet2k_source){.data = file.data, .size = file.size}; }

jet2k_image *open_or_die(jet2k_context *context, jet2k_source source)
{
    jet2k_image *image;
    jet2k_report report;
    if (jet2k_open(context, &source, &image, &report)) die("%s", report.message);
    return image;
}

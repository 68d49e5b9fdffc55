#include "picture/tiff_file.h"

#include "app/library.h"

#include <errno.h>
#include <string.h>

struct TiffCalls libtiff;

/* libtiff takes no allocator, and without the memory for a tag it complains and carries on. */
static void check_memory(const TiffFile *file)
{
    if (file && errno == ENOMEM) job_fail(file->job, "out of memory in libtiff");
}

static void keep_error(thandle_t handle, const char *module, const char *format, va_list arguments)
{
    (void)module;
    TiffFile *file = handle;
    check_memory(file);
    if (file && !*file->message) vsnprintf(file->message, sizeof file->message, format, arguments);
}

static void keep_warning(thandle_t handle, const char *module, const char *format, va_list arguments)
{
    (void)module;
    TiffFile *file = handle;
    if (!strstr(format, "Unknown field")) check_memory(file);
    if (file && !*file->warning) vsnprintf(file->warning, sizeof file->warning, format, arguments);
}

static void install_handlers(void)
{
    libtiff.SetWarningHandler(NULL);
    libtiff.SetErrorHandler(NULL);
    libtiff.SetErrorHandlerExt(keep_error);
    libtiff.SetWarningHandlerExt(keep_warning);
}

static void note_write_error(TiffFile *file)
{
    if (ferror(file->file) && !file->write_error) file->write_error = errno;
}

static tmsize_t read_bytes(thandle_t handle, void *data, tmsize_t size)
{
    return (tmsize_t)fread(data, 1, (size_t)size, ((TiffFile *)handle)->file);
}

static tmsize_t write_bytes(thandle_t handle, void *data, tmsize_t size)
{
    size_t written = fwrite(data, 1, (size_t)size, ((TiffFile *)handle)->file);
    note_write_error(handle);
    return (tmsize_t)written;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    FILE *file = ((TiffFile *)handle)->file;
    off_t position = fseeko(file, (off_t)offset, whence) == 0 ? ftello(file) : -1;
    note_write_error(handle); /* seeking writes what was buffered */
    return (toff_t)position;
}

static toff_t size_of(thandle_t handle)
{
    toff_t position = seek(handle, 0, SEEK_CUR), size = seek(handle, 0, SEEK_END);
    seek(handle, position, SEEK_SET);
    return size;
}

static int leave_open(thandle_t handle)
{
    (void)handle;
    return 0;
}

TIFF *tiff_open(TiffFile *file, const char *mode)
{
#define NAME(name) "TIFF" #name,
    static const char *const names[] = {LIBTIFF_CALLS(NAME) NULL};
    static Library library = {TIFF_FILE, names, &libtiff, install_handlers};
    if (!library_load(&library, file->job)) return NULL;
    errno = 0;
    TIFF *tiff = libtiff.ClientOpen("TIFF", mode, file, read_bytes, write_bytes, seek, leave_open, size_of,
                                    NULL, NULL);
    if (!tiff) check_memory(file);
    return tiff;
}

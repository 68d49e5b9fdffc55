#include "peer.h"

#include <exception>
#include <memory>
#include <vector>

#include <openjph/ojph_arch.h>
#include <openjph/ojph_version.h>

#include <openjph/ojph_codestream.h>
#include <openjph/ojph_file.h>
#include <openjph/ojph_mem.h>
#include <openjph/ojph_message.h>
#include <openjph/ojph_params.h>

#define TEXT(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

namespace
{

/* restart() keeps the object's allocations from one file to the next. The releases that Debian 12 and
 * Ubuntu 24.04 package lack it. */
void renew(std::unique_ptr<ojph::codestream> &stream)
{
#if OPENJPH_VERSION_MAJOR > 0 || OPENJPH_VERSION_MINOR >= 24
    if (stream) return stream->restart();
#endif
    stream = std::make_unique<ojph::codestream>();
}

bool fits(const ojph::param_siz &sizes, const Picture *picture)
{
    if (sizes.get_num_components() != picture->shape.channel_count) return false;
    for (uint32_t c = 0; c < picture->shape.channel_count; c++) {
        const jet2k_channel &channel = picture->channels[c];
        if (sizes.get_recon_width(c) != channel.width || sizes.get_recon_height(c) != channel.height)
            return false;
    }
    return true;
}

void pull_planes(ojph::codestream &stream, Picture *picture)
{
    ojph::ui32 pulled;
    for (uint32_t c = 0; c < picture->shape.channel_count; c++)
        for (uint32_t y = 0; y < picture->channels[c].height; y++)
            picture_store_plane_row(picture, c, y, stream.pull(pulled)->i32);
}

void pull_pixels(ojph::codestream &stream, Picture *picture)
{
    ojph::ui32 pulled;
    std::vector<const int32_t *> rows(picture->shape.channel_count);
    for (uint32_t y = 0; y < picture->shape.height; y++) {
        for (const int32_t *&row : rows) row = stream.pull(pulled)->i32;
        picture_store_pixels(picture, y, rows.data());
    }
}

bool decode(Bytes codestream, uint32_t reduce, Picture *picture)
{
    static std::unique_ptr<ojph::codestream> stream;
    ojph::mem_infile file;
    try {
        renew(stream);
        file.open(codestream.data, codestream.size);
        stream->read_headers(&file);
        stream->restrict_input_resolution(reduce, reduce);
        if (!fits(stream->access_siz(), picture)) return false;
        stream->set_planar(picture->shape.subsampled);
        stream->create();
        (picture->shape.subsampled ? pull_planes : pull_pixels)(*stream, picture);
        return true;
    } catch (const std::exception &) {
        stream.reset();
        return false;
    }
}

void describe(ojph::codestream &stream, const jet2k_shape &shape, double qstep)
{
    ojph::param_siz sizes = stream.access_siz();
    sizes.set_image_extent(ojph::point(shape.width, shape.height));
    sizes.set_num_components(shape.channel_count);
    for (uint32_t c = 0; c < shape.channel_count; c++)
        sizes.set_component(c, ojph::point(1, 1), shape.bits, false);
    ojph::param_cod coding = stream.access_cod();
    coding.set_color_transform(shape.channel_count >= 3);
    coding.set_reversible(qstep == 0);
    if (qstep > 0) stream.access_qcd().set_irrev_quant(static_cast<float>(qstep));
    stream.set_planar(false);
}

Bytes encode(const Picture *picture, double qstep)
{
    static std::unique_ptr<ojph::codestream> stream;
    static ojph::mem_outfile file;
    renew(stream);
    describe(*stream, picture->shape, qstep);
    file.close();
    file.open();
    stream->write_headers(&file);
    ojph::ui32 channel;
    ojph::line_buf *line = stream->exchange(nullptr, channel);
    for (uint32_t y = 0; y < picture->shape.height; y++)
        for (uint32_t c = 0; c < picture->shape.channel_count; c++) {
            picture_load_row(picture, channel, y, line->i32);
            line = stream->exchange(line, channel);
        }
    stream->flush();
    return {file.get_data(), static_cast<size_t>(file.tell())};
}

const char *version()
{
    return VERSION_TEXT(OPENJPH_VERSION_MAJOR, OPENJPH_VERSION_MINOR, OPENJPH_VERSION_PATCH);
}

} // namespace

const Peer openjph = {"OpenJPH", "OpenJPH ms", version, decode, encode, false};

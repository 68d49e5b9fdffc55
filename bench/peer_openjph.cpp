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

/* False if `work` says so, or the library throws. */
template <typename Work> bool with_stream(Work work)
{
    static std::unique_ptr<ojph::codestream> stream;
    try {
        renew(stream);
        return work(*stream);
    } catch (const std::exception &) {
        stream.reset();
        return false;
    }
}

template <typename Work> bool with_header(Bytes codestream, Work work)
{
    ojph::mem_infile file;
    file.open(codestream.data, codestream.size);
    return with_stream([&](ojph::codestream &stream) {
        stream.read_headers(&file);
        return work(stream);
    });
}

bool read_header(Bytes codestream)
{
    return with_header(codestream, [](ojph::codestream &) { return true; });
}

bool decode(Bytes codestream, uint32_t reduce, Picture *picture)
{
    return with_header(codestream, [=](ojph::codestream &stream) {
        stream.restrict_input_resolution(reduce, reduce);
        if (!fits(stream.access_siz(), picture)) return false;
        stream.set_planar(picture->shape.subsampled);
        stream.create();
        (picture->shape.subsampled ? pull_planes : pull_pixels)(stream, picture);
        return true;
    });
}

ojph::size size_of(jet2k_size size) { return ojph::size(size.width, size.height); }

void describe(ojph::codestream &stream, const Picture *picture, const jet2k_encode_options &options)
{
    const jet2k_shape &shape = picture->shape;
    ojph::param_siz sizes = stream.access_siz();
    sizes.set_image_extent(ojph::point(shape.width, shape.height));
    sizes.set_tile_size(size_of(options.tile));
    sizes.set_num_components(shape.channel_count);
    for (uint32_t c = 0; c < shape.channel_count; c++) {
        const jet2k_channel &channel = picture->channels[c];
        sizes.set_component(c, ojph::point(channel.step_x, channel.step_y), channel.bits, channel.is_signed);
    }
    ojph::param_cod coding = stream.access_cod();
    if (options.has_levels) coding.set_num_decomposition(options.levels);
    if (options.block.width) coding.set_block_dims(options.block.width, options.block.height);
    if (options.precinct_count) {
        ojph::size precinct = size_of(*options.precincts);
        coding.set_precinct_size(1, &precinct);
    }
    coding.set_color_transform(picture_is_rgb(picture));
    coding.set_reversible(options.qstep == 0);
    if (options.qstep > 0) stream.access_qcd().set_irrev_quant(static_cast<float>(options.qstep));
    stream.set_planar(shape.subsampled);
}

/* The stream says which channel it wants next. */
void push_rows(ojph::codestream &stream, const Picture *picture)
{
    std::vector<uint32_t> pushed(picture->shape.channel_count);
    ojph::ui32 channel;
    for (ojph::line_buf *line = nullptr; (line = stream.exchange(line, channel));)
        picture_load_row(picture, channel, pushed[channel]++, line->i32);
}

Bytes encode(const Picture *picture, const jet2k_encode_options *options)
{
    static ojph::mem_outfile file;
    file.close();
    file.open();
    bool encoded = with_stream([=](ojph::codestream &stream) {
        describe(stream, picture, *options);
        stream.write_headers(&file);
        push_rows(stream, picture);
        stream.flush();
        return true;
    });
    return {file.get_data(), encoded ? static_cast<size_t>(file.tell()) : 0};
}

const char *version()
{
    return VERSION_TEXT(OPENJPH_VERSION_MAJOR, OPENJPH_VERSION_MINOR, OPENJPH_VERSION_PATCH);
}

} // namespace

const Peer openjph = {"OpenJPH", "OpenJPH ms", version, read_header, decode, encode, false};

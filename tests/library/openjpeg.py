"""OpenJPEG as an oracle and as the source of classic files.

Decoding goes through its library, since its tool turns subsampled components into RGB.
"""

import subprocess
from contextlib import ExitStack
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

import cffi
import numpy as np

ffi = cffi.FFI()
ffi.cdef("""
    typedef struct { uint32_t reduce, layers; char others[16384]; } Parameters;
    typedef struct {
        uint32_t step[2], width, height, origin[2], bits, others[4]; int32_t *data; uint16_t alpha;
    } Component;
    typedef struct { uint32_t area[4], count, colour; Component *components; } Image;
    void opj_set_default_decoder_parameters(Parameters *);
    void *opj_create_decompress(int), *opj_stream_create_default_file_stream(const char *, int);
    int opj_setup_decoder(void *, Parameters *), opj_read_header(void *, void *, Image **);
    int opj_decode(void *, void *, Image *), opj_decoder_set_strict_mode(void *, int);
    void opj_destroy_codec(void *), opj_stream_destroy(void *), opj_image_destroy(Image *);
""")
START = b"\xff\x4f\xff\x51"


def allowance(bits):
    """For the slightly wrong constant in OpenJPEG's 9/7."""
    return 2.0 ** (bits - 13)


def decode(data, reduce=0, layers=0):
    """The components of the bare codestream in `data`."""
    lib = ffi.dlopen("libopenjp2.so.7")
    with NamedTemporaryFile() as file, ExitStack() as stack:
        file.write(data[data.index(START) :])
        file.flush()
        parameters, image = ffi.new("Parameters *"), ffi.new("Image **")
        lib.opj_set_default_decoder_parameters(parameters)
        parameters.reduce, parameters.layers = reduce, layers
        codec = lib.opj_create_decompress(0)
        stack.callback(lib.opj_destroy_codec, codec)
        stream = lib.opj_stream_create_default_file_stream(file.name.encode(), 1)
        stack.callback(lib.opj_stream_destroy, stream)
        assert lib.opj_setup_decoder(codec, parameters) and lib.opj_decoder_set_strict_mode(codec, 0)
        assert lib.opj_read_header(stream, codec, image), "OpenJPEG refuses the header"
        stack.callback(lib.opj_image_destroy, image[0])
        assert lib.opj_decode(codec, stream, image[0]), "OpenJPEG refuses the data"
        return [
            np.frombuffer(ffi.buffer(c.data, 4 * c.width * c.height)[:], np.int32).reshape(c.height, c.width)
            for c in image[0].components[0 : image[0].count]
        ]


def encode(planes, arguments="", bits=8, signed=False, steps=None):
    """A classic codestream. With `steps`, the picture's size must be a multiple of each."""
    height, width = planes[0].shape
    sampling = ":".join(f"{x}x{y}" for x, y in steps or [(1, 1)] * len(planes))
    description = f"{width},{height},{len(planes)},{bits},{'s' if signed else 'u'}@{sampling}"
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "in.rawl"), Path(folder, "out.j2k")
        source.write_bytes(b"".join(plane.astype("<u2" if bits > 8 else "u1").tobytes() for plane in planes))
        command = ["opj_compress", "-i", source, "-o", target, "-F", description, *arguments.split()]
        subprocess.run(command, check=True, capture_output=True)
        return target.read_bytes()

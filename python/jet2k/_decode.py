"""Decoding one picture, or many."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from . import _native
from ._devices import Device, parse_device
from ._errors import ArgumentError, ArgumentTypeError, error_of
from ._options import DecodeOptions, Region
from ._reports import check
from ._sources import Bytes, Source, image_of, resolve
from ._surfaces import DTYPES, is_planar
from ._targets import Targets, axes_of


def _needs_whole_file(options: Mapping[str, object]) -> bool:
    return options.get("region") is None and not options.get("reduce") and not options.get("layers")


def _place(device: object, out: object, options: dict[str, Any]) -> tuple[str, int] | None:
    """Where a new result goes. A number only chooses among the devices of `backend`."""
    if device is None or isinstance(device, int | np.integer):
        options["device"] = device
        return None
    if out is not None:
        raise ArgumentError("give out or the device of a new result, not both")
    backend, index = parse_device(device)
    return None if backend == "cpu" else (backend, index)


def decode_image(
    image: _native.Image,
    options: Mapping[str, object],
    partial: bool,
    out: Any = None,
    planar: bool = False,
    place: tuple[str, int] | None = None,
) -> Any:
    images, settings = [image], [options]
    ((report, shape),) = _native.measure(images, settings)
    if report:
        raise error_of(report)
    if out is None and place is None and not shape[4]:
        # A tile takes 0.1 ms, so the usual case skips the checks that a new array cannot fail.
        out = np.empty(axes_of(shape, planar), DTYPES[shape[3]])
        (report,) = _native.decode(images, settings, [(out, out.nbytes, shape[3], planar)])
        if report:
            check(report, partial)
        return out
    targets = Targets(planar, place)
    out = targets.add(shape, out)
    (report,) = _native.decode(images, settings, targets.surfaces)
    if report:
        check(report, partial)
    targets.finish()
    return out


def decode(
    source: Source,
    *,
    out: Any = None,
    layout: str = "HWC",
    device: int | str | Device | None = None,
    partial: bool = False,
    tables: Bytes | None = None,
    **options: Unpack[DecodeOptions],
) -> Any:
    """Decodes a JPEG 2000, HTJ2K or JPEG file to an array of (H, W) or (H, W, C).

    The samples are as stored, in the smallest of uint8, int8, uint16, int16 and int32 that holds them.
    Channels that differ in size come as a list of planes.

    Args:
        source: Bytes, any buffer, a path, or a binary file object, which is read from its position.
        reduce: Halve the size this many times.
        region: (x, y, width, height), in full-resolution pixels.
        layers: Use at most this many quality layers.
        components: Only these of the view's channels, in this order.
        view: "picture" is what the boxes describe, and "components" the codestream's own planes. "gray",
            "rgb" and "rgba" have exactly 1, 3 or 4 channels.
        ycbcr: The components are YCbCr though no box says so, as in slide tiles.
        strict: Refuse irregular files, which otherwise give a warning.
        partial: For a damaged file, warn and give what its bytes allow, rather than raise `DamagedError`.
        out: An integer array to fill and return, on the host or on a device; for planes, a list of them.
        layout: "CHW" gives (C, H, W), even for one channel.
        tables: For a JPEG tile or strip of a TIFF file, its JPEGTables.
        threads: At most this many; by default, one for each CPU.
        cancel: Such as a `threading.Event`. Once its `is_set()` is true, the call soon raises
            `CancelledError`, and `out` holds only some of the samples.
        backend: Where the work is done: "cpu", "cuda", "opencl" or "metal". By default, where the result is.
        device: A name such as "cuda:0" leaves the result there, as a `DeviceArray`. A number chooses one of
            the back end's devices.
    """
    keywords: Any = options
    if type(source) is bytes and tables is None:
        image = _native.Image(source, None)
    else:
        image = image_of(resolve(source, _needs_whole_file(options)), tables)
    place = None if device is None else _place(device, out, keywords)
    return decode_image(image, options, partial, out, layout != "HWC" and is_planar(layout), place)


def decode_batch(
    sources: Iterable[Source],
    *,
    layout: str = "NHWC",
    regions: Sequence[Region] | None = None,
    out: Any = None,
    device: int | str | Device | None = None,
    partial: bool = False,
    tables: Bytes | None = None,
    **options: Unpack[DecodeOptions],
) -> Any:
    """Decodes many files together, which is faster for small ones. Each item is as `decode` gives it.

    The result is one array if the pictures agree in shape and type, and else a list. The first item that
    fails raises its error, with its `index`. The keywords are those of `decode`, and:

    Args:
        layout: "NHWC" or "NCHW".
        regions: A region for each source.
        out: One array for the whole batch, or a list with an array for each source.
    """
    if isinstance(sources, str | os.PathLike | bytes | bytearray | memoryview) or hasattr(sources, "read"):
        raise ArgumentTypeError("decode_batch takes a sequence of sources; decode takes one")
    keywords: Any = options
    targets = Targets(is_planar(layout, "N"), _place(device, out, keywords))
    whole = regions is None and _needs_whole_file(options)
    images = [image_of(resolve(source, whole), tables) for source in sources]
    settings: list[Mapping[str, object]] = [options] * len(images)
    if regions is not None:
        if len(regions) != len(images) or options.get("region") is not None:
            raise ArgumentError(f"regions: expected one for each of {len(images)} sources, and no region")
        settings = [{**options, "region": region} for region in regions]

    shapes = []
    for index, (report, shape) in enumerate(_native.measure(images, settings)):
        if report:
            raise error_of(report, index)
        shapes.append(shape)
    if not images:
        return [] if out is None else out
    if isinstance(out, list | tuple):
        if len(out) != len(images):
            raise ArgumentError(f"out has {len(out)} arrays for {len(images)} sources")
        result = [targets.add(shape, array) for shape, array in zip(shapes, out, strict=True)]
    elif len(set(shapes)) == 1 and not shapes[0][4]:
        result = targets.add_stack(shapes[0], len(shapes), out)
    elif out is None:
        result = [targets.add(shape, None) for shape in shapes]
    else:
        raise ArgumentError("the pictures differ in shape or type, or are subsampled, so out must be a list")

    for index, report in enumerate(_native.decode(images, settings, targets.surfaces)):
        if report:
            check(report, partial, index)
    targets.finish()
    return result

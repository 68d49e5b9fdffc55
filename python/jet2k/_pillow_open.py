"""Pictures as Pillow's images."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImagePalette
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

import jet2k

from ._conventions import has_subsampled_chroma

METRES_PER_INCH = 0.0254
MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
PREMULTIPLIED_MODES = {"LA": "La", "RGBA": "RGBa"}


class Jet2kImageFile(Jpeg2KImageFile):
    """As with Pillow's own class, set `reduce` or `layers` before loading to decode less."""

    def _open(self) -> None:
        assert self.fp is not None
        self._start, self._reduce, self._drafted, self.layers = self.fp.tell(), 0, 0, 0
        with self._file() as file:
            image = jet2k.open(file)
            self._view = _view_for(image)
            self._picture = jet2k.open(file, **self._view).picture
        info = image.info
        self._size, self._mode = (image.shape[1], image.shape[0]), _mode_for(info, self._picture)
        self.codec = "jp2" if info.boxes else "j2k"
        self.custom_mimetype = f"image/{info.container.lower()}" if info.boxes else None
        # A tile is what tells Pillow that the image is yet to be loaded.
        self.tile = [ImageFile._Tile("jet2k", (0, 0, *self.size), 0, None)]
        if info.icc_profile and self._picture.icc_applies:
            self.info["icc_profile"] = info.icc_profile
        if info.pixels_per_metre:
            self.info["dpi"] = tuple(density * METRES_PER_INCH for density in info.pixels_per_metre)
        for comment in info.comments[:1]:
            self.info["comment"] = comment.encode("latin-1") if isinstance(comment, str) else comment

    @contextmanager
    def _file(self) -> Iterator[IO[bytes]]:
        """Pillow's callers expect OSError of a bad file."""
        if self.fp is None:
            raise ValueError("the image is closed")
        self.fp.seek(self._start)
        try:
            yield self.fp
        except jet2k.Error as error:
            raise OSError(str(error)) from error

    def draft(
        self, mode: str | None, size: tuple[int, int] | None
    ) -> tuple[str, tuple[int, int, float, float]] | None:
        """Chooses the lowest resolution that is at least `size`. The mode stays."""
        # The lower resolutions of a palette's indexes mean nothing.
        if not self.tile or not size or self._reduce or self._drafted or self.mode == "P":
            return None
        with self._file() as file:
            levels = jet2k.open(file, **self._view).levels
        width, height = self.size
        for reduce, level in enumerate(levels):
            if width >> reduce >= size[0] and height >> reduce >= size[1]:
                self._drafted, self._size = reduce, (level.shape[1], level.shape[0])
        scale = 1 << self._drafted
        return self.mode, (0, 0, min(width / scale, self.width), min(height / scale, self.height))

    def load(self) -> Any:
        if self.tile:
            reduce = self._reduce or self._drafted
            with self._file() as file:
                image = self._decode(file, reduce)
                if self._exclusive_fp:
                    file.close()
            self.im, self._size, self.readonly, self.tile, self.fp = image.im, image.size, 0, [], None
            if reduce and "dpi" in self.info:
                self.info["dpi"] = tuple(density / (1 << reduce) for density in self.info["dpi"])
        return Image.Image.load(self)

    def _decode(self, file: IO[bytes], reduce: int) -> Image.Image:
        options: Any = {"reduce": reduce, "layers": self.layers, "partial": ImageFile.LOAD_TRUNCATED_IMAGES}
        samples = _fit(jet2k.decode(file, **self._view, **options), self._picture, self.mode)
        if self.mode == "P":
            # Taken from the decoded colours, since further boxes may reorder the palette's columns.
            indexes, palette = jet2k.decode(file, view="components", **options), np.zeros((256, 3), np.uint8)
            palette[indexes] = samples
            self.palette, samples = ImagePalette.raw("RGB", palette.tobytes()), indexes
        mode = PREMULTIPLIED_MODES.get(self.mode, self.mode) if self._picture.premultiplied else self.mode
        image = Image.frombytes(mode, (samples.shape[1], samples.shape[0]), samples.data)
        return image if mode == self.mode else image.convert(self.mode)


def _view_for(image: jet2k.LazyArray) -> dict[str, Any]:
    picture = image.picture
    if picture.colour == "Lab" or (picture.colour == "CMYK" and picture.alpha):
        return {"view": "rgba" if picture.alpha else "rgb"}
    return {"ycbcr": has_subsampled_chroma(image.info)}


def _mode_for(info: jet2k.Info, picture: jet2k.Picture) -> str:
    count = len(picture.channels)
    if count not in MODES:
        raise OSError(f"Pillow has no mode for {count} channels; jet2k.decode gives them as an array")
    if picture.colour == "CMYK":
        return "CMYK"
    index, *others = info.components
    if info.palette_entries and count == 3 and not others and index.bits <= 8 and not index.signed:
        return "P"
    return "I;16" if count == 1 and picture.bits > 8 else MODES[count]


def _fit(samples: NDArray[Any], picture: jet2k.Picture, mode: str) -> NDArray[Any]:
    """Offsets and shifts each channel to the mode's range, as Pillow does."""
    bits, dtype = (16, "<u2") if mode == "I;16" else (8, "u1")
    if all(channel.bits == bits and not channel.signed for channel in picture.channels):
        return samples.astype(dtype, copy=False)
    samples = np.atleast_3d(samples)
    fitted, most = np.empty(samples.shape, dtype), (1 << bits) - 1
    for index, channel in enumerate(picture.channels):
        plane = samples[..., index].astype(np.uint32) + np.uint32(channel.signed << channel.bits - 1)
        if channel.bits > bits:
            plane = np.minimum((plane >> channel.bits - bits - 1) + 1 >> 1, most)
        elif mode == "P" or mode[index:] == "A":  # a shift would make white gray, and opaque translucent
            plane = plane * most // ((1 << channel.bits) - 1)
        else:
            plane <<= bits - channel.bits
        fitted[..., index] = plane
    return fitted

"""Importing this makes Pillow open and save JPEG 2000, HTJ2K included, with jet2k."""

from PIL import Image

from ._pillow_open import Jet2kImageFile
from ._pillow_save import SUFFIXES, save

__all__ = ["Jet2kImageFile", "register"]


def register() -> None:
    """Replaces Pillow's own plugin, which is loaded by now and so cannot take the format back."""
    name = Jet2kImageFile.format
    Image.register_open(name, Jet2kImageFile, Image.OPEN[name][1])
    Image.register_save(name, save)
    Image.register_extensions(name, list(SUFFIXES))


register()

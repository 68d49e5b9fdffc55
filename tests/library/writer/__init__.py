"""A slow, plain HTJ2K writer that shares nothing with the library.

It writes the syntax that other encoders cannot, and works out what each file must decode to.
"""

from .settings import Channel, Coding, Picture, Style
from .stream import Stream, segment

__all__ = ["Channel", "Coding", "Picture", "Stream", "Style", "segment"]

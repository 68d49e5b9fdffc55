"""What is refused as too large."""

from typing import TypedDict, Unpack

from . import _native


class Limits(TypedDict, total=False):
    memory: int
    pixels: int
    components: int
    tiles: int
    packets: int
    box_depth: int


def set_limits(**limits: Unpack[Limits]) -> None:
    """Changes some limits for the whole process, open files included. What is past one raises `LimitError`.

    The others keep their values, which `JET2K_LIMITS` may have set. 0 is a limit's default.

    Args:
        memory: Bytes of working memory, without the arrays that are returned; 16 GiB.
        pixels: A picture's width times its height; 2**37.
        components: Also the channels that a palette gives; 16,384.
        tiles: 65,535.
        packets: Those that a file declares; 2**30.
        box_depth: Boxes within boxes; 16.
    """
    # A whole float, such as 1e9, prints with a fraction.
    _native.set_limits(",".join(f"{name}={value}".removesuffix(".0") for name, value in limits.items()))

import numpy as np


def noise(shape, dtype=np.uint8, bits=None):
    """Over the whole range, with both extremes."""
    dtype = np.dtype(dtype)
    bits = bits or dtype.itemsize * 8
    low = -(1 << bits - 1) if dtype.kind == "i" else 0
    high = low + (1 << bits) - 1
    values = np.random.default_rng(1).integers(low, high, shape, dtype.newbyteorder("="), endpoint=True)
    values.flat[0], values.flat[-1] = low, high
    return values.astype(dtype)


def photo(height=64, width=96):
    """Smooth colour with a little grain."""
    y, x = np.mgrid[:height, :width]
    waves = np.stack([np.sin(x / 17), np.cos(y / 13), np.sin((x + y) / 23)], axis=-1)
    return (120 + 70 * waves + noise((height, width, 1), bits=3)).astype(np.uint8)


def peak_error(first, second):
    assert np.shape(first) == np.shape(second)
    return np.abs(np.asarray(first, np.int64) - np.asarray(second, np.int64)).max()


def psnr(first, second, peak=255):
    return 10 * np.log10(peak**2 / np.mean((np.asarray(first, float) - np.asarray(second, float)) ** 2))

"""Wavelets and component transforms: exact on int64 arrays, and the irreversible ones on float64."""

import numpy as np

K = 1.230174104914001
WEIGHTS = -1.586134342059924, -0.052980118572961, 0.882911075530934, 0.443506852043971
# The parity of the samples that a step changes, and the change as a function of their neighbours' sum.
STEPS_53 = [(1, lambda total: -(total >> 1)), (0, lambda total: total + 2 >> 2)]
STEPS_97 = [(1 - i % 2, lambda total, weight=weight: weight * total) for i, weight in enumerate(WEIGHTS)]
FROM_ICT = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]])
# LL, HL, LH and HH as the parities of x and y.
ORIENTATIONS = (0, 0), (1, 0), (0, 1), (1, 1)


def is_exact(samples):
    return samples.dtype.kind == "i"


class UnspecifiedRounding(Exception):
    """The 5/3 halves a lone sample at an odd place. Lost bits can make it odd, and decoders then differ."""


def halve(samples):
    if is_exact(samples) and (samples[samples < 0] % 2).any():
        raise UnspecifiedRounding
    return samples // 2 if is_exact(samples) else samples / 2


def phase(parity, start):
    return slice((parity - start) % 2, None, 2)


def lift(rows, start, inverse):
    """One level down the columns, in place and interleaved. `start` is the first row's coordinate."""
    if len(rows) < 2:
        if start % 2:
            rows[:] = halve(rows) if inverse else 2 * rows
        return

    def scale(factor):
        if not is_exact(rows):
            rows[phase(0, start)] /= factor
            rows[phase(1, start)] *= factor

    steps, sign = STEPS_53 if is_exact(rows) else STEPS_97, -1 if inverse else 1
    if inverse:
        scale(1 / K)
    for parity, change in steps[::sign]:
        mirrored = np.concatenate([rows[1:2], rows, rows[-2:-1]])
        rows[phase(parity, start)] += sign * change((mirrored[:-2] + mirrored[2:])[phase(parity, start)])
    if not inverse:
        scale(K)


def bands_of(samples, area):
    return [samples[phase(y, area[1]), phase(x, area[0])] for x, y in ORIENTATIONS]


def analyse(samples, area):
    samples = samples.copy()
    lift(samples, area[1], inverse=False)
    lift(samples.T, area[0], inverse=False)
    return bands_of(samples, area)


def synthesise(bands, area):
    samples = np.empty((area[3] - area[1], area[2] - area[0]), bands[0].dtype)
    for place, band in zip(bands_of(samples, area), bands, strict=True):
        place[:] = band
    lift(samples.T, area[0], inverse=True)
    lift(samples, area[1], inverse=True)
    return samples


def decorrelate(red, green, blue):
    if is_exact(red):
        return [red + 2 * green + blue >> 2, blue - green, red - green]
    return list(np.tensordot(np.linalg.inv(FROM_ICT), [red, green, blue], 1))


def correlate(luma, blue, red):
    if is_exact(luma):
        green = luma - (blue + red >> 2)
        return [red + green, green, blue + green]
    return list(np.tensordot(FROM_ICT, [luma, blue, red], 1))

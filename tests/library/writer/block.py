"""A code-block: its passes, the layer of each, and the coefficients that a decoder gets from them."""

from dataclasses import dataclass

import numpy as np

from . import ht


@dataclass
class Pass:
    layer: int
    data: bytes = b""
    doubled: np.ndarray = None  # twice the magnitudes that it leaves, at the middle of their intervals


def midpoints(magnitudes, plane):
    kept = magnitudes >> plane
    return np.where(kept, 2 * kept + 1 << plane, 0)


class Block:
    def __init__(self, values, place, planes, coding, layers, rng):
        self.place, self.passes, self.missing_planes = place, [], planes
        self.magnitudes, self.negative = np.abs(values[place]), values[place] < 0
        if not self.magnitudes.any():
            return
        last_plane = rng.randrange(min(planes, 4)) if coding.refined else 0
        sets = rng.randint(1, min(coding.sets, planes - last_plane))
        first_real = rng.randint(0, planes - last_plane - sets) if coding.placeholders else 0
        sets += first_real
        self.missing_planes = planes - last_plane - sets
        count = 3 * sets - 2 + (rng.randrange(3) if last_plane else 0)
        self.passes = [Pass(layer) for layer in sorted(rng.choices(range(layers), k=count))]
        # A packet header takes every pass before its last cleanup for a placeholder, until one has bytes.
        layer = self.passes[3 * first_real].layer
        first_real = max(j for j in range(sets) if self.passes[3 * j].layer == layer)
        for j in range(first_real, sets):
            if j == first_real or (j == sets - 1 and not coding.refined) or rng.random() < 0.7:
                self.code_set(self.passes[3 * j : 3 * j + 3], last_plane + sets - 1 - j, coding.causal, rng)

    def code_set(self, passes, plane, causal, rng):
        coarse = midpoints(self.magnitudes, plane)
        passes[0].data, passes[0].doubled = ht.cleanup(self.magnitudes >> plane, self.negative, rng), coarse
        if len(passes) > 1:
            finer, fine = self.magnitudes >> plane - 1, midpoints(self.magnitudes, plane - 1)
            passes[1].data, members = ht.significance_propagation(finer, self.negative, causal)
            passes[1].doubled = np.where(members, fine, coarse)
        if len(passes) > 2:
            passes[2].data = ht.magnitude_refinement(finer)
            passes[2].doubled = np.where(members | (finer > 1), fine, 0)

    def doubled(self, layers):
        known = [p.doubled for p in self.passes if p.layer < layers and p.doubled is not None]
        return known[-1] if known else 0

"""The passes of the HT block coder (ITU-T T.814)."""

import csv
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from .bits import high_first, low_first, pack_backward, pack_forward, pack_terminated

MEL_EXPONENTS = 0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5


def read_codewords():
    """(table, context, rho, samples that reach the bound) -> every (codeword, e_k) that can say so."""
    choices = defaultdict(list)
    with open(Path(__file__).with_name("cxtvlc.tsv"), encoding="ascii") as table:
        for row in list(csv.reader(table, delimiter="\t"))[1:]:
            number, context, rho, u_off, e_k, e_1, codeword, length = map(int, row)
            for largest in range(1, 16) if u_off else [0]:
                if largest & e_k == e_1:
                    choices[number, context, rho, largest].append((low_first(codeword, length), e_k))
    return dict(choices)


CODEWORDS = read_codewords()


def mel_bits(events):
    bits, state, run = [], 0, 0
    for event in events:
        if event:
            bits.append("0" + high_first(run, MEL_EXPONENTS[state]))
            state, run = max(state - 1, 0), 0
        elif (run := run + 1) == 1 << MEL_EXPONENTS[state]:
            bits.append("1")
            state, run = min(state + 1, 12), 0
    return "".join(bits) + "1" * (run > 0)


def residual_code(u):
    """Prefix, suffix and extension."""
    if u < 3:
        return ("", "1", "01")[u], "", ""
    if u < 5:
        return "001", low_first(u - 3, 1), ""
    if u < 33:
        return "000", low_first(u - 5, 5), ""
    return "000", low_first(28 + (u - 33) % 4, 5), low_first((u - 33) // 4, 4)


def pair_bits(a, b, first_row, events):
    codes = residual_code(a), residual_code(b)
    if first_row and a and b:
        events.append(min(a, b) > 2)
        if events[-1]:
            codes = residual_code(a - 2), residual_code(b - 2)
        elif a > 2:
            codes = codes[0], (str(b - 1), "", "")
    return "".join(first + second for first, second in zip(*codes, strict=True))


def pattern(flags):
    return flags[0] | flags[1] << 1 | flags[2] << 2 | flags[3] << 3


def cleanup(magnitudes, negative, rng):
    height, width = magnitudes.shape
    padded = np.full((height + height % 2, width + width % 2), -1)
    padded[:height, :width] = np.where(magnitudes, 2 * magnitudes - 2 + negative, -1)
    rows = padded.reshape(len(padded) // 2, 2, -1, 2).transpose(0, 2, 3, 1).reshape(len(padded) // 2, -1, 4)
    magsgn, vlc, events, above = [], ["1111"], [], None
    for row in rows.tolist():
        below, left, residuals = [0], 0, []
        for column, quad in enumerate(row):
            exponents = [(v | 1).bit_length() if v >= 0 else 0 for v in quad]
            rho, kappa = pattern([v >= 0 for v in quad]), 1
            if above is None:
                context = bool(left & 3) | left >> 2 << 1
            else:
                near = above[2 * column : 2 * column + 4]
                context = any(near[:2]) | bool(left & 12) << 1 | any(near[2:]) << 2
                if rho & rho - 1:
                    kappa = max(1, max(near) - 1)
            bound = max(kappa, *exponents)
            if not context:
                events.append(rho)
            if context or rho:
                largest = pattern([e == bound for e in exponents]) if bound > kappa else 0
                codeword, e_k = rng.choice(CODEWORDS[int(above is not None), context, rho, largest])
                vlc.append(codeword)
                magsgn += [low_first(v, bound - (e_k >> n & 1)) for n, v in enumerate(quad) if v >= 0]
            residuals.append(bound - kappa)
            if column % 2 or column == len(row) - 1:
                vlc.append(pair_bits(*[*residuals, 0][:2], above is None, events))
                residuals = []
            below += exponents[1::2]
            left = rho
        above = [*below, 0]
    suffix = pack_terminated(mel_bits(events), 1) + pack_backward("".join(vlc))
    length = len(suffix) + 1
    suffix = suffix[:-1] + bytes([suffix[-1] & 0xF0 | length & 15, length >> 4])
    return pack_forward("".join(magsgn), -1, fill="1").removesuffix(b"\xff") + suffix


def scan(shape):
    """Groups of four columns of a stripe, each as its (y, x) in order."""
    height, width = shape
    for top, left in product(range(0, height, 4), range(0, width, 4)):
        yield [(y, x) for x in range(left, min(left + 4, width)) for y in range(top, min(top + 4, height))]


def significance_propagation(magnitudes, negative, causal):
    """Codes bit 0 of `magnitudes`. Returns the bytes, and which samples it coded."""
    significant = np.pad(magnitudes > 1, 1).tolist()
    members, bits = np.zeros(magnitudes.shape, bool), []
    for group in scan(magnitudes.shape):
        signs = []
        for y, x in group:
            rows = significant[y : y + (2 if causal and y % 4 == 3 else 3)]
            if not rows[1][x + 1] and any(any(row[x : x + 3]) for row in rows):
                members[y, x] = True
                bits.append(str(magnitudes[y, x]))
                if magnitudes[y, x]:
                    rows[1][x + 1] = True
                    signs.append(str(int(negative[y, x])))
        bits += signs
    return pack_terminated("".join(bits), -1), members


def magnitude_refinement(magnitudes):
    rows = magnitudes.tolist()
    order = (rows[y][x] for group in scan(magnitudes.shape) for y, x in group)
    return pack_backward("".join(str(magnitude & 1) for magnitude in order if magnitude > 1))
